"""INSERT, UPDATE, DELETE, MERGE and TRUNCATE, beside DuckDB."""
import pytest

from writing import ROWS, both, failure, files, start


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with start(tmp_path_factory.mktemp("changes")) as running:
        yield running


@pytest.mark.parametrize("kind, rows", [
    ("int", "(default), (1)"), ("varchar", "('007'), (8)"), ("date", "('2024-01-01'), (date '2024-01-02')"),
    ("varchar", "(1), (2.50)"), ("decimal(5,2)", "(1.005), (2e0)"), ("bigint", "(9007199254740993), (1e0)"),
    ("double", "(1), ('2.5')"), ("int[] default [7]", "('[1, 2]'), ([3.5]), (default), (null)"),
])
def test_each_cell_takes_its_columns_type(cluster, kind, rows):
    both(cluster, f"create or replace table cells (v {kind})", f"insert into cells values {rows}")
    cluster.check("select v::varchar from cells")


@pytest.mark.sanitize
@pytest.mark.parametrize("statement", [
    "delete from t where a % 7 = 0",
    "delete from t",
    "delete from t where false",
    "delete from t x using numbers n, (values (1), (1)) v(one) where x.a = n.a + one and n.b = 'v3'",
    "with doomed as (select max(a) as a from t) delete from t where a in (from doomed)",
    "update t set a = -a, b = a where b is distinct from 'v1' and a < 50",
    "update t set (a, c) = (c, a), b = default where a = (select min(a) from t)",
    "update main.t set b = 'joined' from (values (1), (2)) v(k) where main.t.a = k",
    "update t set c = case when a > 90 then (select count(*) from t o where o.b = t.b and o.a < t.a) end",
    "merge into t using numbers n on t.a = n.a - 50 and n.a < 200 when matched and t.a % 2 = 0 then delete "
    "when matched then update set b = n.b || '!' when not matched and n.a < 20 then insert (a) values (n.a) "
    "when not matched by source and t.a < 0 then delete",
    "merge into t using (select 99 + i::int as a, 'new' as b, 1 as c from range(3) r(i)) using (a) "
    "when matched then update when not matched then insert by name",
    "merge into t using (values (5), (5)) s(k) on a = k when matched then do nothing "
    "when not matched then insert (a) values (k)",
    "insert into t (b, a) select b, a from t where a < 3",
    "insert into t by name select 'named' as b",
    "insert into t default values",
    "truncate t",
])
def test_a_change_agrees_with_duckdb(cluster, statement):
    both(cluster, "create or replace table t (a int, b varchar default 'none', c int)",
         "insert into t select a, b, a * 2 from numbers where a < 100", statement)
    cluster.check("from t")


def test_a_row_with_two_matches_is_updated_and_counted_once(cluster):
    """The count is PostgreSQL's. DuckDB leaves the same rows, but counts each match."""
    both(cluster, "create or replace table t as select a, b from numbers where a < 100")
    statement = "update t set b = 'twice' from (values (1), (1), (2)) v(k) where a = k"
    assert (cluster.session.execute(statement).command_tuples, cluster.oracle.changed_rows(statement)) == (2, 3)
    cluster.check("from t")


def test_values_that_parquet_would_alter_survive_a_rewrite(cluster):
    both(cluster,
         "create table exact as select a, a::hugeint << 100 as h, [a, 1]::int[2] as pair, to_microseconds(-a) as span, "
         "a::union(n int, s varchar) as u, {'x': [b]} as s, a as file_row_number, b as file_index "
         "from numbers where a < 9",
         "delete from exact where a = 1", "update exact set a = a + 10 where a > 6")
    cluster.session.execute("merge into exact using range(3) r(i) on a = i "
                            "when matched and i = 2 then update set a = 20")
    cluster.oracle.execute("update exact set a = 20 where a = 2")
    cluster.check("select columns(*)::varchar from exact")


def test_only_the_files_with_affected_rows_are_replaced(cluster):
    cluster.rows("create table days partition by (b) as from numbers")
    before = files(cluster, "days")
    assert cluster.session.execute("delete from days where b = 'v3'").command_tuples == ROWS // 10
    after = files(cluster, "days")
    assert after < before and len(before - after) <= len(cluster.workers)
    cluster.rows("update days set a = -1 where a = 5")
    assert len(after - files(cluster, "days")) == len(files(cluster, "days") - after) == 1


def test_a_volatile_condition_is_decided_once(cluster):
    cluster.rows("create table lots as from numbers")
    deleted = cluster.session.execute("delete from lots where random() < 0.5").command_tuples
    updated = cluster.session.execute("update lots set b = 'hit' where random() < 0.5").command_tuples
    assert cluster.rows("select count(distinct a), count(*), count(*) filter (b = 'hit') from lots") == [
        (ROWS - deleted, ROWS - deleted, updated)]


def test_unqualified_names_in_merge_mean_what_they_do_in_postgresql(cluster):
    cluster.rows("create table same as select 1 as a, 'old' as b")
    cluster.rows("merge into same using (from numbers where a < 3) n on same.a = n.a "
                 "when not matched then insert values (a, b)")
    assert cluster.rows("from same order by a") == [(0, "v0"), (1, "old"), (2, "v2")]


def test_a_change_that_falls_back_is_right(cluster):
    statement = "delete from fallen where a in (select x from range(5) r(x) positional join range(3))"
    both(cluster, "create table fallen as from numbers")
    assert cluster.session.execute(statement, fallback="allow").command_tuples == cluster.oracle.changed_rows(statement)
    assert any("one worker" in notice for notice in cluster.session.notices)
    cluster.check("from fallen")


def test_parameters_take_their_columns_types(cluster):
    cluster.rows("create table typed (d date, n decimal(6,2), s text)")
    with cluster.connect() as connection:
        for sql, types in [("insert into typed values ($1, $2, $3)", [1082, 1700, 25]),
                           ("update typed set n = $1 where d = $2", [1700, 1082]),
                           ("delete from typed where d < $1", [1082])]:
            connection.pgconn.prepare(b"", sql.encode())
            described = connection.pgconn.describe_prepared(b"")
            assert [described.param_type(i) for i in range(described.nparams)] == types


@pytest.mark.parametrize("statement, sqlstate", [
    ("delete from numbers", "42501"),
    ("update strict set nope = 1", "42703"),
    ("update strict set a = 1, a = 2", "42701"),
    ("update strict set a = null where a = 2", "23502"),
    ("update strict set a = 1 where a = 1) or (true", "42601"),
    ("insert into strict values (3), (null)", "23502"),
    ("insert into strict values (3, 4)", "42601"),
    ("insert into strict values (3) returning a", "0A000"),
    ("insert into strict values (3) on conflict do nothing", "0A000"),
    ("merge into strict using (values (1), (1)) v(k) on a = k when matched then delete", "21000"),
    ("merge into strict using (values (1)) v(k) on a = k when matched then delete when matched then delete", "42601"),
])
def test_a_refused_change_changes_nothing(cluster, statement, sqlstate):
    cluster.rows("create or replace table strict (a int not null); insert into strict values (1), (2)")
    assert failure(cluster.session, statement).sqlstate == sqlstate
    assert cluster.rows("from strict order by a") == [(1,), (2,)]
