"""Real psql, psycopg 3, PgJDBC and SQLAlchemy, over every common type."""
import datetime as dt
import subprocess
import uuid
from decimal import Decimal
from pathlib import Path

import pytest
import sqlalchemy
from psycopg.types.json import Json, Jsonb

from harness import Cluster, Dataset

UTC = dt.timezone.utc
IDENTIFIER = "f47ac10b-58cc-4372-a567-0e02b2c3d479"

# Column: its SQL, its value in Python, and its type in PostgreSQL's words.
COLUMNS = {
    "flag": ("true", True, "boolean"),
    "small": ("(-32768)::smallint", -32768, "smallint"),
    "whole": ("2147483647", 2147483647, "integer"),
    "big": ("-9007199254740993", -9007199254740993, "bigint"),
    "money": ("(-12345.0670)::decimal(12,4)", Decimal("-12345.0670"), "numeric(12,4)"),
    "single": ("1.5::float", 1.5, "real"),
    "wide": ("0.1::double + 0.2", 0.1 + 0.2, "double precision"),
    "words": ("'it''s \\ \"ünï\"'", "it's \\ \"ünï\"", "text"),
    "bytes": ("'\\x00\\xFF\\x27'::blob", b"\0\xff'", "bytea"),
    "day": ("date '1999-12-31'", dt.date(1999, 12, 31), "date"),
    "clock": ("time '23:59:58.25'", dt.time(23, 59, 58, 250000), "time without time zone"),
    "moment": ("timestamp '1969-07-20 20:17:40.000001'", dt.datetime(1969, 7, 20, 20, 17, 40, 1),
               "timestamp without time zone"),
    "instant": ("timestamptz '2024-02-29 12:00:00+02'", dt.datetime(2024, 2, 29, 10, tzinfo=UTC),
                "timestamp with time zone"),
    "span": ("interval '3 days 04:05:06.5'", dt.timedelta(days=3, seconds=14706.5), "interval"),
    "key": (f"uuid '{IDENTIFIER}'", uuid.UUID(IDENTIFIER), "uuid"),
    "numbers": ("[1, null, 3]", [1, None, 3], "integer[]"),
    "labels": ("['a,b', 'NULL', '', 'q\"\\', null]", ["a,b", "NULL", "", 'q"\\', None], "text[]"),
}
ROW = tuple(value for _, value, _ in COLUMNS.values())


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    data = Dataset.create(tmp_path_factory.mktemp("drivers"), workers=2)
    columns = ", ".join(f"case when i = 1 then {sql} end as {name}" for name, (sql, _, _) in COLUMNS.items())
    data.add("every", f"select i::int as id, {columns} from range(1, 101) r(i)")
    with Cluster(data) as running:
        running.rows('create view "Few" as select id, money from every where id < 3')
        yield running


@pytest.mark.sanitize
@pytest.mark.parametrize("binary", [False, True])
def test_psycopg_reads_every_type(cluster, binary):
    with cluster.connect(autocommit=False) as connection:
        for _ in range(7):  # it prepares after five
            cursor = connection.execute("select * from every where id <= %s order by id", [2], binary=binary)
            assert cursor.fetchall() == [(1, *ROW), (2, *[None] * len(ROW))]
        connection.rollback()


@pytest.mark.parametrize("placeholder", ["%s", "%t", "%b"])
def test_psycopg_sends_every_type(cluster, placeholder):
    scalars = [name for name, (_, value, _) in COLUMNS.items() if not isinstance(value, list)]
    condition = " and ".join(f"{name} = {placeholder}" for name in scalars)
    edges = [
        Decimal("0"), Decimal("0.00001"), Decimal("1E+20"), Decimal("-100000000.00000001"), 10 ** 30, 10 ** 50,
        float("inf"), 5e-324, "", "'); drop table every; --", "$1 \\'", b"", dt.date(1, 1, 1), None,
        dt.timedelta(days=-1, microseconds=1), dt.time(1, 2, tzinfo=dt.timezone(dt.timedelta(hours=-3.5))),
        [dt.date(2020, 1, 2), None], [Decimal("1.5"), Decimal("22.25")], [b"\\\0"], [1, None, 3],
    ]
    with cluster.connect() as connection:
        values = [COLUMNS[name][1] for name in scalars]
        assert connection.execute(f"select id from every where {condition}", values).fetchall() == [(1,)]
        for binary in (False, True):
            echo = "select " + ", ".join([placeholder] * len(edges))
            assert connection.execute(echo, edges, binary=binary).fetchone() == tuple(edges)
        sql = f"select id from every where words = any({placeholder}) and id = any({placeholder})"
        assert connection.execute(sql, [["x,y", COLUMNS["words"][1]], [1, 2]]).fetchall() == [(1,)]
        documents = [Json({"a": [1]}), Jsonb({"b": "'"})]
        assert connection.execute(f"select {placeholder}, {placeholder}", documents).fetchone() == (
            {"a": [1]}, {"b": "'"})


def test_types_that_need_the_engines_help(cluster):
    sql = """select {'a': id}, map {id: 'x'}, [[id]], 'b'::enum('a', 'b'), [id, 2]::int[2], '101'::bit,
             id::bignum, id::hugeint * -170141183460469231731687303715884105727, 255::utinyint,
             18446744073709551615::ubigint, timestamptz '0044-03-15 (BC) 12:00:00+00', [instant],
             'infinity'::date, moment::timestamp_ns, -span - interval '14 months', '{"a":1}'::json
             from every where id = 1"""
    cluster.check(sql, fallback="allow")


def test_psycopg_pipelines(cluster):
    with cluster.connect() as connection, connection.cursor() as cursor:
        cursor.executemany("select count(*) from every where id <= %s", [[n] for n in range(12)], returning=True)
        for n in range(12):
            assert cursor.fetchone() == (n,)
            cursor.nextset()


def psql_rows(cluster, command):
    result = cluster.psql("-At", "-c", command)
    assert result.returncode == 0, result.stderr
    return [line.split("|") for line in result.stdout.splitlines()]


def test_psql_describes(cluster):
    assert psql_rows(cluster, r"\dt") == [["public", "every", "table", "test"]]
    assert psql_rows(cluster, r"\dv") == [["public", "Few", "view", "test"]]
    assert [row[1] for row in psql_rows(cluster, r"\d+")] == ["Few", "every"]
    assert [row[1] for row in psql_rows(cluster, r"\dt public.ev*")] == ["every"]
    assert psql_rows(cluster, r"\l")[0][:3] == ["skein", "test", "UTF8"]
    assert psql_rows(cluster, r"\dn") == [["public", "test"]]
    expected = [["id", "integer"], *([name, kind] for name, (_, _, kind) in COLUMNS.items())]
    for command in (r"\d every", r"\d+ every"):
        assert [row[:2] for row in psql_rows(cluster, command)] == expected
    assert [row[:2] for row in psql_rows(cluster, r'\d "Few"')] == [["id", "integer"], ["money", "numeric(12,4)"]]
    assert "from every where id < 3" in cluster.psql("-c", r'\d+ "Few"').stdout
    assert "Did not find" in cluster.psql("-c", r"\d absent").stderr
    for command in (r"\di", r"\df", r"\du", r"\l+"):
        psql_rows(cluster, command)


def test_oids_do_not_depend_on_other_tables(cluster):
    sql = "select oid from pg_class where relname = 'every'"
    before = cluster.value(sql)
    cluster.rows("create table an_earlier_name as select 1 as a")
    assert cluster.value(sql) == before == cluster.value("select 'public.every'::regclass::oid")
    cluster.rows("drop table an_earlier_name")


def test_information_schema(cluster):
    assert cluster.rows("select table_name, table_type from information_schema.tables order by 1") == [
        ("Few", "VIEW"), ("every", "BASE TABLE")]
    sql = """select column_name, data_type, numeric_precision, numeric_scale from information_schema.columns
             where table_schema = current_schema() and table_name = 'Few' order by ordinal_position"""
    assert cluster.rows(sql) == [("id", "integer", None, None), ("money", "numeric", 12, 4)]


def test_sqlalchemy_reflects_and_queries(cluster):
    engine = sqlalchemy.create_engine(f"postgresql+psycopg2://test@127.0.0.1:{cluster.port}/skein")
    inspector = sqlalchemy.inspect(engine)
    assert (inspector.get_table_names(), inspector.get_view_names()) == (["every"], ["Few"])
    assert inspector.has_table("every") and not inspector.has_table("absent")
    assert "public" in inspector.get_schema_names()
    metadata = sqlalchemy.MetaData(schema="public")
    metadata.reflect(engine, views=True)
    every = metadata.tables["public.every"]
    assert [str(every.c[name].type) for name in ("id", "money", "day")] == ["INTEGER", "NUMERIC(12, 4)", "DATE"]
    with engine.begin() as connection:
        [row] = connection.execute(every.select().where(every.c.day < dt.date(2000, 1, 1)).limit(5))
        assert tuple(row) == (1, *(str(value) if isinstance(value, uuid.UUID) else value for value in ROW))
    engine.dispose()


def test_jdbc(cluster):
    program = Path(__file__).with_name("JdbcCheck.java")
    command = ["java", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-Duser.timezone=Europe/Paris",
               "-cp", "/usr/share/java/postgresql.jar", program, str(cluster.port)]
    result = subprocess.run(command, capture_output=True, text=True, timeout=300)
    assert result.returncode == 0, result.stderr
