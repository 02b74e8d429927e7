"""What the fallback gathers, and the clauses that no longer need it."""
import psycopg
import pytest

from harness import Cluster, Dataset


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    data = Dataset.create(tmp_path_factory.mktemp("fallback"), workers=3)
    data.add("t", """select i as id, nullif(i % 5, 4) as g, ['it''s', 'b', 'B', '', null, '10', '9'][i % 7 + 1] as s,
                     {'x': i, 'y': [i]} as nested, repeat('w', 40) || i as wide from range(3000) r(i)""", "uneven")
    data.add("n", "select i as k from range(7) r(i)", "uneven")
    with Cluster(data) as cluster:
        yield cluster


def gathered(cluster, sql, **settings):
    cluster.check(sql, fallback="allow", **settings)
    plan = cluster.explain(sql, analyze=True, fallback="allow", **settings)
    assert plan["fallback"]
    return [(exchange["rows"], [column["name"] for column in exchange["columns"]]) for exchange in plan["exchanges"]]


@pytest.mark.sanitize
@pytest.mark.parametrize("sql, rows, columns", [
    ("select alias(g), nested.x from t where id < 10", 10, ["g", "nested"]),
    ("select alias(a.g) from t a, t b where a.id = b.g and a.s = 'b' and b.id > 2990", 437, ["id", "g", "s"]),
    ("select alias(g) from t where id < 10 and g < (select max(g) from t)", 3000, ["id", "g"]),
    ("select alias(g) from t where id < 10 and vector_type(s) <> ''", 3000, ["id", "g", "s"]),
    ("select count(*) from t positional join (values (1))", 3000, ["id"]),
    ("select alias(g) from t where id < 10 and now() > '2000-01-01'", 3000, ["id", "g", "s", "nested", "wide"]),
])
def test_only_what_is_needed_is_gathered(cluster, sql, rows, columns):
    [(count, names)] = gathered(cluster, sql)
    assert count == rows and set(columns) <= set(names) <= {"id", *columns}


def test_the_narrowing_can_be_switched_off(cluster):
    [(count, names)] = gathered(cluster, "select alias(g) from t where id < 10", disabled_rules="narrow_fallback")
    assert (count, len(names)) == (3000, 5)


@pytest.mark.sanitize
@pytest.mark.parametrize("clause", [
    "limit (select count(*) from n)", "limit (select max(k) from n) offset (select count(*) * 400 from n)",
    "limit 5 offset (select max(k) from n)", "offset (select count(*) - 3 from t)", "limit (select 2.5) offset 4",
    "limit (select k from n where k < 0)", "limit 3 offset (select null)", "limit (select min(k) from n)",
    "limit 2 * (select '4'::int)",
])
def test_a_limit_from_a_subquery_is_distributed(cluster, clause):
    cluster.check(f"select id, wide from t order by g desc nulls first, -id {clause}", ordered=True)
    cluster.check(f"select count(*), count(distinct id) from (from t {clause})")
    cluster.check(f"select sum(id) from (select distinct id // 2 as id from t order by id {clause})")


def test_a_limit_from_a_subquery_moves_few_rows(cluster):
    plan = cluster.explain("from t order by wide limit (select count(*) from n)", analyze=True)
    assert max(exchange["rows"] for exchange in plan["exchanges"]) <= 21


@pytest.mark.parametrize("value", ["-1", "5000000000000000000", "'many'", "k from n"])
def test_a_bad_limit_from_a_subquery_fails(cluster, value):
    with pytest.raises(psycopg.Error) as caught:
        cluster.rows(f"from t order by id limit (select {value})")
    assert not isinstance(caught.value, psycopg.errors.FeatureNotSupported)


@pytest.mark.sanitize
@pytest.mark.parametrize("sql", [
    "pivot t on s using sum(id) group by g",
    "pivot (select g, s, id % 3 = 0 as third from t) on g, third",
    "pivot t on g * 5 -- ends the line\n, s in ('b') using min(id) as least, count(wide) group by s",
    "pivot t join n on g = k on date '2024-02-28' + k::int using max(id) group by s order by s limit 3",
    "select g, \"9\" from (pivot t on s using count(*) group by g) where g > 0",
    "with n as (from t where id < 9), p(x) as materialized (pivot n on g using max(id) group by s) from p",
    "with recursive r(i) as (select 1 union all select i + 1 from r where i < 3) pivot r on i",
    "pivot (pivot t on g using min(id) group by s) on s using sum(\"1\")",
    "pivot (values (1.50, 'x'), (-2, 'y')) v(a, b) on a using min(b)",
    "select column_name from (describe pivot n on k)",
])
def test_a_pivot_finds_its_columns_and_is_distributed(cluster, sql):
    cluster.check(sql)


@pytest.mark.parametrize("sql", [
    "pivot (from t where id < 101) on id using min(g) group by s",
    "pivot (from t where id < 11) on id, id + 1 using min(g) group by s",
    "pivot (select k, null::int as nothing from n) on nothing",
    "from (with t as (from n) pivot t on k)",
    "select count(*) from (pivot n on 'a' || chr(0) || k using count(*) group by k)",
])
def test_other_pivots_fall_back(cluster, sql):
    cluster.check(sql, fallback="allow")
    assert "PIVOT" in cluster.explain(sql, fallback="allow")["fallback"]


def test_a_pivot_moves_only_its_groups(cluster):
    plan = cluster.explain("pivot t on s using sum(id) group by g", analyze=True)
    assert sum(exchange["rows"] for exchange in plan["exchanges"]) <= 15


def test_a_prepared_pivot_has_its_columns(cluster):
    with cluster.connect() as connection:
        found = connection.execute("pivot (from n where k < %s) on k", [2], prepare=True)
        assert ([column.name for column in found.description], found.fetchall()) == (["0", "1"], [(1, 1)])
