"""pg_catalog and information_schema, compared with a real server's."""
import psycopg
import pytest

from harness import Cluster
from harness.postgres import Postgres

SCHEMA = """create table "Odd name" (a int); create view few as select 1 as a;
            create table "order" (id int8, price numeric(7,2), ratio float8, words text, day date, seen timestamptz,
                                  tags text[], flag bool, small int2)"""

# Types that Skein lacks, and what stands for each.
NEAREST = {"xid": "int8", "pg_node_tree": "text", "aclitem[]": "text[]", "anyarray": "text", "varchar": "text",
           "int2vector": "int2[]", "oidvector": "oid[]", "inet": "text", "pg_lsn": "text"}


@pytest.fixture(scope="module")
def both(tmp_path_factory):
    with Cluster([tmp_path_factory.mktemp("catalog")]) as cluster, Postgres() as server:
        with cluster.connect(user="postgres", dbname="postgres") as ours, server.connect() as theirs:
            ours.execute(SCHEMA)
            theirs.execute(SCHEMA)
            yield ours, theirs


def described(connection, sql, type_names):
    return [(column.name, type_names[column.type_code]) for column in connection.execute(sql).description]


@pytest.mark.sanitize
def test_every_relation_has_all_of_postgresqls_columns(both):
    ours, theirs = both
    type_names = dict(theirs.execute("select oid, regexp_replace(typname, '^_(.*)', '\\1[]') from pg_type"))
    relations = [name for name, in theirs.execute("""
        select relnamespace::regnamespace || '.' || relname from pg_class where relkind in ('r', 'v')
        and relnamespace::regnamespace::text in ('pg_catalog', 'information_schema')""")]
    offered = [name for name, in ours.execute(
        "select n from unnest(%s::text[]) u(n) where to_regclass(n) is not null", [relations])]
    assert len(offered) >= 60
    for name in offered:
        wanted = described(theirs, f"select * from {name} limit 0", type_names)
        assert described(ours, f"select * from {name}", type_names) == [
            (column, NEAREST.get(kind, kind)) for column, kind in wanted], name


@pytest.mark.sanitize
@pytest.mark.parametrize("binary", [False, True])
@pytest.mark.parametrize("sql", [
    "select 'pg_class'::regclass, 'pg_catalog.pg_type'::regclass::oid, 1259::regclass::text, 7::regclass, 0::regclass",
    "select 'int'::regtype, 'character varying(3)[]'::regtype, 'timestamptz'::regtype::oid, 1700::regtype::text",
    "select 'public'::regnamespace, 11::regnamespace::text, 'postgres'::regrole, null::regclass",
    "select to_regclass('absent'), to_regtype('absent'), to_regclass('PUBLIC.few')::text, array[23::oid, null]",
    """select oid::regclass::text, relname, relkind, relnatts, relnamespace::regnamespace, pg_table_is_visible(oid)
       from pg_class where oid in ('few'::regclass, '"Odd name"'::regclass, 'public.order'::regclass) order by 2""",
    """select attname, atttypid, atttypid::regtype, format_type(atttypid, atttypmod), attlen, attnotnull, attidentity
       from pg_attribute where attrelid = '"order"'::regclass and attnum > 0 order by attnum""",
    """select oid, typname, typlen, typcategory, typelem, typarray, typinput::text, typreceive::text, typsend::text
       from pg_type where typname in ('int4', '_int4', 'numeric', 'bytea', 'regclass', 'timetz') order by oid""",
    "select oid from pg_type where typinput = 'pg_catalog.array_in'::regproc and typreceive <> 0 and typelem = 16",
    "select max(oid) = 2200, min(nspname)::text from pg_namespace where oid between 11 and 2200 and nspname < 'q'"
    " and nspname <> 'pg_toast'",
])
def test_answers_and_their_types(both, sql, binary):
    def answer(connection):
        result = connection.execute(sql, binary=binary).pgresult
        return [[result.ftype(column)] + [result.get_value(row, column) for row in range(result.ntuples)]
                for column in range(result.nfields)]

    assert answer(both[0]) == answer(both[1])


@pytest.mark.parametrize("relation", ["tables", "columns"])
def test_information_schema_has_postgresqls_values(both, relation):
    sql = f"select * from information_schema.{relation} where table_name in ('order', 'few') order by 3, 4"
    with both[0].transaction():
        both[0].execute("set local skein.dialect = postgres")
        assert both[0].execute(sql).fetchall() == both[1].execute(sql).fetchall()


@pytest.mark.parametrize("kind", ["regclass", "regtype", "regproc", "regnamespace", "regrole"])
def test_a_name_that_nothing_has(both, kind):
    states = []
    for connection in both:
        with pytest.raises(psycopg.Error, match='"absent" does not exist') as caught:
            connection.execute(f"select 'absent'::{kind}")
        states.append(caught.value.sqlstate)
    assert states[0] == states[1]


@pytest.mark.sanitize
@pytest.mark.parametrize("sql", [
    "select tableoid from pg_namespace where nspname = 'public'",
    "select c.tableoid, i.tableoid from pg_class c left join pg_index i on indexrelid = c.oid where relname = 'few'",
    "select * from pg_options_to_table(array['a=b=c', 'd'])",
    "select acldefault('r', 10)::text[], acldefault('f', 10)::text[]",
    "select right(pg_get_viewdef('few'), 1)",
])
def test_what_pg_dump_reads(both, sql):
    ours, theirs = both
    assert ours.execute(sql).fetchall() == theirs.execute(sql).fetchall()


def test_a_definition_names_the_columns_of_its_view(both):
    ours, _ = both
    ours.execute("create view renamed (b) as select 1 as a")
    [(definition,)] = ours.execute("select pg_get_viewdef('renamed')")
    ours.execute("drop view renamed")
    assert [column.name for column in ours.execute(definition).description] == ["b"]


@pytest.mark.parametrize("level, statement, sqlstate", [
    ("repeatable read", 'lock table public."order", few in access share mode', None),
    ("repeatable read", "lock absent in access share mode", "42P01"),
    ("repeatable read", "lock table few", "0A000"),
    ("read committed", "lock table few in access share mode", "0A000"),
])
def test_lock_table_is_accepted_only_where_a_snapshot_does_its_work(both, level, statement, sqlstate):
    ours, _ = both
    ours.execute(f"begin isolation level {level}")
    try:
        ours.execute(statement)
        assert sqlstate is None
    except psycopg.Error as error:
        assert error.sqlstate == sqlstate
    finally:
        ours.execute("rollback")
