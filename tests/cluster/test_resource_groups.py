"""Resource groups: their statements, their limits and their weights."""
import contextlib

import psycopg
import pytest

from harness import Cluster, Dataset, faults, wait_until

ENDLESS = "select count(*) from t, range(1000000000000) r(i) where hash(i, a) = 1"
LISTING = "select name, weight, max_running, max_queued, timeout_ms, roles from skein.resource_groups order by name"
DEFAULT = ("default", 1, None, None, None, [])

pytestmark = pytest.mark.sanitize


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    data = Dataset.create(tmp_path_factory.mktemp("groups"), workers=1)
    data.add("t", "select i as a from range(20000) r(i)")
    return data


@pytest.fixture(scope="module")
def shared(data):
    with Cluster(data) as running:
        yield running


@pytest.fixture
def cluster(shared):
    """Has the user ada, who is in the group g through her team."""
    shared.rows("create resource group g; create role team resource group g; "
                "create user ada in role team, pg_read_all_data")
    yield shared
    shared.rows("drop role ada, team; drop resource group g")


@contextlib.contextmanager
def sent(cluster, user, sql):
    """A connection that has sent the statement. Leaving closes it."""
    with contextlib.closing(cluster.connect(user=user)) as connection:
        connection.pgconn.send_query(sql.encode())
        yield connection


def wait_for_load(cluster, running, queued):
    sql = "select running, queued from skein.resource_groups where name = 'g'"
    wait_until(lambda: cluster.rows(sql) == [(running, queued)], f"{running} running and {queued} queued")


def test_groups_are_defined_in_transactions_and_outlast_a_restart(cluster):
    cluster.rows("alter resource group g set (weight = 3, max_running = 2, max_queued = 0, timeout = '5min')")
    cluster.rows("alter resource group g reset (max_running)")
    cluster.rows("create resource group if not exists g with (weight = 9); drop resource group if exists h")
    assert len(cluster.session.notices) == 2
    cluster.rows("begin; create resource group h; rollback")
    faults.restart(cluster, cluster.coordinator)
    assert cluster.rows(LISTING) == [DEFAULT, ("g", 3, None, 0, 300000, ["team"])]


@pytest.mark.parametrize("sql, sqlstate, words", [
    ("create resource group g", "42710", "already exists"),
    ("create resource group default", "42710", "already exists"),
    ("create resource group none", "42939", "reserved"),
    (f"create resource group {'h' * 64}", "42622", "63 bytes"),
    ("create resource group h with (weight = 0)", "22023", "from 1 to 1000"),
    ("create resource group h with (weight = 1.5)", "22023", "whole number"),
    ("create resource group h with (max_queued = -1)", "22023", "from 0"),
    ("create resource group h with (timeout = 'soon')", "22023", "'30s'"),
    ("create resource group h with (memory = 1)", "22023", '"memory"'),
    ("create resource group h with (weight)", "42601", "syntax error"),
    ("alter resource group h set (weight = 2)", "42704", '"h" does not exist'),
    ("alter role ada resource group h", "42704", '"h" does not exist'),
    ("drop resource group g", "2BP01", '"team"'),
    ("drop resource group default", "2BP01", "cannot be dropped"),
])
def test_a_wrong_definition_changes_nothing(cluster, sql, sqlstate, words):
    with pytest.raises(psycopg.Error, match=words) as refusal:
        cluster.rows(sql)
    assert refusal.value.sqlstate == sqlstate
    assert cluster.rows(LISTING) == [DEFAULT, ("g", 1, None, None, None, ["team"])]


def test_only_an_administrator_changes_groups_or_oversees_others(cluster):
    with cluster.connect(user="ada") as ada, cluster.connect(user="ada") as hers, cluster.connect() as other:
        other.execute("select 'private'")
        pid = other.info.backend_pid
        for sql in ["create resource group h", "alter resource group g set (weight = 9)", "drop resource group g",
                    "alter role ada resource group default", f"select pg_cancel_backend({pid})",
                    f"select pg_terminate_backend({pid})"]:
            with pytest.raises(psycopg.errors.InsufficientPrivilege):
                ada.execute(sql)
        assert ada.execute("select distinct user_name from skein.query_log").fetchall() == [("ada",)]
        assert ada.execute("select usename, state, query, client_addr from pg_stat_activity where pid = %s",
                           [pid]).fetchall() == [("test", None, "<insufficient privilege>", None)]
        assert ada.execute("select pg_terminate_backend(%s)", [hers.info.backend_pid]).fetchall() == [(True,)]
        assert other.execute("select count(*) > 0 from skein.query_log where user_name = 'ada'").fetchone()[0]


def test_queries_past_the_limits_wait_or_are_refused(cluster):
    cluster.rows("alter resource group g set (max_running = 1, max_queued = 1)")
    with sent(cluster, "ada", ENDLESS), cluster.connect(user="ada") as third:
        wait_for_load(cluster, 1, 0)
        with sent(cluster, "ada", "select count(a) from t") as second:
            wait_for_load(cluster, 1, 1)
            pid = second.info.backend_pid
            assert cluster.value(f"select wait_event from pg_stat_activity where pid = {pid}") == "Admission"
            with pytest.raises(psycopg.errors.ConfigurationLimitExceeded, match='"g" is full'):
                third.execute("select count(a) from t")
            assert cluster.value("select count(a) from t") == 20000, "other groups go on"
            cluster.rows("alter resource group g set (max_running = 2)")
            wait_for_load(cluster, 1, 0)
            assert second.pgconn.get_result().get_value(0, 0) == b"20000"
    wait_for_load(cluster, 0, 0)
    assert cluster.rows(f"select resource_group, queued_ms > 0 from skein.query_log where pid = {pid} "
                        "order by id desc limit 1") == [("g", True)]


@pytest.mark.full
def test_a_copy_of_many_batches_fits_a_group_with_one_place(cluster):
    cluster.rows("alter resource group g set (max_running = 1, max_queued = 0)")
    with cluster.connect(user="ada") as ada:
        ada.execute("create temporary table loaded (a text)")
        with ada.cursor().copy("copy loaded from stdin") as copy:
            copy.write((b"x" * 999 + b"\n") * 40000)
        assert ada.execute("select count(a) from loaded").fetchall() == [(40000,)]
        ada.execute("drop table loaded")


def test_the_timeout_holds_whatever_the_session_sets(cluster):
    with cluster.connect(user="ada") as ada:
        ada.execute("set statement_timeout = '1h'; set role pg_read_all_data")
        cluster.rows("alter resource group g set (timeout = '50ms')")
        with pytest.raises(psycopg.errors.QueryCanceled, match='timeout of resource group "g"'):
            ada.execute(ENDLESS)
        cluster.rows("alter role ada resource group default")
        ada.execute("set statement_timeout = '100ms'")
        with pytest.raises(psycopg.errors.QueryCanceled, match="statement timeout"):
            ada.execute(ENDLESS)


@pytest.mark.full
@pytest.mark.parametrize("threads", [1, 4])
def test_the_heavier_group_gets_more_cpu_though_it_has_fewer_queries(data, threads):
    """With four threads, most of the work is help, which comes from one queue for all queries."""
    hog = "select count(*) from t a, t b, t c where hash(a.a, b.a, c.a) = 1"
    with Cluster(data, worker_flags=["--threads", threads]) as cluster, contextlib.ExitStack() as stack:
        def cpu():
            sql = "select user_name, sum(cpu_ms) from skein.queries where cpu_ms > 0 group by all order by 1"
            return [milliseconds for _, milliseconds in cluster.rows(sql)]

        cluster.rows("create resource group g with (weight = 20); "
                     "create user ada resource group g in role pg_read_all_data")
        for user in "test", "test", "ada":
            stack.enter_context(sent(cluster, user, hog))
        wait_until(lambda: len(cpu()) == 2, "both groups to run")
        before = cpu()
        wait_until(lambda: sum(cpu()) > sum(before) + 1000, "a second of CPU time")
        heavy, light = (now - then for now, then in zip(cpu(), before))
        assert heavy > 3 * light
