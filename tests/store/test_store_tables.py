"""Tables under --store, on workers with no data of their own."""
import gzip
import itertools
import os
import random
import re
import subprocess
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import psycopg
import pytest

from harness import BINARY, ROOT, Oracle, free_port, wait_until
from harness.cluster import STRICT
from harness.conda import conda_environment
from harness.oracle import literal
from harness.store import ACCESS_KEY, SECRET_KEY
from harness.store_cluster import store_cluster
from harness.tpc import Suite

pytestmark = pytest.mark.full

WIDE = "select i, hash(i) as a, hash(i, 1) as b, md5(i::varchar) as c, i % 7 as k from range(300000) r(i)"


def parquet(tmp_path, select, options=""):
    Oracle().execute(f"copy ({select}) to {literal(tmp_path / 'made')} (format parquet, {options or 'codec snappy'})")
    return (tmp_path / "made").read_bytes()


def is_data(request):
    return request.method == "GET" and "Range" in request.headers


@pytest.fixture(scope="module")
def wide(minio, tmp_path_factory):
    """The URL of a prefix with the table t, of 16 MB in ten row groups; an oracle; and the file."""
    folder, url, oracle = tmp_path_factory.mktemp("wide"), minio.bucket(), Oracle()
    oracle.execute(f"copy ({WIDE}) to '{folder}/t.parquet' (row_group_size 30000, codec uncompressed)")
    oracle.add_views(folder)
    minio.upload(folder, url)
    return url, oracle, folder / "t.parquet"


@pytest.mark.parametrize("store, workers", [
    pytest.param("minio", 3, marks=pytest.mark.sanitize), ("seaweedfs", 1)], indirect=["store"])
def test_tables_follow_the_rules_of_a_folder(store, tmp_path, workers):
    url = f"{store.bucket()}/my lake"
    files = {
        "sales/year=2023/city=São%20Paulo/a+b.parquet": parquet(tmp_path, "select 1 as id, 10 as amount"),
        "sales/year=2024/city=Ur/000000_0": parquet(tmp_path, "select 2::bigint as id, 2.5 as amount, 'x' as note"),
        "sales/year=2024/city=Ur/[it's] *.csv.gz": gzip.compress(b"id;amount\n3;7\n4;8\n"),
        "sales/year=2024/_SUCCESS": "", "sales/_temporary/x.csv": "id\n9\n", "sales/.x.csv": "id\n9\n",
        "people.jsonl": '{"id": 1, "tags": ["a"]}\n{"id": 3, "tags": []}\n',
        "days.csv": "day\n01/02/2024\n", "_options.json": '{"days": {"date_order": "dmy"}}',
        "broken/a.parquet": "not Parquet at all", "hudi/.hoodie/x": "", "hudi/a.csv": "x\n1\n",
        "delta/_delta_log/0.json": "{", "delta/a.csv": "x\n1\n", "iceberg/metadata/v1.metadata.json": "{",
    }
    for name, content in files.items():
        store.put(f"{url}/{name}", content)
    store.put(f"{url}2/other.csv", "id\n1\n")
    with store_cluster(url, store.environment, workers=workers) as cluster:
        described = "select count(*) from information_schema.columns where table_name = 'sales'"
        wait_until(lambda: cluster.value(described) == 5, "the table to be described, though no query has named it")
        assert cluster.rows("select id, amount, note, year, city from sales order by id") == [
            (1, 10, None, 2023, "São Paulo"), (2, 2.5, "x", 2024, "Ur"),
            (3, 7, None, 2024, "Ur"), (4, 8, None, 2024, "Ur")]
        assert cluster.rows("select id, len(tags) from sales join people using (id) order by 1") == [(1, 1), (3, 0)]
        assert cluster.value("select day::varchar from days") == "2024-02-01"
        for table in ("broken", "hudi", "delta", "iceberg"):
            with pytest.raises(psycopg.Error, match=f"{url}/{table}"):
                cluster.rows(f"from {table}")
        with pytest.raises(psycopg.errors.UndefinedTable):
            cluster.rows("from other")
        for sql in (f"from '{url}/days.csv'", f"from read_csv('{url}/days.csv')", "insert into days values (null)"):
            with pytest.raises(psycopg.Error):
                cluster.rows(sql)


def test_only_the_needed_chunks_are_fetched_and_only_once(proxy, wide, tmp_path):
    url, oracle, file = wide
    with store_cluster(url, proxy.environment, oracle, worker_flags=["--cache", tmp_path],
                       settings={**STRICT, "scheduling": "fixed"}) as cluster:
        def fetched(sql):
            proxy.requests.clear()
            cluster.check(sql)
            return sum(request.received for request in proxy.requests if is_data(request))

        cluster.check("select count(*) from t")
        assert 8 * 30000 <= fetched("select sum(b) from t where i between 100000 and 110000") < 700_000
        assert 8 * 280000 <= fetched("select sum(a) from t") < 8 * 300000 + 1_000_000
        assert all(request.headers["If-Match"] for request in proxy.requests if is_data(request))
        assert fetched("select sum(a) from t") == 0

        for worker in cluster.workers:
            worker.kill()
            cluster.wait_state(worker.name, "down")
            worker.start()
        cluster.wait_ready()
        assert fetched("select sum(a) from t") == 0

        for cached in tmp_path.glob("*/*"):
            with open(cached, "r+b") as damaged:
                for offset in range(5000, cached.stat().st_size, 50000):
                    os.pwrite(damaged.fileno(), b"?", offset)
        assert fetched("select sum(a) from t") > 8 * 280000
        assert "is damaged" in cluster.logs()


def test_chunks_are_fetched_ahead_and_side_by_side(proxy, wide):
    """The store answers none of the first eight requests for data until it has them all."""
    url, oracle, _ = wide
    together, asked = threading.Barrier(8, timeout=30), []

    def hold(request):
        if is_data(request):
            asked.append(request)
            if asked.index(request) < together.parties:
                together.wait()

    with store_cluster(url, proxy.environment, oracle, workers=1) as cluster:
        cluster.check("select min(i) from t where i < 5")
        proxy.fault = hold
        cluster.check("select sum(a) from t")
        assert len(asked) >= together.parties and not together.broken


@pytest.mark.sanitize
def test_a_cache_smaller_than_the_table(minio, wide, tmp_path):
    url, oracle, file = minio.bucket(), Oracle(), wide[2]
    for name in "abc":
        minio.put(f"{url}/t/{name}.parquet", file.read_bytes())
    oracle.execute(f"create view t as from read_parquet({[str(file)] * 3})")
    flags = ["--cache", tmp_path, "--cache-size", "16MB", "--threads", 2]
    with store_cluster(url, minio.environment, oracle, workers=1, worker_flags=flags) as cluster:
        for _ in range(2):
            cluster.check("select k, sum(a), sum(b), max(c) from t group by k")
        assert 8 << 20 < sum(cached.stat().st_blocks * 512 for cached in tmp_path.glob("*/*")) <= 16 << 20


@pytest.mark.sanitize
def test_queries_at_once_over_one_object_with_some_cancelled(proxy, wide):
    url, oracle, _ = wide
    proxy.delay = 0.01
    queries = [f"select sum(hash({column})) from t where k <> {k}" for column in "abc" for k in (1, 2)]
    expected = {sql: oracle.query(sql).rows for sql in queries}

    def client(seed):
        chance, session = random.Random(seed), cluster.new_session()
        for sql in chance.sample(queries, len(queries)):
            timeout = chance.choice([0, 0, chance.randrange(1, 80)])
            try:
                session.execute(f"set statement_timeout = {timeout}")
                assert session.rows(sql) == expected[sql]
            except psycopg.errors.QueryCanceled:
                assert timeout
            for cached in list(cluster.directory.glob("spill-*/*/sources/cache-*/*"))[::2]:
                cached.unlink(missing_ok=True)
        session.close()

    with store_cluster(url, proxy.environment, workers=1, worker_flags=["--threads", 2]) as cluster:
        cluster.rows("from t limit 0")
        with ThreadPoolExecutor(4) as pool:
            list(pool.map(client, range(4)))


def test_a_large_text_file_is_divided_between_workers(minio, tmp_path):
    url, oracle = minio.bucket(), Oracle()
    oracle.execute(f"create table t as select i, 'line\n' || md5(i::varchar) as s from range(500000) r(i);"
                   f"copy t to '{tmp_path}/t.csv'")
    minio.upload(tmp_path, url)
    with store_cluster(url, minio.environment, oracle) as cluster:
        cluster.check("select count(*), sum(i), sum(hash(s)) from t")


def test_objects_come_change_and_go(minio, tmp_path):
    url = minio.bucket()
    minio.put(f"{url}/t/a.parquet", parquet(tmp_path, "select 1 as x"))
    with store_cluster(url, minio.environment) as cluster:
        assert cluster.value("select sum(x) from t") == 1
        minio.put(f"{url}/fresh.csv", "x\n5\n")
        assert cluster.value("select x from fresh") == 5
        minio.put(f"{url}/t/a.parquet", parquet(tmp_path, "select 2 as x"))
        minio.put(f"{url}/t/b.parquet", parquet(tmp_path, "select 20 as x"))
        minio.remove(f"{url}/fresh.csv")
        wait_until(lambda: cluster.value("select sum(x) from t") == 22, "the new objects")
        wait_until(lambda: cluster.rows("select name from skein.tables") == [("t",)], "the table to go")


@pytest.mark.sanitize
def test_an_object_replaced_in_mid_read_is_never_mixed_with_the_old(minio, proxy, tmp_path):
    url = minio.bucket()
    old, new = (parquet(tmp_path, f"select hash(i) as pad, i + {step} as x from range(200000) r(i)",
                        "row_group_size 20000, codec uncompressed") for step in (0, 1_000_000))
    assert len(old) == len(new)
    minio.put(f"{url}/t.parquet", old)
    with store_cluster(url, proxy.environment) as cluster:
        assert cluster.value("select count(x) from t where x < 30000 and x % 2 = 0") == 15000
        requests = itertools.count()
        proxy.fault = lambda request: (
            minio.put(f"{url}/t.parquet", new) if is_data(request) and next(requests) == 2 else None)
        assert cluster.value("select sum(x) from t") == sum(range(1_000_000, 1_200_000))
        assert "was replaced while it was being read" in cluster.coordinator.log()


def test_objects_that_could_not_be_described_are_tried_again(minio, proxy, tmp_path):
    url = minio.bucket()
    minio.put(f"{url}/p/a.parquet", parquet(tmp_path, "select 1 as x"))
    for name in "abc":
        minio.put(f"{url}/text/{name}.csv", "x\n1\n")
    proxy.fault = lambda request: "error" if is_data(request) else None
    with store_cluster(url, {**proxy.environment, "AWS_MAX_ATTEMPTS": "2"}) as cluster:
        for table in ("p", "text"):
            with pytest.raises(psycopg.Error, match=f"{url}/{table}/a.*500 InternalError"):
                cluster.rows(f"from {table}")
        proxy.fault = lambda _: None
        assert cluster.value("select (select sum(x) from p) + sum(x) from text") == 4


def test_large_text_files_delay_no_other_table(minio, proxy, tmp_path):
    url, release = minio.bucket(), threading.Event()
    for number in range(5):
        minio.put(f"{url}/a{number}.csv", "x\n" + "1234567\n" * 600_000)
    proxy.fault = lambda request: "denied" if ".csv" in request.path and release.wait(100) else None
    with store_cluster(url, {**proxy.environment, "SKEIN_HTTP_TIMEOUT": "100"}, workers=1) as cluster:
        wait_until(lambda: len({request.path for request in proxy.requests if is_data(request)}) >= 4, "the reading")
        minio.put(f"{url}/z.parquet", parquet(tmp_path, "select 1 as x"))
        assert cluster.value("from z") == 1
        release.set()


def test_a_store_that_is_no_longer_named_has_no_tables(minio, wide):
    with store_cluster(wide[0], minio.environment, workers=1) as cluster:
        cluster.rows("from t limit 0")
        cluster.coordinator.command[-1] = f"moved={wide[0]}"
        cluster.coordinator.restart()
        cluster.wait_ready()
        assert cluster.value("select count(*) from moved.t") == 300000
        with pytest.raises(psycopg.errors.UndefinedTable):
            cluster.rows("from t")
        for sql in ("drop table moved.t", "delete from moved.t", "drop schema moved cascade"):
            with pytest.raises(psycopg.Error):
                cluster.rows(sql)
        assert cluster.value("select count(*) from moved.t") == 300000


def test_tpch(minio):
    suite, url = Suite("tpch", 1), minio.bucket()
    minio.upload(suite.directory / "data", url)
    with store_cluster(url, minio.environment, suite.oracle()) as cluster:
        for sql in suite.queries().values():
            cluster.check(sql)


def test_a_failing_listing_fails_the_table_until_it_mends(minio, proxy):
    url = minio.bucket()
    for name in ("t/a.csv", "t/b.csv", "u/a.csv"):
        minio.put(f"{url}/{name}", "x\n1\n")
    with store_cluster(url, {**proxy.environment, "AWS_MAX_ATTEMPTS": "2"}) as cluster:
        def count(table):
            with pytest.raises(psycopg.Error):
                cluster.rows("from no_such_table")  # makes the coordinator list the store
            try:
                return cluster.value(f"select count(*) from {table}")
            except psycopg.Error as error:
                return str(error)

        assert count("t") == 2
        for prefix, other in (("prefix=t%2F", 1), ("list-type", None)):
            proxy.fault = lambda request: "throttle" if prefix in request.path else None
            failure = wait_until(lambda: (found := count("t")) != 2 and found, "the failure to show")
            assert "cannot list" in failure and "SlowDown" in failure
            assert count("u") == other or other is None and "cannot list" in count("u")
            proxy.fault = lambda _: None
            wait_until(lambda: count("t") == 2, "the table to return")


@pytest.mark.sanitize
def test_under_random_faults_every_answer_is_right_or_an_error(proxy, wide):
    url, oracle, _ = wide
    chance, lock = random.Random(15), threading.Lock()

    def choose(request):
        with lock:
            pause, fault = chance.random() * 0.02, chance.choice(
                ["throttle", "error", "reset", "cut", "short", "expired", "stall", *[None] * 18])
        time.sleep(pause)
        return fault

    environment = {**proxy.environment, "AWS_MAX_ATTEMPTS": "4", "SKEIN_HTTP_TIMEOUT": "0.5"}
    with store_cluster(url, environment, oracle, 3, worker_flags=["--cache-size", "16MB"]) as cluster:
        cluster.check("select count(*) from t")
        proxy.fault = choose
        right = 0
        for first in range(0, 300000, 30000):
            for column in ("sum(a)", "sum(b)", "max(c)"):
                try:
                    cluster.check(f"select {column}, count(*) from t where i between {first} and {first + 29999}")
                    right += 1
                except psycopg.Error as error:
                    assert url in str(error)
        assert right >= 10
        proxy.fault = lambda _: None
        cluster.wait_for("the store to mend", lambda: answers(cluster, "select sum(a), sum(b), max(c) from t"))


def answers(cluster, sql):
    try:
        return cluster.check(sql)
    except psycopg.errors.DatabaseError:
        return False


@pytest.mark.sanitize
def test_a_stalled_store_holds_up_neither_a_cancel_nor_a_shutdown(proxy, wide):
    url, oracle, _ = wide
    with store_cluster(url, {**proxy.environment, "SKEIN_HTTP_TIMEOUT": "600"}, oracle) as cluster:
        cluster.check("select min(i) from t where i < 5")
        proxy.fault = lambda _: "stall"
        cluster.session.execute("set statement_timeout = '300ms'")
        with pytest.raises(psycopg.errors.QueryCanceled):
            cluster.rows("select sum(a) from t")
        cluster.session.execute("reset statement_timeout")
        cluster.wait_for("the tasks to end", lambda: not cluster.value("select sum(tasks) from skein.workers"))


def test_no_secret_is_shown_or_stored(minio, proxy, wide):
    url, oracle, _ = wide
    keys = minio.temporary_keys()
    environment = {**proxy.environment, "SKEIN_LOG_LEVEL": "debug", **dict(zip(
        ["AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN"], keys.values()))}
    with store_cluster(url, environment, oracle) as cluster:
        shown = str(cluster.explain("select sum(a) from t", analyze=True))
        proxy.fault = lambda request: "denied" if is_data(request) else None
        with pytest.raises(psycopg.errors.InsufficientPrivilege, match=f"{url}/t.parquet.*AccessDenied") as failure:
            cluster.rows("select sum(b) from t")
        shown += str(failure.value) + str(cluster.rows("from skein.splits")) + str(cluster.rows("from skein.queries"))
        shown += "".join(file.read_text("latin-1") for file in cluster.directory.rglob("*")
                         if file.is_file() and ".object" not in file.name)
    assert not [secret for secret in keys.values() if secret in shown]


def test_stores_as_schemas_and_a_restart_that_describes_nothing_again(minio, proxy, wide):
    url, oracle, _ = wide
    other = minio.bucket()
    minio.put(f"{other}/t.csv", "k\n3\n")
    with store_cluster(url, proxy.environment, oracle, coordinator_flags=["--store", f"extra={other}/"]) as cluster:
        sql = "select count(*) from t join extra.t e using (k)"
        assert cluster.value(sql) == 42857
        proxy.requests.clear()
        cluster.coordinator.restart()
        cluster.wait_ready()
        assert cluster.value("select count(*) from extra.t") == 1
        assert not [request for request in proxy.requests if is_data(request) and "parquet" in request.path]


def local(environment, *words):
    return subprocess.run([BINARY, "local", *words], env={**os.environ, **environment}, capture_output=True, text=True,
                          timeout=120)


def test_skein_local(minio, wide):
    url = wide[0]
    done = local(minio.environment, url, "--format", "csv", "-c", "select count(*) as n from t", "-c", "show tables")
    assert (done.stdout.split(), done.stderr) == (["n", "300000", "name", "t"], "")
    for environment, place, message in [
        (minio.environment, f"{url}x", "NoSuchBucket"),
        ({**minio.environment, "AWS_SECRET_ACCESS_KEY": "wrong"}, url, "SignatureDoesNotMatch"),
        ({"AWS_ENDPOINT_URL": minio.endpoint}, url, "No credentials were found"),
        (minio.environment, "gs://bucket", "must begin with s3://"),
        (minio.environment, f"s3://{ACCESS_KEY}:{SECRET_KEY}@bucket", "AWS_ACCESS_KEY_ID"),
    ]:
        done = local(environment, place, "-c", "select 1")
        assert done.returncode in (1, 2) and message in done.stderr and SECRET_KEY not in done.stderr


def test_the_tutorials_path_to_a_bucket(tmp_path):
    """Its commands as written, but on a free port and with the MinIO that is already installed."""
    (tmp_path / "minio").symlink_to(conda_environment("minio", "minio-server").parent)
    text = (ROOT / "docs/tutorial.md").read_text().split("## A cluster")[0].replace("9000", str(free_port()))
    steps = re.findall(r"```sh\n(.*?)```(?:\n\n```text\n(.*?)```)?", re.sub("(?m)^micromamba .*", "", text), re.DOTALL)
    script = "trap 'jobs -p | xargs -r kill' EXIT\n" + "".join(commands for commands, _ in steps)
    done = subprocess.run(["bash", "-e", "-c", script], cwd=tmp_path, capture_output=True, text=True, timeout=300,
                          env={**os.environ, "PATH": f"{BINARY.parent}:{os.environ['PATH']}", "HOME": str(tmp_path)})
    assert "s3://" in script and done.returncode == 0, done.stderr
    assert done.stdout == "".join(shown for _, shown in steps)
