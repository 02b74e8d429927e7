"""Queries wait for a place, and stop everywhere when nobody wants their answer."""
import contextlib
import socket

import psycopg
import pytest

from harness import Cluster, Dataset, faults, wait_until

ENDLESS = "select sum(hash(x.a, y.a, z.a)) from t x, t y, t z"
ENDLESS_ROWS = "select x.a, y.a, z.a from t x, t y, t z"


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    data = Dataset.create(tmp_path_factory.mktemp("data"), workers=2)
    data.add("t", "select i as a from range(30000) r(i)", "even")
    data.add("halves", "select i as a from range(1000000) r(i)", "ranges")
    data.add("large", "select i as a from range(1000000) r(i)", "even")
    return data


@pytest.fixture(scope="module")
def cluster(data):
    with Cluster(data, coordinator_flags=["--max-queries", 1]) as cluster:
        yield cluster


@contextlib.contextmanager
def endless_query(cluster):
    with faults.in_background(cluster, ENDLESS) as running:
        wait_until(lambda: faults.busy_workers(cluster), "the query to run")
        yield running
    faults.wait_stopped(cluster)


def wait_queued(cluster, count):
    wait_until(lambda: len(faults.queries(cluster, "queued")) == count, f"{count} queued queries")


@pytest.mark.sanitize
def test_cancel_stops_the_work(cluster):
    with endless_query(cluster) as (session, result):
        session.connection.cancel()
        assert isinstance(result.exception(), psycopg.errors.QueryCanceled)
    cluster.check("select sum(a) from t")


def test_a_dropped_client_stops_the_work(cluster):
    with endless_query(cluster) as (session, result):
        with socket.fromfd(session.connection.fileno(), socket.AF_INET, socket.SOCK_STREAM) as end:
            end.shutdown(socket.SHUT_RDWR)
        assert isinstance(result.exception(), psycopg.OperationalError)


def test_statement_timeout_stops_the_work(cluster):
    with cluster.new_session() as session:
        session.execute("set statement_timeout = '300ms'")
        with pytest.raises(psycopg.errors.QueryCanceled, match="timeout"):
            session.execute(ENDLESS)
    faults.wait_stopped(cluster)


@pytest.mark.sanitize
def test_a_satisfied_limit_stops_even_the_workers_that_find_nothing(cluster):
    # Every pair on w0 matches. On w1 none does, and it would search through 15 billion pairs.
    search = "select x.a, y.a from halves x, t y where x.a + (hash(x.a, y.a) = 0)::int < 500000"
    rows = cluster.rows(f"{search} limit 5")
    assert len(rows) == 5 and all(a < 500000 for a, _ in rows)
    faults.wait_stopped(cluster)


@pytest.mark.parametrize("limit", [1, 2049, 20001, 30001])
def test_a_limit_over_several_workers_is_exact(cluster, limit):
    result = cluster.session.execute(f"select a, repeat('x', 300) from t limit {limit}")
    values = {result.get_value(row, 0) for row in range(result.ntuples)}
    assert len(values) == result.ntuples == result.command_tuples == min(limit, 30000)


@pytest.mark.sanitize
def test_queries_past_the_limit_wait_and_can_be_cancelled(cluster):
    with endless_query(cluster) as (blocker, _):
        with faults.in_background(cluster, "select max(a) from t") as (_, patient):
            with faults.in_background(cluster, "select min(a) from t") as (session, impatient):
                wait_queued(cluster, 2)
                session.connection.cancel()
                assert isinstance(impatient.exception(), psycopg.errors.QueryCanceled)
            assert cluster.explain("select sum(a) from t")["fragments"] and not patient.done()
            blocker.connection.cancel()
            assert patient.result().get_value(0, 0) == b"29999"


def test_a_small_query_overtakes_a_large_one_in_the_queue(cluster):
    with endless_query(cluster) as (blocker, _):
        with faults.in_background(cluster, "select sum(hash(x.a, y.a)) from large x, large y"):
            wait_queued(cluster, 1)
            with faults.in_background(cluster, "select max(a) from t") as (_, small):
                def waited_half_as_long():
                    waits = [query["elapsed_ms"] for query in faults.queries(cluster, "queued")]
                    return len(waits) == 2 and min(waits) > max(waits) / 2

                wait_until(waited_half_as_long, "the small query to queue")
                blocker.connection.cancel()
                assert small.result().get_value(0, 0) == b"29999"


def test_an_unread_result_gives_up_its_place(cluster):
    with cluster.new_session() as reader:
        reader.connection.pgconn.send_query(ENDLESS_ROWS.encode())
        wait_until(lambda: faults.queries(cluster, "running"), "the query to run")
        cluster.check("select sum(a) from t")
    faults.wait_stopped(cluster)


@pytest.mark.sanitize
def test_sigterm_ends_running_and_queued_queries(data):
    with Cluster(data, coordinator_flags=["--max-queries", 1]) as cluster:
        with faults.in_background(cluster, ENDLESS) as (_, first), faults.in_background(cluster, ENDLESS) as (_, last):
            wait_queued(cluster, 1)
            cluster.coordinator.stop()
            assert all(isinstance(result.exception(), psycopg.OperationalError) for result in (first, last))
