"""SQL features on three workers: each is distributed and gives DuckDB's answer, or announces its fallback."""
import psycopg
import pytest
import sql_cases

from harness import Cluster, Dataset


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    data = Dataset.create(tmp_path_factory.mktemp("sql"))
    for name, select in sql_cases.TABLES.items():
        data.add(name, select, "even")
    with Cluster(data) as running:
        yield running


@pytest.mark.parametrize("constant", sql_cases.CONSTANTS)
def test_a_constant_keeps_its_value_and_type(cluster, constant):
    # Text made on a worker shows the value exactly, and the sort sends it through an exchange.
    cluster.check(f"""select id, c, c::varchar as text
                      from (select id, [{constant}][id // 99 + 1] as c from u order by id limit 3)""")


@pytest.mark.parametrize("expression", sql_cases.EXPRESSIONS + sql_cases.WINDOWS)
def test_an_expression_keeps_its_meaning(cluster, expression):
    cluster.check(f"select id, {expression} as value from t")


@pytest.mark.parametrize("aggregate", sql_cases.AGGREGATES)
def test_an_aggregate_keeps_its_arguments(cluster, aggregate):
    cluster.check(f"select id % 3, {aggregate} as value from t group by 1")
    cluster.check(f"select {aggregate} as value from t")


@pytest.mark.parametrize("sql", [
    pytest.param(sql, marks=[pytest.mark.sanitize] * (index % 5 == 0)) for index, sql in enumerate(sql_cases.QUERIES)
])
def test_a_query_is_distributed(cluster, sql):
    cluster.check(sql, join_strategy="broadcast")
    cluster.check(sql, join_strategy="shuffle", partitions=16)


@pytest.mark.parametrize("sql, reason", sql_cases.FALLBACKS.items())
def test_a_fallback_is_announced(cluster, sql, reason):
    with pytest.raises(psycopg.errors.FeatureNotSupported, match=reason):
        cluster.rows(sql)
    result = cluster.session.execute(sql, fallback="allow")
    assert any(reason in notice for notice in cluster.session.notices)
    cluster.session.verify(sql, cluster.oracle.query(sql), result)


@pytest.mark.parametrize("sql", [
    "select (select b from u where u.a = t.a) from t",
    "select count(*) from t where (select id from u where u.a = t.a) = 99",
    "select (select id from u where u.id <> t.id) from t",
    "select (select id from u where u.id > t.id) from t",
])
def test_a_second_row_from_a_scalar_subquery_is_an_error(cluster, sql):
    with pytest.raises(psycopg.errors.CardinalityViolation, match="More than one row"):
        cluster.rows(sql)


def test_the_clock_is_read_once_for_each_run(cluster):
    sql = "select count(distinct now() + to_days(id // 99)), min(now()) from t"
    [(count, first)], [(_, second)] = cluster.rows(sql), cluster.rows(sql)
    assert count == 1 and first < second


def test_a_bloom_filter_hides_no_equal_value(tmp_path):
    data = Dataset.create(tmp_path, workers=2)
    data.add("t", r"select if(i % 2, 5, -(0::double)) as d, '\x00\xFF'::blob as b from range(400) r(i)", "ranges")
    with Cluster(data) as running:
        assert running.value("select count(*) from t where d = 0") == 200
        assert running.value("select count(*) from t where d in (0)") == 200
        assert running.value(r"select count(*) from t where b = '\x00\xFF'::blob") == 400
