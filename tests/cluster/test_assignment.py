"""How a value is fitted to the column that it is written to. PostgreSQL says what is right."""
import psycopg
import pytest

from harness import Cluster
from harness.postgres import Postgres

TABLE = """create table t (id int4, v varchar(3), w character varying(2) default 'long', c char(3), l varchar(2)[],
                           n int4[], b bytea)"""
ROWS = "select id, v, w, rtrim(c), l::text, n::text, b from t order by id"
STATEMENTS = [
    "insert into t (id, v, w) values (1, 'abc', null), (2, 'äö€', 'a')",
    "insert into t (id, v, w) values (3, 'ok', null), (4, 'abcd', null)",
    "insert into t (id, v, w, c) values (5, 'ab    ', 'a ', 'x     ')",
    "insert into t (id) values (6)",
    "insert into t (id, v, w) values (7, 'abcdef'::varchar(3), null)",
    "insert into t (id, v, w) select 8, 1234, null",
    "insert into t (id, w, c) values (9, null, 'abcd')",
    "insert into t (id, w, l) values (10, null, array['ab  ', null])",
    "insert into t (id, w, l) values (11, null, '{a,abc}')",
    "update t set v = v || 'x' where id = 1",
    "update t set v = left(v, 2) || 'x   ' where id = 1",
    "merge into t using (select 2 as id) s on t.id = s.id when matched then update set w = 'abc'",
    "insert into t (id, w, n, b) select 12, null, '{3}', '\\x4142'",
    "insert into t (n, id, w) select '{1,NULL}' as x, id + 100, w from t where id < 3",
    "insert into t (id, w, n) with s as (select 13 as a, 'x' as b) select s.*, '{}' from s",
    "insert into t (id, w, l) (select 14, null, '{\"a \",b}')",
    "alter table t add x varchar(2) default 'abc'",
    "alter table t add y varchar(2) default 'a   '",
    "select y from t where id = 1",
    "update t set y = 'abc'",
    "alter table t rename v to u",
    "update t set u = 'abcd'",
    "alter table t rename u to v",
    "create table like_t (like t)",
    "insert into like_t (v) values ('abcd')",
    "create table deep (v varchar(2)[][], c char)",
    "insert into deep (v) values (array[array['ab', 'abc']])",
    "insert into deep (v) values (array[array['ab', 'c']])",
    "insert into deep (c) values ('ab')",
    "create table zero (v varchar(0))",
    """select column_name, data_type, character_maximum_length, character_octet_length from information_schema.columns
       where table_name = 't' and column_name in ('v', 'c') order by 1""",
    "select format_type(atttypid, atttypmod) from pg_attribute where attrelid = 't'::regclass and attname in ('v', 'c')"
    " order by attnum",
]


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with Cluster([tmp_path_factory.mktemp("w0"), tmp_path_factory.mktemp("w1")]) as running:
        yield running


def outcome(connection, statement):
    try:
        cursor = connection.execute(statement)
        return cursor.fetchall() if cursor.description else cursor.rowcount
    except psycopg.Error as error:
        return error.sqlstate


@pytest.mark.full
def test_writes_do_what_they_do_in_postgresql(cluster):
    with Postgres() as server, server.connect() as real, cluster.connect() as ours:
        ours.execute("set skein.dialect = postgres")
        for statement in TABLE, *STATEMENTS:
            assert outcome(ours, statement) == outcome(real, statement), statement
            assert outcome(ours, ROWS) == outcome(real, ROWS), statement


@pytest.mark.sanitize
def test_a_length_belongs_to_the_table_and_not_to_the_writer(cluster):
    with cluster.connect() as connection:
        connection.execute("create table loose (v varchar(3)); set skein.dialect = postgres")
        connection.execute("create table tight (v varchar(3)) partition by (v)")
        assert outcome(connection, "insert into loose values ('abcd')") == 1
        connection.execute("set skein.dialect = duckdb")
        with pytest.raises(psycopg.errors.StringDataRightTruncation, match=r'character varying\(3\) in column "v"'):
            connection.execute("insert into tight from loose")
        with pytest.raises(psycopg.errors.StringDataRightTruncation):
            with connection.cursor().copy("copy tight from stdin") as copy:
                copy.write("abc\nabcd\n")
        connection.execute("insert into tight values ('abc'), ('abc  ')")
        assert outcome(connection, "select v, count(*) from tight group by v") == [("abc", 2)]


@pytest.mark.sanitize
def test_a_selected_string_is_read_as_its_column_in_the_duckdb_dialect_too(cluster):
    with cluster.connect() as connection:
        connection.execute("create table lists (id int, n int[])")
        connection.execute("insert into lists select 1, '{3}'; insert into lists select 2, '[4]'")
        connection.execute("insert into lists select 3, %s", ["{5,6}"])
        connection.execute("insert into lists from (select 4) select *, '{7}'")
        assert outcome(connection, "from lists order by id") == [(1, [3]), (2, [4]), (3, [5, 6]), (4, [7])]
