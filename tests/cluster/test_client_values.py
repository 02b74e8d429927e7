"""Values on the wire, compared with what a real PostgreSQL makes of the same messages."""
import json
import subprocess

import psycopg
import pytest

from harness import BINARY, Cluster, Dataset
from harness.postgres import Postgres
from harness.wire import Wire, query

GOODS = """select i::int as id, i::int2 as small, i::int8 * 3000000000 as big, (i * 1.25)::numeric(10,2) as price,
           i / 4::float8 as ratio, 'n' || i as name, i = 2 as flag, date '2024-01-01' + i::int as day,
           timestamp '2024-01-01 12:00:00' + i * interval '1 day' as seen, i * interval '1 hour' as span,
           timestamptz '2024-01-01 12:00:00+00' + i * interval '24 hours' as instant, 'hi'::bytea as tag,
           array[i::int, null] as numbers from generate_series(1, 3) g(i)"""


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    data = Dataset.create(tmp_path_factory.mktemp("values"), workers=2)
    data.add("goods", GOODS)
    with Cluster(data) as running:
        yield running


@pytest.fixture(scope="module")
def server():
    with Postgres() as postgres:
        postgres.execute(f"alter database postgres set timezone = 'UTC'; create table goods as {GOODS}")
        yield postgres


@pytest.fixture
def both(cluster, server):
    with cluster.connect() as ours, server.connect() as theirs:
        yield ours, theirs


def texts(connection, sql):
    result = connection.execute(sql).pgresult
    return [[result.get_value(row, column) for column in range(result.nfields)] for row in range(result.ntuples)]


@pytest.mark.parametrize("zone", [
    "'UTC+3'", "'utc-3'", "'GMT-08:00'", "'GMT-05:30'", "'<+03>-03'", "'+02:00'", "-8", "'5.5'", "0", "'EST5'",
    "'UTC+10'", "interval '-08:00' hour to minute", "'Etc/GMT+3'", "'EST5EDT'",
])
def test_an_offset_has_postgresqls_sign(both, zone):
    answers = []
    for connection in both:
        connection.execute(f"set time zone {zone}")
        answers.append((texts(connection, "select instant, instant::timestamp from goods order by id"),
                        connection.info.parameter_status("TimeZone").upper()))
    assert answers[0] == answers[1]


@pytest.mark.parametrize("zone", ["UTC+03:15", "UTC+0300", "UTC+20", "UTC+3x"])
def test_an_offset_that_the_engine_lacks_is_refused(both, zone):
    with pytest.raises(psycopg.errors.InvalidParameterValue):
        both[0].execute(f"set time zone '{zone}'")


MOMENTS = [
    "2024-01-03", "2024-01-03 +02", "2024-01-03 10:00+02", "2024-01-03T10:00:00.250Z", "2024-01-03 10:00:00 -05:30",
    "2024-01-03 10:00:00+0530", "2024-7-3 1:02:03 PST", "2024-01-03 10:00:00 UTC+3", "2024-01-03 10:00 Europe/Paris",
    "20240103", "240103", "20240103T101112", "20240103 1011", "January 8, 1999", "1999-Jan-08", "Jan-08-1999",
    "08-Jan-99", "8 Jan 1999 4:05 PM", "Fri Jan 8 12:05:06 1999 EDT", "1/8/1999", "01/02/03", "2024/02/29 12:00 am",
    "0044-03-15 12:00:00+00 BC", "12024-01-03", "2024-01-03 24:00:00", "epoch", "infinity", "-infinity",
    " 2024-01-03 ", "2024-02-30", "soon", "",
]
TIMES = ["04:05", "04:05:06.789", "040506", "4:05 PM", "12:00 AM", "04:05:06-8", "04:05+0530", "04:05:06 PST", "25:00"]
SPELLINGS = {
    "bool": ["on", "OFF", "of", "t", "tru", " yes ", "n", "1", "0", "o", "2", "truest", ""],
    "bytea": ["\\x4142", "\\x41 42", "\\x", "a\\\\b\\001", "é", "\\x4", "\\9"],
    "date": MOMENTS, "timestamp": MOMENTS, "timestamptz": [*MOMENTS, "2024-01-03 10:00 nowhere"],
    "time": TIMES, "timetz": TIMES,
    "interval": [
        "1 year 2 mons -3 days +04:05:06.5", "@ 1 day 2 hours ago", "1-2", "-1-2 +3 -4:05:06", "3 4:05:06", "5", "1:30",
        "1:30.5", "-00:00:01", "100:00:00", "1.5 months", "1.55 years", "0.1 mon", "1.5 weeks", "2.25 d", "1d2h",
        "3 days 14706.500000 seconds", "1 century 1 decade", "7 ms 3 us", "P1Y2M3DT4H5M6.5S", "P-1W", "PT36H",
        "P0001-02-03T04:05:06", "9223372036854775807 us", "P", "1 fortnight", "3000000000 days", "",
    ],
}


def outcome(result):
    return result.get_value(0, 0) if result.ntuples else "an error"


@pytest.mark.sanitize
@pytest.mark.parametrize("type_name", SPELLINGS)
def test_parameters_take_postgresqls_spellings(both, type_name):
    oid = psycopg.postgres.types[type_name].oid
    ours, theirs = ({text: outcome(connection.pgconn.exec_params(b"select $1", [text.encode()], [oid]))
                     for text in SPELLINGS[type_name]} for connection in both)
    assert ours == theirs


@pytest.mark.full
@pytest.mark.parametrize("type_name", SPELLINGS)
def test_constants_take_postgresqls_spellings(cluster, server, type_name):
    with cluster.connect(options="-c skein.dialect=postgres") as strict, server.connect() as real:
        ours, theirs = ({text: outcome(connection.pgconn.exec_(f"select '{text}'::{type_name}".encode()))
                         for text in SPELLINGS[type_name]} for connection in (strict, real))
    assert ours == theirs


@pytest.mark.parametrize("condition", [
    "tag = '\\x6869'", "tag = '\\x6869'::bytea", "flag = 'on'", "flag in ('off')", "seen >= '2024-01-03 +02'",
    "day between 'Jan 3, 2024' and '20240104'", "span > 'PT1H'", "span = interval '0 2:00:00'", "day < 'today'",
    "instant = '2024-01-03 09:00:00 UTC+3'", "instant at time zone 'UTC+3' = '2024-01-03 09:00'", "name <> 'on'",
])
def test_constants_beside_a_column_in_the_default_dialect(both, condition):
    ours, theirs = (texts(connection, f"select id from goods where {condition} order by id") for connection in both)
    assert ours == theirs and theirs


def test_duckdbs_spellings_keep_their_meaning(cluster):
    cluster.check(r"select '\x41\x42'::blob, '\x41'::blob, '01/02/03'::date, '1.5 months'::interval, 'a\x41'::blob")
    cluster.check("select seen + interval '1 day', interval 2 hour, 'yes'::bool from goods")


# A statement, and a value for each of its parameters.
PLACES = [
    ("select id from goods where id > $1 - 7", ["9"]), ("select id from goods where price * $1 > 5", ["1.5"]),
    ("select id from goods where id = any($1)", ['{"1","2"}']), ("select id from goods where name = any($1)", ["{n1}"]),
    ("select id from goods where small <> all($1)", ["{1}"]), ("select id from goods where $1 = any(numbers)", ["2"]),
    ("select id from goods where seen >= $1", ["2024-01-03 +02"]), ("select id + $1, big + $2 from goods", ["1", "2"]),
    ("select id from goods where day between $1 and $2 and small in ($3, $4)", ["2024-01-01", "2024-01-03", "1", "2"]),
    ("select seen + $1, span * $2, instant - $3 from goods", ["1 day", "1.5", "2024-01-01"]),
    ("select coalesce($1, ratio), case when $2 then $3 else day end from goods", ["0.5", "on", "2020-01-01"]),
    ("select name || $1, $2, upper($3), greatest(price, $4) from goods", ["x", "12", "y", "2.00"]),
    ("select id from goods where $1 and tag = $2 and name like $3 order by 1 limit $4", ["t", "\\x6869", "n%", "2"]),
    ("select id from goods where id = $1 or big = $1 + 1", ["1"]),
    ("select id from goods where numbers @> $1", ["{2}"]),
    ("select id from goods where $1 in (select small from goods)", ["2"]),
    ("select * from (values (1, $1), ($2, $3)) v", ["a", "2", "b"]), ("select * from generate_series(1, $1)", ["2"]),
    ("select small from goods union all select $1", ["9"]),
    ("with g as (select price as p from goods) select p from g where p > $1 and $2::date < now()", ["2", "epoch"]),
    ("select $1::int2, $2::text[], $3::timestamptz, $4::float8", ["1", "{a}", "2024-01-01", "1"]),
    ("select relname from pg_class where oid = $1::regclass and relnamespace = $2 and relkind = $3",
     ["goods", "2200", "r"]),
]


@pytest.mark.sanitize
@pytest.mark.parametrize("dialect", ["duckdb", "postgres"])
def test_open_parameters_get_postgresqls_types(both, dialect):
    def answer(link, sql, values):
        link.prepare(b"", sql.encode())
        result = link.exec_prepared(b"", [value.encode() for value in values])
        described = link.describe_prepared(b"")
        return (result.error_message, [described.param_type(i) for i in range(described.nparams)],
                sorted([result.get_value(row, i) for i in range(result.nfields)] for row in range(result.ntuples)))

    both[0].execute(f"set skein.dialect = {dialect}")
    ours, theirs = ({sql: answer(connection.pgconn, sql, values) for sql, values in PLACES} for connection in both)
    assert ours == theirs


def test_an_argument_that_must_be_constant(both):
    sql = "select percentile_cont(%s) within group (order by ratio) from goods"
    assert both[0].execute(sql, ["0.25"]).fetchall() == both[1].execute(sql, ["0.25"]).fetchall()


def test_binary_bytes_are_read_as_the_inferred_type(both):
    link = both[0].pgconn
    assert outcome(link.exec_params(b"select small - small + $1 from goods", [b"12"], [0], [1])) == b"12594"
    assert link.exec_params(b"select id + $1 from goods", [b"12"], [0], [1]).error_field(ord("C")) == b"22P03"
    assert link.exec_params(b"select $1 from absent", [b"12"], [0], [1]).error_field(ord("C")) == b"42P01"


@pytest.mark.sanitize
@pytest.mark.parametrize("sql, values", [
    ("select name || $1 from goods order by id", [None, b"x"]),
    ("select date_part($1, seen) from goods order by id", [b"year", b"epoch", None]),
    ("select price * $1, $1 from goods order by id", [b"2", b"0.125", None]),
    ("select id + $1, list_value(id, $1) from goods order by id desc", [None, b"1"]),
])
def test_described_types_hold_for_every_value(both, sql, values):
    link = both[0].pgconn
    link.prepare(b"", sql.encode())
    described = link.describe_prepared(b"")
    for value in values:
        result = link.exec_prepared(b"", [value], result_format=1)
        assert (result.error_message, result.ntuples) == (b"", 3)
        assert [result.ftype(i) for i in range(result.nfields)] == [described.ftype(i) for i in range(result.nfields)]


def test_parameters_of_a_write_take_their_columns_types(both):
    for connection in both:
        connection.execute("create table typed (a int2, b numeric(6,2), c timestamptz, d bytea, e int4[])")
    for sql in [b"insert into typed values ($1, $2, $3, $4, $5)", b"update typed set b = $1, a = a + $2 where c < $3",
                b"insert into typed (c, a) values ($1, $2), ($3, 1)"]:
        for connection in both:
            connection.pgconn.prepare(b"", sql)
        ours, theirs = (connection.pgconn.describe_prepared(b"") for connection in both)
        assert [*map(ours.param_type, range(ours.nparams))] == [*map(theirs.param_type, range(theirs.nparams))]


@pytest.mark.sanitize
@pytest.mark.parametrize("sql", ["(select * from goods order by id) to stdout (format binary)",
                                 "(select id from goods where id > 9) to stdout with binary"])
def test_binary_copy_sends_postgresqls_messages(cluster, server, sql):
    with Wire(cluster.port) as ours, Wire(server.port, user="postgres") as theirs:
        assert ours.ask(query(f"copy {sql}")) == theirs.ask(query(f"copy {sql}"))


def test_a_zero_character_is_sent_whole_or_refused(cluster):
    sql = "select name || chr(0) || 'end' as cut from goods where id = 1"
    assert cluster.value(sql) == "n1\0end"
    refused = cluster.psql("-c", sql)
    assert refused.returncode == 1 and '"cut" holds a zero character' in refused.stderr


@pytest.mark.full
def test_the_command_line_prints_past_a_zero_character(tmp_path):
    def printed(form):
        command = [BINARY, "local", tmp_path, "--workers", "1", "--format", form, "-c", "select 'a' || chr(0) || 'b' s"]
        return subprocess.run(command, capture_output=True, text=True, check=True, timeout=120).stdout

    assert json.loads(printed("json")) == [{"s": "a\0b"}]
    assert printed("csv") == 's\n"a\0b"\n'
    assert "a\\x00b" in printed("table")
