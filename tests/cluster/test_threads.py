"""--threads is a budget that queries share. Threads are counted by their state, so load does not matter."""
import contextlib
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psycopg
import pytest

from harness import Cluster, Dataset, wait_until

ENDLESS = "select sum(xor(a.k, b.k)) from t a join t b on a.g = b.g"
# No row passes the filter, so DuckDB never comes up for air.
ONE_STEP = "select count(*) from t a, t b where (a.k + b.k)::varchar like '%z%'"


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    data = Dataset.create(tmp_path_factory.mktemp("threads"), workers=1)
    data.add("t", "select i as k, i % 2 as g from range(1000000) r(i)", "shared")
    return data


def cpu_seconds(worker):
    return time.clock_gettime(~worker.pid << 3 | 2)  # the id that clock_getcpuclockid gives


def runnable_threads(worker):
    """The lower quartile, since on a busy machine a thread stays runnable for a while on its way to a pause."""

    def sample():
        time.sleep(0.01)
        states = [path.read_text().rpartition(")")[2].split()[0] for path in Path(tasks).glob("*/stat")]
        return states.count("R")

    tasks = f"/proc/{worker.pid}/task"
    return sorted(sample() for _ in range(21))[5]


@contextlib.contextmanager
def endless_queries(cluster, count, sql):
    sessions = [cluster.new_session() for _ in range(count)]
    with ThreadPoolExecutor(count) as pool:
        queries = [pool.submit(session.rows, sql) for session in sessions]
        try:
            running = "select count(*) from skein.queries where state = 'running'"
            wait_until(lambda: cluster.value(running) >= count, "the queries to run")
            yield
        finally:
            for session in sessions:
                session.connection.cancel()
        for query, session in zip(queries, sessions):
            assert isinstance(query.exception(), psycopg.errors.QueryCanceled)
            session.close()
    wait_until(lambda: runnable_threads(cluster.workers[0]) == 0, "the work to stop")


@pytest.mark.parametrize(
    "threads, queries, sql", [(1, 3, ENDLESS), (3, 1, ENDLESS), (2, 4, ENDLESS), (1, 3, ONE_STEP)], ids=range(4)
)
def test_queries_use_all_the_threads_and_no_more(data, threads, queries, sql):
    with Cluster(data, worker_flags=["--threads", threads]) as cluster, endless_queries(cluster, queries, sql):
        wait_until(lambda: runnable_threads(cluster.workers[0]) >= threads, "every thread to be busy")
        began, before = time.monotonic(), cpu_seconds(cluster.workers[0])
        wait_until(lambda: runnable_threads(cluster.workers[0]) == threads, "no more threads to be busy")
        assert cpu_seconds(cluster.workers[0]) - before < (threads + 0.5) * (time.monotonic() - began)


@pytest.mark.sanitize
@pytest.mark.parametrize("threads", [1, 2])
@pytest.mark.parametrize("sql", [ENDLESS, ONE_STEP], ids=["in steps", "in one step"])
def test_long_queries_do_not_starve_a_short_one(data, threads, sql):
    with Cluster(data, worker_flags=["--threads", threads]) as cluster, endless_queries(cluster, threads + 1, sql):
        wait_until(lambda: runnable_threads(cluster.workers[0]) >= threads, "every thread to be busy")
        cluster.check("select g, count(*) from t where k < 1000 group by g")


def test_a_client_that_stops_reading_holds_no_thread(data):
    with Cluster(data) as cluster, contextlib.closing(cluster.connect()) as slow:
        slow.pgconn.send_query(b"select a.k, b.k from t a join t b on a.g = b.g")
        slow.pgconn.set_single_row_mode()
        assert slow.pgconn.get_result().ntuples == 1
        wait_until(lambda: runnable_threads(cluster.workers[0]) == 0, "the query to stall")
        cluster.check("select count(*), sum(k) from t")
