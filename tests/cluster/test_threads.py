"""--threads is a budget that queries share. Threads are counted by their state, so load does not matter."""
import contextlib
import statistics
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psycopg
import pytest

from harness import Cluster, Dataset, wait_until

ENDLESS = "select sum(xor(a.k, b.k)) from t a join t b on a.g = b.g"


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    data = Dataset.create(tmp_path_factory.mktemp("threads"), workers=1)
    data.add("t", "select i as k, i % 2 as g from range(1000000) r(i)", "shared")
    return data


def runnable_threads(worker):
    def sample():
        time.sleep(0.01)
        states = [path.read_text().rpartition(")")[2].split()[0] for path in Path(tasks).glob("*/stat")]
        return states.count("R")

    tasks = f"/proc/{worker.pid}/task"
    return statistics.median(sample() for _ in range(21))


@contextlib.contextmanager
def endless_queries(cluster, count):
    sessions = [cluster.new_session() for _ in range(count)]
    with ThreadPoolExecutor(count) as pool:
        queries = [pool.submit(session.rows, ENDLESS) for session in sessions]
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


@pytest.mark.parametrize("threads, queries", [(1, 3), (3, 1), (2, 4)])
def test_queries_use_all_the_threads_and_no_more(data, threads, queries):
    with Cluster(data, worker_flags=["--threads", threads]) as cluster, endless_queries(cluster, queries):
        wait_until(lambda: runnable_threads(cluster.workers[0]) >= threads, "every thread to be busy")
        assert min(runnable_threads(cluster.workers[0]) for _ in range(3)) == threads


@pytest.mark.sanitize
@pytest.mark.parametrize("threads", [1, 2])
def test_long_queries_do_not_starve_a_short_one(data, threads):
    with Cluster(data, worker_flags=["--threads", threads]) as cluster, endless_queries(cluster, threads):
        wait_until(lambda: runnable_threads(cluster.workers[0]) >= threads, "every thread to be busy")
        cluster.check("select g, count(*) from t where k < 1000 group by g")


def test_a_client_that_stops_reading_holds_no_thread(data):
    with Cluster(data) as cluster, contextlib.closing(cluster.connect()) as slow:
        slow.pgconn.send_query(b"select a.k, b.k from t a join t b on a.g = b.g")
        slow.pgconn.set_single_row_mode()
        assert slow.pgconn.get_result().ntuples == 1
        wait_until(lambda: runnable_threads(cluster.workers[0]) == 0, "the query to stall")
        cluster.check("select count(*), sum(k) from t")
