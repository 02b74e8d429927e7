"""Schemas, temporary tables, ALTER, views and macros."""
import pytest

from harness import wait_until
from writing import both, failure, files, start


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with start(tmp_path_factory.mktemp("ddl")) as running:
        yield running


@pytest.mark.sanitize
def test_schemas_and_the_search_path(cluster):
    with cluster.new_session() as session:
        session.execute('create schema "Sales"; create table sales.t as select 1 as n; create table t as select 2 as n')
        session.execute("create view sales.both as from t union all from sales.t")
        assert session.value("select skein.sales.t.n from skein.sales.t") == 1 and session.value("from t") == 2
        session.execute("set search_path = sales, public; create table u as from t")
        assert session.rows("from t, sales.u, (select count(*) from numbers where a < 5)") == [(1, 1, 5)]
        assert sorted(session.rows("from \"both\"")) == [(1,), (2,)], "a view keeps the tables that it was made with"
        assert session.rows("pivot (from \"both\", t x(m)) on n using sum(m)", fallback="allow") == [(1, 1)]
        assert failure(session, "drop schema sales").sqlstate == "2BP01"
        session.execute("drop schema sales cascade; drop table t")
        assert failure(session, "from u").sqlstate == "42P01"


def test_temporary_tables_are_private_and_go_with_their_session(cluster):
    with cluster.new_session() as session:
        session.execute("create temp table numbers as select 1 as a; update numbers set a = 2")
        session.execute("begin; create temporary table brief (like public.numbers) on commit drop; from brief; commit")
        assert session.rows("from numbers") == [(2,)] and failure(session, "from brief").sqlstate == "42P01"
        assert failure(session, "create view lasting as from numbers").sqlstate == "42P16"
        schema = f"pg_temp_{session.value('select pg_backend_pid()')}"
        assert failure(cluster.session, f"from {schema}.numbers").sqlstate == "42P01"
        cluster.check("select count(*) from numbers")
        session.execute("discard temp")
        assert session.value("select count(*) from numbers") > 1
        session.execute("create temp table last as select 1")
    wait_until(lambda: not files(cluster, "last"), "the table to be dropped")


@pytest.mark.sanitize
def test_columns_change_without_a_rewrite(cluster):
    both(cluster, "create table wide as select a, b, a * 2 as c from numbers where a < 20")
    before = files(cluster, "wide")
    both(cluster, "alter table wide drop column b", "alter table wide add column b date default date '2024-01-01' + 1",
         "alter table wide rename a to x", "alter table wide rename c to a", "alter table wide rename x to c",
         "alter table wide add column s struct(t varchar) default {'t': 'it''s'}", "alter table wide add e int")
    assert files(cluster, "wide") == before
    both(cluster, "alter table wide alter b set default '2030-01-01'", "insert into wide (a, e) values (-1, 1)")
    for query in "from wide", "from wide where a < 10", "from wide where c < 3", "from wide where b = '2024-01-02'":
        cluster.check(query)
    both(cluster, "update wide set e = 5 where c = 4")
    cluster.check("from wide")


def test_views_follow_a_rename_and_go_with_cascade(cluster):
    cluster.rows("create table base as select 1 as n; create view v as select base.n, public.base.n as m from base")
    cluster.rows("create view w as from v x, v; alter table base rename to old; create table base as select 2 as n")
    cluster.rows("create schema attic; alter view v rename to v2; alter table old set schema attic")
    assert cluster.rows("from w") == [(1, 1, 1, 1)]
    cluster.rows("drop table attic.old cascade")
    assert sorted(cluster.session.notices) == ["drop cascades to view v2", "drop cascades to view w"]
    assert failure(cluster.session, "from w").sqlstate == "42P01"


def test_macros(cluster):
    both(cluster, "create macro scaled(x, factor := 2) as x * factor",
         "create macro low(n) as table select scaled(a) as a from numbers where a < n",
         "create view lowest as from low(3)", "create or replace macro scaled(x, factor := 3) as x * factor")
    cluster.check("select a, scaled(a, factor := 10) as b from lowest")
    cluster.rows("drop macro scaled cascade")
    assert failure(cluster.session, "from lowest").sqlstate == "42P01"
    cluster.rows("create macro low(n) as n")
    assert cluster.value("select low(4)") == 4


def test_what_is_accepted_without_being_enforced(cluster):
    cluster.rows("create table loose (a int primary key not enforced, b int, unique (a, b) not enforced)")
    cluster.rows("create index by_b on loose (b)")
    assert "no indexes" in cluster.session.notices[0]
    cluster.rows("drop index by_b")


@pytest.mark.parametrize("statement, sqlstate", [
    ("create table x (a int primary key)", "0A000"),
    ("create table x (a int, unique (a))", "0A000"),
    ("create table x (a serial)", "0A000"),
    ("create table x (a int, A int)", "42701"),
    ("create table x (a int default nope)", "42703"),
    ("create table x (a double) partition by (a)", "42804"),
    ("create table nowhere.x (a int)", "3F000"),
    ("create table other.public.x (a int)", "0A000"),
    ("create unique index i on some_rows (a)", "0A000"),
    ("create schema pg_mine", "42939"),
    ("create macro abs(x) as x", "42723"),
    ("create macro leak() as getenv('HOME')", "42501"),
    ("create macro leak() as table from read_csv('/etc/passwd')", "42501"),
    ("alter table numbers rename to x", "42501"),
    ("alter table some_rows rename to numbers", "42P07"),
    ("alter table some_rows alter a set not null", "23502"),
    ("alter table some_rows add b int not null", "23502"),
    ("alter table some_rows add b double default random()", "0A000"),
    ("alter table some_rows add b int, drop nope", "42703"),
    ("alter table some_rows drop a", "0A000"),
    ("drop table some_rows, absent", "42P01"),
])
def test_a_refused_statement_changes_nothing(cluster, statement, sqlstate):
    cluster.rows("create or replace table some_rows as select null::int as a")
    assert failure(cluster.session, statement).sqlstate == sqlstate
    assert cluster.rows("from some_rows") == [(None,)]


def test_a_view_reads_the_session_that_queries_it(cluster):
    cluster.rows("create view who as select current_user as name, hour(timestamptz '2024-01-01 00:00Z') as hour "
                 "from numbers limit 1")
    with cluster.connect(user="ann") as connection:
        connection.execute("set time zone 'Asia/Tokyo'")
        assert connection.execute("from who").fetchall() == [("ann", 9)]


def test_the_catalog_shows_comments_defaults_and_not_null(cluster):
    cluster.rows("create table noted (a int not null default 7); comment on table noted is $$it's$$")
    cluster.rows("comment on column noted.a is 'first'; alter table noted rename a to b")
    assert cluster.rows("select obj_description('noted'::regclass, 'pg_class'), "
                        "col_description('noted'::regclass, 1)") == [("it's", "first")]
    assert cluster.rows("select is_nullable, column_default from information_schema.columns "
                        "where table_name = 'noted'") == [("NO", "7")]
