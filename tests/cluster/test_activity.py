"""pg_stat_activity, pg_cancel_backend and pg_terminate_backend."""
import psycopg
import pytest

from harness import Cluster, Dataset, faults, wait_until
from harness.postgres import Postgres

ENDLESS = "select count(*) from t, range(1000000000000) r(i) where hash(i, a) = 1"

pytestmark = pytest.mark.sanitize


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    data = Dataset.create(tmp_path_factory.mktemp("activity"), workers=1)
    data.add("t", "select i as a from range(1000) r(i)")
    with Cluster(data) as running:
        yield running


def watch(conninfo):
    """What one session sees of another, step by step."""
    seen = []
    with psycopg.connect(conninfo, autocommit=True) as watcher, \
            psycopg.connect(conninfo, autocommit=True, application_name="watched") as watched:
        columns = ("application_name, client_port, state, query, xact_start is null, query_start is null, "
                   "backend_type, backend_start <= state_change")
        pid = watched.info.backend_pid
        for sql in "", "select 1;", "begin", "select nothing", "rollback":
            if sql:
                watched.pgconn.exec_(sql.encode())
            row = watcher.execute(f"select {columns} from pg_stat_activity where pid = %s", [pid]).fetchone()
            seen.append((row[0], row[1] > 0, *row[2:]))
        own = "select state, query, wait_event from pg_catalog.pg_stat_activity where pid = pg_backend_pid()"
        seen.append(watcher.execute(own).fetchall())
        seen.append([column.name for column in watcher.execute("select * from pg_stat_activity").description])
        seen.append(watcher.execute("select pg_cancel_backend(%s), pg_cancel_backend(null), pg_terminate_backend(0)",
                                    [pid]).fetchall())
        seen.append(watched.execute("select 2").fetchall())
        seen.append(watcher.execute("select pg_terminate_backend(pid, 60000) from pg_stat_activity "
                                    "where application_name = 'watched'").fetchall())
        seen.append(watcher.execute("select count(*) from pg_stat_activity where pid = %s", [pid]).fetchall())
        with pytest.raises(psycopg.OperationalError):
            watched.execute("select 3")
    return seen


def test_sessions_look_and_end_as_in_postgres(cluster):
    with Postgres() as postgres:
        assert watch(cluster.conninfo) == watch(postgres.conninfo())


@pytest.mark.parametrize("function, error", [("pg_cancel_backend", psycopg.errors.QueryCanceled),
                                             ("pg_terminate_backend", psycopg.OperationalError)])
def test_a_running_query_is_stopped(cluster, function, error):
    with faults.in_background(cluster, ENDLESS) as (session, answer):
        wait_until(lambda: faults.queries(cluster, "running"), "the query to run")
        [(pid, query)] = cluster.rows("select pid, q.id from pg_stat_activity a join skein.queries q "
                                      "on q.id = query_id where a.state = 'active' and q.state = 'running'")
        assert cluster.value(f"select {function}({pid})") is True
        with pytest.raises(error):
            answer.result()
    faults.wait_stopped(cluster)
    assert cluster.rows(f"select state, sql from skein.query_log where id = {query}") == [("cancelled", ENDLESS)]


def test_only_running_the_call_sends_a_signal(cluster):
    with cluster.connect() as other, cluster.connect() as connection:
        call = f"select pg_terminate_backend({other.info.backend_pid})"
        connection.execute(f"prepare p as {call}")
        connection.execute(f"{call} where false")
        connection.pgconn.prepare(b"q", call.encode())
        connection.pgconn.describe_prepared(b"q")
        for sql in f"explain {call}", f"{call} from t", f"create table made as {call}":
            with pytest.raises(psycopg.Error):
                connection.execute(sql)
        assert other.execute("select 1").fetchall() == [(1,)]
        assert connection.execute("execute p").fetchall() == [(True,)]
        with pytest.raises(psycopg.OperationalError):
            other.execute("select 1")
