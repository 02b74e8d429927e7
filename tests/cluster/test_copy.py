"""COPY FROM STDIN, held to PostgreSQL's reading of the same bytes; and COPY to a folder."""
import datetime
import decimal

import psycopg
import pytest

from harness.postgres import Postgres
from writing import ROWS, failure, start

COLUMNS = "(n int, s text, d date, x decimal(9,2), y bytea, l text[], f boolean default true)"


@pytest.fixture(scope="module")
def exports(tmp_path_factory):
    return tmp_path_factory.mktemp("exports")


@pytest.fixture(scope="module")
def cluster(tmp_path_factory, exports):
    with start(tmp_path_factory.mktemp("copy"), flags=["--export-to", exports]) as running:
        yield running


def load(connection, statement, data, piece=1 << 16):
    with connection.cursor() as cursor:
        with cursor.copy(statement) as copy:
            for start_at in range(0, len(data), piece):
                copy.write(data[start_at:start_at + piece])
        return cursor.rowcount


def loaded(connection, options, data):
    connection.execute(f"drop table if exists t; create table t {COLUMNS}")
    count = load(connection, f"copy t {options}", data, piece=3)
    return count, connection.execute("select * from t order by n").fetchall()


SAMPLES = [
    ("from stdin", b'1\ta\\tb\\\\\\n\\101\\x42\t2024-01-31\t1.5\t\\\\x00ff\t{a,"b,\\\\"c",NULL,"NULL", d\'e }\tt\n'
                   b"2\t\t\\N\t\\N\ta\\\\001\t{}\tf"),
    ("(s, n) from stdin", b"caf\xc3\xa9\t1\r\n\\\\N\t2\r\n\\.\r\n"),
    ("(n, s) from stdin (format csv, header)", b'n,"s\n"\n1,"a,""b""\nc"\n2,\n3,""\n4,a"b,"c\n5,"\\."\n'),
    ("(n, s) from stdin with csv delimiter ';' null 'NA' quote '''' escape '\\'", b"1;'it\\'s;\\\\'\n2;NA\n3;'NA'\n"),
    ("(n, s, d) from stdin (format csv, force_null (d), force_not_null (s))", b'1,,""\n'),
    ("from stdin", b""),
]


@pytest.mark.full
def test_text_and_csv_are_read_as_postgresql_reads_them(cluster):
    with Postgres() as server, server.connect() as theirs, cluster.connect() as ours:
        for options, data in SAMPLES:
            assert loaded(ours, options, data) == loaded(theirs, options, data), options


@pytest.mark.sanitize
@pytest.mark.parametrize("form", ["text", "binary"])
def test_psycopg_writes_rows(cluster, form):
    rows = [(1, "a\tb\\\n", datetime.date(2024, 1, 31), decimal.Decimal("1.50"), b"\0\xff'", ["it's", None, '"'],
             False),
            (2, "", None, None, b"", [], None)]
    with cluster.connect() as connection, connection.cursor() as cursor:
        cursor.execute(f"create or replace table t {COLUMNS}")
        with cursor.copy(f"copy t from stdin (format {form})") as copy:
            copy.set_types(["int4", "text", "date", "numeric", "bytea", "text[]", "bool"])
            for row in rows:
                copy.write_row(row)
        assert cursor.execute("from t order by n").fetchall() == rows


@pytest.mark.parametrize("form", ["text", "csv", "binary"])
def test_what_copy_writes_it_reads_back(cluster, form):
    cluster.rows("create or replace table odd as select {'s': 'it''s, \"x\"', 'l': [1, null]} as s, "
                 "map {1: 'a=b'} as m, "
                 "[[1], []] as ll, ['\\x00\\xFF'::blob] as lb, [1, 2]::int[2] as pair, 1::hugeint << 100 as h, "
                 "interval '-1 month 2 days 3 microseconds' as i, timestamptz '2024-01-01 00:00Z' as z, "
                 "'inf'::double as f, "
                 "'b'::enum('a', 'b') as e, '{\"a\": 1}'::json as j, date '0044-03-15 (BC)' as bc; "
                 "create or replace table again (like odd)")
    with cluster.connect() as connection:
        with connection.cursor().copy(f"copy odd to stdout (format {form})") as copy:
            data = b"".join(copy)
        load(connection, f"copy again from stdin (format {form})", data)
    assert cluster.rows("select columns(*)::varchar from again") == cluster.rows("select columns(*)::varchar from odd")


@pytest.mark.parametrize("data, sqlstate, words", [
    (b'1,"a\nb",{}\nx,c,{}\n', "22P02", 'line 3, column n: invalid input for type INTEGER: "x"'),
    (b'1,a,{}\n2,b,"[1,x]"\n', "22P02", "line 2, column l"),
    (b"1,a,{}\n2,b\n", "22P04", "line 2, column l: missing data"),
    (b"1,a,{},extra\n", "22P04", "line 1"),
    (b'1,a,{}\n2,"b\n\n', "22P04", "line 2: unterminated"),
    (b",a,{}\n", "23502", "line 1, column n"),
    (b"1,caf\xe9,{}\n", "22021", "line 1, column s"),
    ("1,a,{}\n".encode("utf-16"), "22021", "line 1"),
])
def test_a_bad_row_is_named_and_nothing_is_loaded(cluster, data, sqlstate, words):
    with cluster.connect() as connection:
        connection.execute("create or replace table t (n int not null, s text, l int[])")
        with pytest.raises(psycopg.Error) as caught:
            load(connection, "copy t from stdin csv", data)
        assert caught.value.sqlstate == sqlstate and words in str(caught.value)
        assert connection.execute("select count(*) from t").fetchall() == [(0,)]


@pytest.mark.full
def test_a_load_of_many_batches_is_spread_and_is_all_or_nothing(cluster):
    rows = 60000
    data = b"".join(b"%d,%s\n" % (n, b"x" * 1000) for n in range(rows))
    with cluster.connect() as connection:
        connection.execute("set skein.write_copies = 1; create or replace table t (n int, s text)")
        with pytest.raises(psycopg.DataError, match=f"line {rows + 1},"):
            load(connection, "copy t from stdin csv", data + b"last,x\n")
        stopped = KeyError, psycopg.errors.QueryCanceled
        with pytest.raises(stopped), connection.cursor().copy("copy t from stdin csv") as copy:
            copy.write(data[:30 << 20])
            raise KeyError
        assert load(connection, "copy t from stdin csv", data) == rows
    assert cluster.rows("select count(*), count(distinct n) from t") == [(rows, rows)]
    assert cluster.value("select count(distinct workers) from skein.written_files where table_name = 't'") == 2


def test_psql_loads_a_file_with_a_byte_order_mark(cluster, tmp_path):
    (tmp_path / "t.csv").write_bytes(b"\xef\xbb\xbf1,a\r\n2,b")
    cluster.rows("create or replace table t (n int, s text)")
    assert cluster.psql("-c", f"\\copy t from '{tmp_path}/t.csv' csv").stdout == "COPY 2\n"
    assert cluster.rows("from t order by n") == [(1, "a"), (2, "b")]


@pytest.mark.sanitize
def test_an_export_has_ordinary_types_and_partition_folders(cluster, exports):
    select = "select a, a::hugeint as h, b || '/=' as b from numbers"
    statement = f"copy ({select}) to '{exports}/out' (format parquet, partition_by (b), compression zstd)"
    assert cluster.session.execute(statement).command_tuples == ROWS
    exported = f"select a, h, b from '{exports}/out/*/*.parquet'"
    assert cluster.oracle.query(f"select distinct typeof(h) from ({exported})").rows == [("DECIMAL(38,0)",)]
    assert cluster.oracle.value(f"select count(*) from ({exported} intersect all {select})") == ROWS
    assert cluster.oracle.value(f"select count(*) from ({exported})") == ROWS
    assert "not empty" in str(failure(cluster.session, statement))


def test_an_export_stays_in_the_allowed_folder_and_leaves_nothing_if_it_fails(cluster, exports):
    for folder in f"{exports}/../out", f"{exports}2", exports.parent:
        assert failure(cluster.session, f"copy numbers to '{folder}'").sqlstate == "42501"
    failure(cluster.session, f"copy (select if(a = {ROWS - 1}, error('late'), a) from numbers) to '{exports}/failed'")
    assert not (exports / "failed").exists()
