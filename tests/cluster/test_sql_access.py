"""What client SQL may not do, and how its mistakes are reported."""
import psycopg
import pytest

from harness import Cluster, Dataset


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    data = Dataset.create(tmp_path_factory.mktemp("access"), workers=2)
    data.add("t", "select i as a, i % 3 as b from range(10) r(i)", "even")
    data.add("it's \"odd\"; --", "select 1 as \"a'b\"\"c ?\", 2 as \"select\"", "even")
    return data


@pytest.fixture(scope="module")
def cluster(data):
    with Cluster(data, settings={}) as running:
        yield running


def failure(cluster, sql):
    with pytest.raises(psycopg.Error) as raised:
        cluster.rows(sql)
    return raised.value.diag


def own_file(data):
    return str(next(data.folders[0].glob("t/*.parquet")))


# A place where a relation can stand. The last ones take the fallback, which runs the text on a worker.
PLACES = [
    "from {}", "describe from {}", "summarize from {}", "with unread as (from {}) select 1",
    "select 1 order by (select count(*) from {})", "from t positional join {}", "pivot {} on a using count(*)",
    "pivot t on b in (select a from {}) using count(*)", "pivot t on b using max((select count(*) from {}))",
]


@pytest.mark.parametrize("place", PLACES)
@pytest.mark.parametrize("source", ["'{}'", '"{}"', "read_parquet('{}')", "main.READ_CSV('{}')", "glob('{}')", "t.csv"])
def test_a_file_is_refused_with_a_hint(cluster, data, place, source):
    error = failure(cluster, place.format(source.format(own_file(data))))
    assert error.sqlstate == "42501" and "--data" in error.message_hint


@pytest.mark.sanitize
@pytest.mark.parametrize("place", PLACES)
@pytest.mark.parametrize("source", [
    "query('select 1')", "query_table('t')", "histogram(t, a)", "json_execute_serialized_sql('{}')", "skein_table('t')",
    "duckdb_secrets()", "enable_logging()", "checkpoint()", "(select getenv('HOME'))", "(select \"SKEIN_SINK\"(1))",
    "(select ('select 1').json_serialize_plan())", "range(list_transform([1], lambda x: setseed(x))[1]::int)",
])
def test_a_function_is_refused(cluster, place, source):
    error = failure(cluster, place.format(source))
    assert error.sqlstate == "42501" and "permission denied" in error.message_primary


@pytest.mark.parametrize("sql", [
    "copy t to '{}'", "export database '{}'", "attach '{}' as other", "install '{}'", "load '{}'", "pragma version",
    "call pragma_version()", "create macro m() as getenv('HOME')", "create secret (type http)",
    "set enable_external_access = true",
    "set memory_limit = '1MB'", "update t set a = 1", "explain analyze copy t to '{}'",
    "copy (pivot t on b using count(*)) to '{}'",
])
def test_other_statements_are_refused(cluster, tmp_path, sql):
    assert failure(cluster, sql.format(tmp_path / "made")).sqlstate in ("42501", "0A000", "42704")
    assert list(tmp_path.iterdir()) == []
    cluster.check("from t")


def test_a_view_cannot_hide_a_file(cluster, data):
    assert failure(cluster, f"create view sly as from '{own_file(data)}'").sqlstate == "42501"
    assert failure(cluster, "from sly").sqlstate == "42P01"


def test_hostile_names_stay_names(cluster):
    table = '"it\'s ""odd""; --"'
    cluster.check(f"select * from {table} x join t on x.select = t.b", fallback="error", small_query_rows=0)
    cluster.check(f"select count(*) from {table} positional join t")


@pytest.mark.parametrize("sql, sqlstate, culprit", [
    ("select a frm t", "42601", "t"),
    ("select a, missing from t", "42703", "missing"),
    ("select 'ü', a from nowhere", "42P01", "nowhere"),
    ("select no_such(a) from t", "42883", "no_such"),
    ("select a, count(*) from t", "42803", "a,"),
    ("select * from t, read_csv('x')", "42501", "read_csv"),
])
def test_an_error_has_its_state_and_position(cluster, sql, sqlstate, culprit):
    error = failure(cluster, sql)
    assert error.sqlstate == sqlstate
    assert int(error.statement_position) - 1 == sql.rindex(culprit)


@pytest.mark.parametrize("sql, sqlstate", [
    pytest.param("select '" + "x" * (1 << 20) + "'", "54000", id="length"),
    pytest.param("select " + " + ".join(["a"] * 2000) + " from t", "54001", id="expression"),
    pytest.param("from (" * 1500 + "from t" + ")" * 1500, "54001", id="subqueries"),
])
def test_a_limit_is_stated(cluster, sql, sqlstate):
    assert failure(cluster, sql).sqlstate == sqlstate


@pytest.mark.parametrize("sql", [
    pytest.param("select " + " + ".join(["a"] * 150) + " as total from t", id="expression"),
    pytest.param("select " + " + ".join(["a::decimal(5, 1)"] * 150) + " as total from t", id="decimals"),
    pytest.param("select a + 1 as a from (" * 100 + "from t" + ")" * 100, id="subqueries"),
    pytest.param(f"select a from t where a in ({', '.join(map(str, range(3, 5000)))})", id="list"),
    pytest.param(" union all ".join(f"select a + {n} as a from t" for n in range(100)), id="branches"),
])
def test_large_queries_within_the_limits_are_distributed(cluster, sql):
    cluster.check(sql, fallback="error", small_query_rows=0)


def test_the_catalog_is_read_on_the_coordinator(cluster):
    assert [row[:2] for row in cluster.rows("describe t")] == [("a", "BIGINT"), ("b", "BIGINT")]
    assert ("t",) in cluster.rows("show tables")
    assert cluster.value("select count(*) from information_schema.columns where table_name = 't'") == 2
    assert cluster.value("select count(*) > 500 from duckdb_functions()")
    for system in "information_schema.tables", "duckdb_keywords()", "skein.workers":
        rows = cluster.value(f"select count(*) from {system}")
        assert rows > 0 and cluster.value(f"select count(*) from t, {system}") == 10 * rows
    assert "cannot read both" in failure(cluster, "select count(*) from t, (describe t)").message_primary


def test_a_broken_view_breaks_only_itself(cluster):
    cluster.rows("create view base as select a, b from t")
    cluster.rows("create view broken as select b from base")
    cluster.rows("create or replace view base as select a from t")
    assert 'view "broken" is broken' in failure(cluster, "from broken").message_primary
    assert cluster.value("select sum(a) from base") == 45
    assert cluster.value("select count(*) from base positional join t") == 10
