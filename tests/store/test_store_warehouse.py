"""Written tables in a store, by workers with no data of their own."""
import shutil
import subprocess

import psycopg
import pytest

from harness import BINARY, Oracle, wait_until
from harness.store_cluster import store_cluster

pytestmark = pytest.mark.full

ROWS = "select i, md5(i::varchar) as s, i::hugeint << 70 as h, {'a': [i]} as n from range(20000) r(i)"


def warehouse(url, environment, **options):
    return store_cluster(url, environment, Oracle(), coordinator_flags=["--warehouse", f"{url}/"], **options)


def both(cluster, sql):
    cluster.oracle.execute(sql)
    cluster.session.execute(sql)


def test_a_written_table_outlives_every_worker(store):
    url = f"{store.bucket()}/w h"
    with warehouse(url, store.environment) as cluster:
        both(cluster, f"create table t as {ROWS}")
        both(cluster, "insert into t select * from t where i % 2 = 0")
        cluster.check("from t")
        assert store.urls(url) == store.urls(f"{url}/_skein/") != []

        for worker in cluster.workers:
            worker.stop()
        cluster.coordinator.restart()
        cluster.add_worker(None).start()
        cluster.wait_ready()
        cluster.check("select count(*), sum(h), max(s) from t")

        kept = store.urls(url)
        both(cluster, "create table u as select 1 as x")
        both(cluster, "drop table u")
        wait_until(lambda: store.urls(url) == kept, "the dropped table's files to go")
        cluster.check("select count(*) from t")


def test_every_kind_of_change(minio):
    url = minio.bucket()
    with warehouse(url, minio.environment, workers=3) as cluster:
        for sql in [
            "create table t as select i, i % 3 as k, 'v' || i as s from range(9000) r(i)",
            "delete from t where i % 5 = 0",
            "update t set s = upper(s) where k = 1",
            "merge into t using (select i * 1000 as i from range(12) r(i)) n on t.i = n.i "
            "when matched then delete when not matched then insert values (n.i, 9, 'new')",
            "alter table t add column extra int default 7",
            "begin", "insert into t values (-1, 0, 'undone', 0)", "rollback",
            "begin", *(f"insert into t values (-{n}, 0, 'small', {n})" for n in range(1, 12)), "commit",
            "vacuum t",
        ]:
            both(cluster, sql)
            cluster.check("from t")
        with cluster.connect() as connection, connection.cursor().copy("copy t from stdin") as copy:
            copy.write_row((-100, 0, "copied", None))
        cluster.oracle.execute("insert into t values (-100, 0, 'copied', null)")

        for sql in ["drain worker w0", "rebalance"]:
            cluster.session.execute(sql)
        cluster.workers[0].stop()
        cluster.wait_state("w0", "down")
        cluster.session.execute("forget worker w0")
        cluster.check("from t")
        both(cluster, "truncate t")
        cluster.coordinator.restart()  # so that it lists the file of the insert that was undone
        cluster.wait_ready()
        wait_until(lambda: cluster.rows("from t") == [] == minio.urls(url), "every file to go")


def test_a_large_file_goes_up_in_parts(minio, proxy):
    with warehouse(minio.bucket(), proxy.environment, workers=1) as cluster:
        left = proxy.fail_next("reset", "throttle", when=lambda request: "partNumber" in request.path)
        both(cluster, "create table t as select hash(i) as a, hash(i, 1) as b, hash(i, 2) as c from range(800000) r(i)")
        assert not left
        cluster.check("select count(*), sum(a), sum(b), sum(c) from t")


@pytest.mark.parametrize("method, step, rows", [
    ("PUT", ".parquet", 10), ("HEAD", ".parquet", 10), ("POST", "uploads=", 800000), ("POST", "uploadId=", 800000),
])
def test_a_request_that_succeeds_when_it_is_tried_again_fails_no_write(minio, proxy, method, step, rows):
    with warehouse(minio.bucket(), proxy.environment, workers=1) as cluster:
        left = proxy.fail_next("reset", "reset", when=lambda request: request.method == method and step in request.path)
        both(cluster, f"create table t as select hash(i) as a, hash(i, 1) as b, hash(i, 2) as c "
                      f"from range({rows}) r(i)")
        assert not left
        cluster.check("select count(*), sum(a), sum(b), sum(c) from t")


@pytest.mark.sanitize
def test_a_failed_write_changes_nothing_and_leaves_nothing(minio, proxy):
    url = minio.bucket()
    with warehouse(url, {**proxy.environment, "AWS_MAX_ATTEMPTS": "2"}) as cluster:
        both(cluster, "create table t as select 1 as x")
        kept = minio.urls(url)
        proxy.fault = lambda request: "reset" if request.method == "PUT" else None
        with pytest.raises(psycopg.Error, match=f"cannot write {url}/_skein/"):
            cluster.rows("insert into t values (2)")
        assert len(minio.urls(url)) == len(kept) + 1
        cluster.check("from t")
        cluster.coordinator.restart()
        cluster.wait_ready()
        wait_until(lambda: minio.urls(url) == kept, "the failed write's file to go")

        minio.remove(kept[0])
        for cached in cluster.directory.rglob("*.blocks1"):
            cached.unlink()
        with pytest.raises(psycopg.Error, match=f"{kept[0]}: it does not exist"):
            cluster.rows("from t")


def test_an_old_state_removes_nothing(minio, tmp_path):
    url = minio.bucket()
    with warehouse(url, minio.environment) as cluster:
        state = cluster.directory / "state"
        both(cluster, "create table t as select 1 as x")
        cluster.coordinator.stop()
        shutil.copytree(state, tmp_path / "old")
        cluster.coordinator.start()
        cluster.wait_ready()
        both(cluster, "insert into t values (2)")
        written = minio.urls(url)
        cluster.coordinator.stop()
        shutil.move(state, tmp_path / "new")
        shutil.move(tmp_path / "old", state)
        cluster.coordinator.start()
        cluster.wait_ready()
        wait_until(lambda: "state is old" in cluster.coordinator.log(), "the warning")
        cluster.coordinator.stop()
        assert minio.urls(url) == written
        shutil.rmtree(state)
        shutil.move(tmp_path / "new", state)
        cluster.coordinator.start()
        cluster.wait_ready()
        cluster.check("from t")


@pytest.mark.parametrize("flags, message", [
    ("--warehouse s3://bucket", "needs --state"), ("--store /data", "must begin with s3://"),
    ("--store skein=s3://bucket", 'schema "skein"'), ("--store s3://", "bucket's name"),
])
def test_wrong_usage(flags, message):
    ports = [word for flag in ("--listen", "--cluster", "--http") for word in (flag, "127.0.0.1:0")]
    done = subprocess.run([BINARY, "coordinator", *ports, *flags.split()], capture_output=True, text=True, timeout=60)
    assert done.returncode == 2 and message in done.stderr
