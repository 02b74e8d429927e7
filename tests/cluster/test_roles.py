"""Each kind of statement and route as each kind of role. tests/gates/roles.sql has what PostgreSQL can judge."""
import contextlib
import json
import socket
import subprocess
from concurrent.futures import ThreadPoolExecutor

import psycopg
import pytest

from harness import BINARY, Cluster, Dataset, faults, wait_until
from harness.users import set_user
from harness.web import basic, fetch

pytestmark = pytest.mark.sanitize

# `test` is an administrator. The others have what their names say of the table `pay`, and `reader` of `files` too.
ROLES = ["test", "owner", "writer", "reader", "one_column", "viewer", "nobody"]
SETUP = """
    create user owner password 'pw'; create user writer password 'pw'; create user reader password 'pw';
    create user one_column password 'pw'; create user viewer password 'pw'; create user nobody password 'pw';
    grant create on schema public to owner;
    create table pay as select a as id, a * 100 as salary from files;
    create view totals as select sum(salary) as total from pay;
    create macro payroll() as table from pay;
    alter table pay owner to owner; alter view totals owner to owner;
    grant select, insert, update, delete, truncate on pay to writer;
    grant select on pay, files to reader; grant select (id) on pay to one_column; grant select on totals to viewer"""

ADMINISTRATORS = {"test"}
OWNERS = {"test", "owner"}
WRITERS = OWNERS | {"writer"}
READERS = WRITERS | {"reader"}
EVERYONE = set(ROLES)

STATEMENTS = [
    ("select 1", EVERYONE),
    ("from skein.workers", EVERYONE),
    ("create temporary table own (a int)", EVERYONE),
    ("select count(*) from files", {"test", "reader"}),
    ("select sum(id) from pay", READERS | {"one_column"}),
    ("from totals", OWNERS | {"viewer"}),
    *((sql, READERS) for sql in [
        "select sum(salary) from pay",
        "select columns('sal.*') from pay",
        "select #2 from pay",
        "select * exclude (id) from pay",
        "select max(salary) from pay where alias(id) <> ''",  # the fallback
        "select max(salary) from pay, skein.workers",
        "from payroll()",
        "summarize pay",
        "pivot pay on salary using count(*)",
        "unpivot pay on id",
        "explain select salary from pay",
        "explain analyze select salary from pay",
        "copy pay to stdout",
        "copy (select salary from pay) to stdout",
        "declare c cursor for from pay; fetch c",
        "prepare p as from pay; execute p",
        "create temporary table own as from pay",
        "create temporary view own as from pay; from own",
        "set local skein.dialect = postgres; select salary / 2 from pay",
    ]),
    *((sql, WRITERS) for sql in [
        "insert into pay values (1, 2)",
        "copy pay from stdin",
        "update pay set salary = 0 where id = 1",
        "delete from pay where id = 1",
        "merge into pay using (select 1 as id) s using (id) when matched then delete",
        "truncate pay",
    ]),
    *((sql, OWNERS) for sql in [
        "create table made (a int)",
        "create view made as select 1",
        "create macro made() as 1",
        "create or replace table pay as select 1 as id",
        "alter table pay add column more int",
        "alter view totals rename to other",
        "comment on table pay is 'x'",
        "create index on pay (id)",
        "drop table pay cascade",
        "drop view totals",
        "analyze pay",
        "!vacuum pay",
    ]),
    *((sql, ADMINISTRATORS) for sql in [
        "create schema made",
        "create user made",
        "alter user viewer superuser",
        "drop user nobody",
        "grant writer to viewer",
        "create resource group made",
        "drop macro payroll",
        "analyze",
        "!vacuum",
        "!rebalance",
        "!copy (select 1 as a) to '{exports}/out' (format parquet)",
        "!drain worker w1",
        "!resume worker w1",
        "!accept worker w1",
    ]),
]


@pytest.fixture(scope="module")
def exports(tmp_path_factory):
    return tmp_path_factory.mktemp("exports")


@pytest.fixture(scope="module")
def cluster(tmp_path_factory, exports):
    data, state = Dataset.create(tmp_path_factory.mktemp("roles"), workers=2), tmp_path_factory.mktemp("state")
    data.add("files", "select i::int as a from range(10) r(i)")
    set_user(state, "test", "pw")
    with Cluster(data, ["--state", state, "--export-to", exports], conninfo="password=pw") as running:
        running.rows(SETUP)
        yield running


def is_allowed(connection, sql):
    """A statement is rolled back, unless a ! says that it cannot be in a transaction."""
    try:
        with contextlib.nullcontext() if sql[0] == "!" else connection.transaction(force_rollback=True):
            if sql.endswith(("stdin", "stdout")):
                with connection.cursor().copy(sql) as copy:
                    copy.write("1\t2\n") if sql.endswith("stdin") else list(copy)
            else:
                connection.execute(sql.lstrip("!"))
    except psycopg.errors.InsufficientPrivilege:
        return False
    return True


@pytest.mark.parametrize("role", ROLES)
def test_each_statement_as_each_role(cluster, exports, role):
    with cluster.connect(user=role, prepare_threshold=None) as connection:
        wrong = [sql for sql, allowed in STATEMENTS
                 if is_allowed(connection, sql.format(exports=exports)) != (role in allowed)]
        assert not wrong
        assert role == "test" or not is_allowed(connection, "!forget worker w1")
    assert cluster.rows("select count(*), sum(salary) from pay") == [(10, 4500)]


@pytest.mark.parametrize("role", ROLES)
def test_each_listing_and_route_as_each_role(cluster, role):
    def api(path):
        return json.loads(fetch(cluster, f"/api/{path}", headers=basic(f"{role}:pw")).text)

    measured = {"pay"} if role in READERS else set()
    everything = measured | ({"files"} if role in ("test", "reader") else set())
    with cluster.connect(user="owner") as other:
        other.execute("select max(salary) from pay")
    with cluster.connect(user=role) as connection:
        def names(sql):
            return {name for name, in connection.execute(sql)}

        assert names("select name from skein.tables") == names("select table_name from skein.splits") == everything
        assert names("select table_name from skein.written_files") == measured
        seen = [names(f"select user_name from skein.{table}") for table in ("queries", "query_log")]
    assert {table["name"] for table in api("tables")} == everything
    for users in [*seen, {query["user"] for query in api("queries")}]:
        assert "owner" in users if role in OWNERS else users <= {role}
    for path in "/", "/api/workers", "/metrics":
        assert fetch(cluster, path, headers=basic(f"{role}:pw")).status == 200
    probe = subprocess.run([BINARY, "probe", "--connect", f"{cluster.conninfo} user={role}", "from pay"],
                           capture_output=True, text=True)
    assert ("permission denied" not in probe.stderr) == (probe.returncode == 0) == (role in READERS)


@pytest.mark.parametrize("canceller", ["reader", "test"])
def test_a_query_is_seen_and_cancelled_only_by_its_user_or_an_administrator(cluster, canceller):
    def status(role, path, method):
        return fetch(cluster, path, method, basic(f"{role}:pw") | {"X-Skein-Request": "1"}).status

    with cluster.connect(user="reader") as reader, ThreadPoolExecutor(1) as pool:
        answer = pool.submit(reader.execute,
                             "select count(*) from files, range(1000000000000) r(i) where hash(i, a) = 1")
        (query,), = wait_until(lambda: cluster.rows("select id from skein.queries where state = 'running'"), "a query")
        requests = (f"/api/queries/{query}", "GET"), (f"/api/queries/{query}/cancel", "POST")
        statuses = [status(role, *request) for role in ("owner", canceller) for request in requests]
        with pytest.raises(psycopg.errors.QueryCanceled):
            answer.result()
    assert statuses == [404, 404, 200, 200]


@pytest.mark.parametrize("sql", ["select salary from pay where id = %s", "insert into pay select %s, 1 where false"])
def test_a_revoked_right_stops_a_prepared_statement_and_a_cached_plan(cluster, sql):
    cluster.rows("grant select, insert on pay to nobody")
    with cluster.connect(user="nobody") as connection:
        for key in range(3):
            connection.execute(sql, [key], prepare=True)
        cluster.rows("revoke all on pay from nobody")
        with pytest.raises(psycopg.errors.InsufficientPrivilege):
            connection.execute(sql, [1], prepare=True)


def test_roles_and_grants_outlast_a_restart(cluster):
    faults.restart(cluster, cluster.coordinator)
    with cluster.connect(user="viewer") as viewer:
        assert viewer.execute("from totals").fetchall() == [(4500,)]
        assert not is_allowed(viewer, "from pay")


def test_repeated_failed_logins_wait_their_turn_and_hold_up_nobody_else(cluster):
    def attempt(_):
        return fetch(cluster, "/api/workers", headers=basic("stranger:guess")).status

    assert [attempt(number) for number in range(7)] == [401] * 7
    pool = ThreadPoolExecutor(12)
    waiting = [pool.submit(attempt, number) for number in range(12)]
    wait_until(lambda: any(each.done() and each.result() == 503 for each in waiting), "an attempt to be turned away")
    cluster.connect(user="nobody").close()
    assert not all(each.done() for each in waiting)
    faults.restart(cluster, cluster.coordinator)
    pool.shutdown()


def test_idle_connections_give_way_on_the_http_port(cluster):
    with contextlib.ExitStack() as stack:
        idle = [stack.enter_context(socket.create_connection(("127.0.0.1", cluster.http_port), timeout=10))
                for _ in range(300)]
        assert fetch(cluster, "/healthz").status == 200
        assert idle[0].recv(1) == b""
