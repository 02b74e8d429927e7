"""Choosing a dialect, and what the duckdb dialect gains and keeps. The gate holds the other one to PostgreSQL."""
import psycopg
import pytest

from harness import Cluster, Dataset
from harness.postgres import Postgres

POSTGRES = {"dialect": "postgres"}


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    data = Dataset.create(tmp_path_factory.mktemp("dialects"), workers=2)
    data.add("t", """select i::int as a, (['view', 'checkout', 'recheck'])[1 + i % 3] as kind, 'w' || i % 3 as worker,
                     date '2024-02-27' + i::int as day, '{"p": {"q": ' || i % 2 || '}}' as doc from range(6) r(i)""")
    data.add("accounts", "select 'ada' as \"user\", 'x' as current_user")
    with Cluster(data) as running:
        yield running


def texts(connection, sql, parameters=None):
    return [tuple(map(str, row)) for row in connection.execute(sql, parameters)]


@pytest.mark.parametrize("sql, expected", [
    ("to_char(day, 'YYYY-MM-DD Dy')", "2024-02-29 Thu"),
    ("to_char(a * 1000.25, 'FM9,999.00')", "2,000.50"),
    ("to_date('0' || a || '.03.2024', 'DD.MM.YYYY')", "2024-03-02"),
    ("to_timestamp('2024 1' || a, 'YYYY HH24')", "2024-01-01 12:00:00+00"),
    ("to_number(a || ',000.5', '9,999.9')", "2000.5"),
    ("initcap(kind || ' it')", "Recheck It"),
    ("(regexp_match(kind, '(e)(.)'))[2]", "c"),
    ("date_bin('7 days', day::timestamp, timestamp '2024-01-01')", "2024-02-26 00:00:00"),
    ("a = 2 and doc::jsonb -> 'p' ->> 'q' = '0'", "true"),
    ("doc::jsonb #>> '{p,q}'", "0"),
    ("doc::jsonb @> '{\"p\": {}}' and doc::jsonb ? 'p'", "true"),
    ("doc::jsonb - 'p' || jsonb_build_object('z', a, 'b', [kind])", '{"b": ["recheck"], "z": 2}'),
    ("json_build_array(a, day)", '[2, "2024-02-29"]'),
    ("'{1,2}'::int[] || [a]", "[1, 2, 2]"),
    ("a = any('{1,2}') and [a] = '{2}' and [a, 3] @> '{3}'", "true"),
    ("kind ilike any(['RE%']) and kind ~* 'CHECK'", "true"),
    ("current_user || current_database() || current_schema", "testskeinpublic"),
])
def test_what_was_an_error_works_on_the_workers_in_the_default_dialect(cluster, sql, expected):
    assert cluster.rows(f"select ({sql})::varchar from t where a = 2") == [(expected,)]


@pytest.mark.parametrize("sql", [
    "select 7 / 2, a / 0, kind ~ 'check', kind similar to '%e%', 'a_' like 'a\\_', count(*) over () from t",
    "select 0.000412::numeric, 0.1::float, kind::varchar(2), generate_series(1, a), format('{}', a) from t",
    "select nullif(a, 1) from t order by 1 desc",
    "select g from generate_series(1, 2) g",
    "select doc::json -> 'p', doc::json || 'x', list_transform([a], x -> x + 1), [a][-1], substr(kind, -2) from t",
    "select user, current_user from accounts",
])
def test_the_default_dialect_keeps_duckdbs_answers_beside_a_rewritten_call(cluster, sql):
    cluster.check(sql)
    result = cluster.session.execute(f"with unused as (select to_char(1, '9'), pg_catalog.version()) {sql}")
    cluster.session.verify(sql, cluster.oracle.query(sql), result)


@pytest.mark.parametrize("sql", [
    "select * exclude (doc) replace (a + 1 as a) rename (kind as k), max(columns('^a$')) over () as m from t",
    "select * from t pivot (sum(a) as s for kind in ('view' as v, 'checkout') group by worker)",
    "select * from (unpivot (select a, kind, worker from t) on kind, worker into name n value v)",
    "select a, {'x y': a}.\"x y\", [1, 2, 3][:-:2], map {a: 1}[a], try(kind::int), 1e3, 12345678901234567890.5 from t",
    "select null::struct(a int, \"b c\" map(int, text))[] is null, 'a'::enum('a')::text, 'A' collate nocase = 'a'",
    "select x.a, y.a as b from t x asof left join t y on x.a > y.a semi join t z on z.a = x.a + 1",
    "select kind, list(a order by a desc) as l, 3! as f from t group by 1 qualify rank() over (order by kind) < 3",
    "select a from t union all by name select kind from t order by all limit 50%",
    "select count(*) from (from t tablesample reservoir(2 rows) repeatable (1)) using sample 100%",
    "select column_name, min from (summarize select a from t)",
])
def test_duckdbs_own_syntax_survives_rewriting(cluster, sql):
    result = cluster.session.execute(f"with unused as (select initcap('a')) select * from ({sql})")
    plain = f"select * from ({sql})"
    cluster.session.verify(plain, cluster.oracle.query(plain), result)


def test_a_catalog_function_does_not_change_the_rest_of_the_query(cluster):
    assert cluster.rows("select 'abc' ~ 'b', pg_catalog.format_type(23, -1)") == [(False, "integer")]
    assert cluster.rows("select relname from pg_class where relname ~ 'ccou'") == [("accounts",)]


def test_a_connection_chooses_its_dialect_and_a_rollback_restores_it(cluster):
    with cluster.connect(options="-c skein.dialect=postgres") as connection:
        assert texts(connection, "select max(a) / 2 from t") == [("2",)]
        with connection.transaction(force_rollback=True):
            connection.execute("set skein.dialect = duckdb")
            assert texts(connection, "select max(a) / 2 from t") == [("2.5",)]
        assert texts(connection, "select a / %s, %s / 2 from t where a = 5", [2, 7]) == [("2", "3")]
        with pytest.raises(psycopg.errors.InvalidParameterValue, match="skein.dialect"):
            connection.execute("set skein.dialect = oracle")


def test_an_error_in_a_rewritten_query_has_its_sqlstate_and_its_place(cluster):
    with cluster.connect(options="-c skein.dialect=postgres") as connection:
        with pytest.raises(psycopg.errors.DivisionByZero):
            connection.execute("select 1 / a from t")
        sql = "select doc::jsonb #>> '{p}', a / 2, missing from t"
        for _ in range(2):
            with pytest.raises(psycopg.Error) as failure:
                connection.execute(sql)
            assert int(failure.value.diag.statement_position) == sql.index("missing") + 1
        with pytest.raises(psycopg.errors.ProgramLimitExceeded):
            connection.execute(f"select {'width_bucket(' * 12}a{', 0, 9, 3)' * 12} from t")


def test_a_view_keeps_its_dialect(cluster):
    query = "select a, a / 2 as half, kind ~ 'check' as found from t"
    cluster.rows(f"create view theirs as {query}", **POSTGRES)
    cluster.rows(f"create view ours as {query}")
    for dialect in "duckdb", "postgres":
        for fallback in "", "positional join (values (1)) v(x)":
            sql = f"select p.half, p.found, d.half, d.found from theirs p join ours d using (a) {fallback} where a = 5"
            assert cluster.rows(sql, dialect=dialect, fallback="allow") == [(2, True, 2.5, False)]


def test_a_view_gets_its_readers_session(cluster):
    cluster.rows("create view whose(name, n) as select current_user, count(*) from t")
    cluster.rows("create view nested as select name from whose")
    with cluster.connect(user="bea") as connection:
        assert texts(connection, "select * from whose, nested") == [("bea", "6", "bea")]


def test_system_tables_join_data_on_the_workers(cluster):
    sql = "select w.name, w.state, count(*) from t join skein.workers w on w.name = t.worker group by all order by 1"
    assert cluster.rows(sql) == [("w0", "up", 2), ("w1", "up", 2)]
    assert cluster.rows("select count(*), pg_total_relation_size('t') > 0 from t") == [(6, True)]
    assert cluster.rows("""select attname from pg_attribute join t on a = attnum
                           where attrelid = 't'::regclass and a = 2""") == [("kind",)]
    cluster.rows("create table names as select relname from pg_class where relname = 'accounts'")
    assert cluster.rows("from names") == [("accounts",)]


def test_prepare_and_execute(cluster):
    with cluster.connect() as connection:
        connection.execute("prepare p(int, numeric(3, 1)) as select a + $2, '$1' from t where a = $1")
        assert texts(connection, "execute p('1', 1 + 0.25)") == [("2.3", "$1")]
        assert "scan=t" in str(texts(connection, "explain execute p(1, 2)"))
        connection.execute("create table executed as execute p(2, 0)")
        connection.execute("prepare more as insert into executed values ($1, $2)")
        connection.execute("execute more(9, ['a,b', 'c'][1])")
        assert texts(connection, "from executed order by 1") == [("2.0", "$1"), ("9.0", "a,b")]
        for sql, state in [("prepare p as select 1", "42P05"), ("execute p(1)", "42601"), ("execute q", "26000"),
                           ("prepare q as select $1 from missing", "42P01"), ("prepare q as execute p", "42601")]:
            with pytest.raises(psycopg.Error) as failure:
                connection.execute(sql)
            assert failure.value.sqlstate == state
        connection.execute("deallocate p; prepare p as select 1")


def test_set_config_sets_or_fails(cluster):
    with cluster.connect() as connection:
        sql = "select pg_catalog.set_config('skein.dialect', %s, false), set_config('TimeZone', 'Asia/Tokyo', false)"
        assert texts(connection, sql, ["postgres"]) == [("postgres", "Asia/Tokyo")]
        assert texts(connection, "select 7 / 2, current_setting('TimeZone')") == [("3", "Asia/Tokyo")]
        for sql in "select set_config('TimeZone', kind, false) from t", "select set_config('no.such', 'x', false)":
            with pytest.raises(psycopg.Error):
                connection.execute(sql)


@pytest.mark.full
@pytest.mark.parametrize("name", ["", ", application_name 'reports'"])
def test_postgres_fdw_gets_the_postgres_dialect_by_itself(cluster, name):
    with Postgres() as server:
        server.execute(f"""
            create extension postgres_fdw;
            create server skein foreign data wrapper postgres_fdw
                options (host '127.0.0.1', port '{cluster.port}'{name});
            create user mapping for postgres server skein options (user 'test');
            create foreign table t (a int, kind text, day date) server skein""")
        assert server.execute("select count(*) from t where kind ~ '^check'") == [(2,)]
        assert server.execute("select sum(a / 2), avg(a)::float8 from t where a = any('{1,2,5}')") == [(3, 8 / 3)]
        assert server.execute("select a from t order by nullif(a, 3) desc limit 1") == [(3,)]


def test_a_macro_is_in_the_duckdb_dialect_and_no_type_is_guessed(cluster):
    cluster.rows("create macro half(x) as x / 2", **POSTGRES)
    cluster.rows("create macro stamp(x) as to_char(x::date, 'YYYY')")
    cluster.rows("create macro btrim(x) as 'mine'")
    assert cluster.rows("select half(a), stamp(day), btrim(kind) from t where a = 5") == [(2.5, "2024", "mine")]
    with pytest.raises(psycopg.errors.IndeterminateDatatype):
        cluster.rows("create macro wrapped(x) as json_build_array(x)")
    sql = "select list_transform([a], lambda kind: json_build_array(kind))[1]::text from t where a = 5"
    assert cluster.rows(sql) == [("[5]",)]


def test_the_cluster_a_user_and_a_connection_choose_in_turn(tmp_path):
    def half(cluster, **options):
        with cluster.connect(**options) as connection:
            return connection.execute("select 7 / 2").fetchone()[0]

    with Cluster([], coordinator_flags=["--dialect", "postgres", "--state", tmp_path]) as cluster:
        cluster.rows("create user ada; create user bea")
        cluster.rows("alter user ada set skein.dialect = duckdb")
        cluster.rows("alter role bea set skein.dialect to 'postgres'")
        assert [half(cluster, user=user) for user in ("test", "ada")] == [3, 3.5]
        assert half(cluster, user="ada", options="-c skein.dialect=postgres") == 3
        assert half(cluster, user="ada", application_name="postgres_fdw") == 3
    with Cluster([], coordinator_flags=["--state", tmp_path]) as cluster:
        assert [half(cluster, user=user) for user in ("test", "bea")] == [3.5, 3]
        cluster.rows("alter user bea reset skein.dialect")
        assert half(cluster, user="bea") == 3.5
