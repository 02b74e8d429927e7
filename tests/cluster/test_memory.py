"""--memory and --spill."""
import os
import resource
from concurrent.futures import ThreadPoolExecutor

import psycopg
import pytest

from harness import Cluster, Dataset, wait_until
from harness.process import memory

MEGABYTE = 1 << 20
SMALL = ["--memory", "128MB"]


def self_join(width):
    """A shared CTE with about `width` bytes for each row of t, all of which the join carries."""
    return f"""with c as materialized (select k, repeat(md5(k::varchar), {width // 32}) as text from t)
               select count(*), sum(hash(a.text, b.text) % 1000) from c a join c b on a.k = b.k + 1"""


def numbers(folder, rows, workers=2):
    data = Dataset.create(folder, workers)
    data.add("t", f"select i as k from range({rows}) r(i)", "even")
    return data


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    return numbers(tmp_path_factory.mktemp("memory"), 400000)


@pytest.mark.parametrize("mode", ["colocated", "exchange"])
def test_more_rows_than_memory_give_the_same_answer(data, mode):
    with Cluster(data, worker_flags=SMALL) as cluster:
        cluster.check(self_join(256), cte_mode=mode, join_strategy="shuffle")


def test_queries_that_fit_only_one_by_one_all_succeed(tmp_path):
    data = numbers(tmp_path, 500000, workers=1)
    sql = "select count(*), sum(len(items)) from (select list(k) as items from t group by k // 2)"
    answer = data.oracle.query(sql)

    def run(_):
        with cluster.new_session() as session:
            return session.execute(sql)

    with Cluster(data, worker_flags=["--memory", "96MB"]) as cluster, ThreadPoolExecutor(8) as pool:
        def crowd():
            for result in list(pool.map(run, range(8))):
                cluster.session.verify(sql, answer, result)
            return "will run alone" in cluster.workers[0].log()

        wait_until(crowd, "a task to run out of memory beside others")


@pytest.mark.parametrize("call", [
    "median(text)", pytest.param("mode(text)", marks=pytest.mark.full), "len(range(count(*) * 10))"
])
def test_what_duckdb_does_not_count_fails_before_the_ceiling(tmp_path, call):
    sql = f"select {call} from (select repeat('-', 100) || k || i as text from t, range(100, 200) r(i))"
    with Cluster(numbers(tmp_path, 80000, workers=1), worker_flags=["--memory", "256MB"]) as cluster:
        with pytest.raises(psycopg.errors.OutOfMemory):
            cluster.rows(sql)
        assert memory(cluster.workers[0].pid, "VmHWM") <= 1.5 * 256 * MEGABYTE
        cluster.check("select count(distinct k), median(k::varchar) from t")


def test_a_cancelled_query_leaves_no_spill_files(tmp_path):
    sql = "select count(distinct hash(a.k, b.k)) from t a, t b"
    with Cluster(numbers(tmp_path, 30000, workers=1), worker_flags=SMALL) as cluster, cluster.new_session() as session:
        with ThreadPoolExecutor(1) as pool:
            query = pool.submit(session.rows, sql)
            try:
                wait_until(lambda: any(cluster.directory.glob("spill-*/*/engine-*/*")), "the aggregate to spill")
            finally:
                session.connection.cancel()
            assert isinstance(query.exception(), psycopg.errors.QueryCanceled)
        cluster.assert_idle()


def test_a_full_disk_fails_only_the_query(data):
    with Cluster(data, worker_flags=SMALL, environment={"SKEIN_FAULTS": "spill.write=fail@*"}) as cluster:
        with pytest.raises(psycopg.errors.DiskFull, match="cannot spill to .*No space left"):
            cluster.rows(self_join(256))
        cluster.check("select count(*) from t a join t b on a.k = b.k + 1", join_strategy="shuffle")


def test_a_real_write_error_fails_only_the_query(data):
    with Cluster(data, worker_flags=SMALL) as cluster:
        for worker in cluster.workers:
            resource.prlimit(worker.pid, resource.RLIMIT_FSIZE, (MEGABYTE, resource.RLIM_INFINITY))
        with pytest.raises(psycopg.Error, match="File too large"):
            cluster.rows(self_join(256))
        cluster.check("select count(*) from t")


def test_a_crashs_leftovers_go_and_nothing_else_does(data, tmp_path):
    (tmp_path / "skein-notes.txt").write_text("mine")
    with Cluster(data, worker_flags=["--spill", tmp_path]) as cluster:
        before = set(tmp_path.glob("skein-spill-*"))
        assert len(before) == 2
        for folder in before:
            (folder / "spilled").write_text("rows")
        cluster.workers[0].kill()
        cluster.workers[0].restart()
        wait_until(lambda: len(set(tmp_path.glob("skein-spill-*")) - before) == 1, "the new folder")
        assert len(list(tmp_path.glob("*/spilled"))) == 1
        cluster.wait_ready()
    assert os.listdir(tmp_path) == ["skein-notes.txt"]


def test_memory_is_given_back_after_work(data):
    with Cluster(data) as cluster:
        cluster.check(self_join(384), join_strategy="shuffle")
        for worker in cluster.workers:
            assert memory(worker.pid, "VmHWM") > 150 * MEGABYTE
            wait_until(lambda: memory(worker.pid, "VmRSS") < 100e6, "resident memory to fall")


@pytest.mark.full
def test_a_gigabyte_cte_stays_near_the_budget(tmp_path):
    with Cluster(numbers(tmp_path, 4200000), worker_flags=["--memory", "512MB", "--threads", 2]) as cluster:
        cluster.check(self_join(256))
        assert max(memory(worker.pid, "VmHWM") for worker in cluster.workers) <= 1.5 * 512 * MEGABYTE
