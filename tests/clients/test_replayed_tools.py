"""Tools that are not run here: statements that use what theirs use, on Skein and on a real PostgreSQL."""
import pytest

from harness import Cluster
from harness.postgres import Postgres

pytestmark = pytest.mark.full

SCHEMA = """
    create schema mart; create table mart.sales (id int4 not null, amount numeric(8,2) default 0, sold date);
    create table notes (body text); create view mart.totals as select sum(amount) as total from mart.sales;
    create index by_day on mart.sales (sold, id);
    comment on table mart.sales is 'One row a sale'; comment on column mart.sales.amount is 'In euros';
    comment on view mart.totals is 'All of it'; comment on schema mart is 'For reports'
"""
OURS = "n.nspname in ('public', 'mart')"

STATEMENTS = {
    "dbt: what each view reads": """
        select distinct own.refobjid::regclass::text, used.refobjid::regclass::text
        from pg_depend own join pg_depend used on used.objid = own.objid and used.refobjid <> own.refobjid
        join pg_class c on c.oid = used.refobjid join pg_namespace n on n.oid = c.relnamespace
        where own.deptype = 'i' and own.classid = 'pg_rewrite'::regclass and used.classid = own.classid
          and used.refclassid = 'pg_class'::regclass and n.nspname not like 'pg\\_%' and n.nspname = 'mart'""",
    "dbt: relations": """
        select tablename::text, 't' from pg_tables where schemaname ilike 'MART' union all
        select viewname::text, 'v' from pg_views where schemaname ilike 'MART' union all
        select matviewname::text, 'm' from pg_matviews order by 1""",
    "dbt: columns and comments": f"""
        select c.relname, whole.description, a.attname, format_type(a.atttypid, a.atttypmod), part.description,
               pg_get_userbyid(c.relowner)
        from pg_namespace n join pg_class c on c.relnamespace = n.oid join pg_attribute a on a.attrelid = c.oid
        left join pg_description whole on whole.objoid = c.oid and whole.objsubid = 0
        left join pg_description part on part.objoid = c.oid and part.objsubid = a.attnum
        where {OURS} and c.relkind = 'r' and a.attnum > 0 and not pg_is_other_temp_schema(n.oid)
        order by 1, a.attnum""",
    "dbt: indexes": """
        select i.relname, m.amname, x.indisunique, array_to_string(array_agg(a.attname order by a.attname), ',')
        from pg_index x join pg_class i on i.oid = x.indexrelid join pg_am m on m.oid = i.relam
        join pg_attribute a on a.attrelid = x.indrelid and a.attnum = any(x.indkey)
        where x.indrelid = 'postgres.mart.sales'::regclass group by 1, 2, 3""",
    "Grafana: tables on the search path": """
        select quote_ident(table_name) from information_schema.tables where quote_ident(table_schema) in (
            select case when trim(path[i]) = '"$user"' then user else trim(path[i]) end
            from generate_series(array_lower(string_to_array(current_setting('search_path'), ','), 1),
                                 array_upper(string_to_array(current_setting('search_path'), ','), 1)) as i,
                 string_to_array(current_setting('search_path'), ',') path)""",
    "Metabase: tables": f"""
        select n.nspname, c.relname, obj_description(c.oid, 'pg_class'), nullif(s.n_live_tup, 0)
        from pg_class c join pg_namespace n on n.oid = c.relnamespace
        left join pg_stat_user_tables s on s.schemaname = n.nspname and s.relname = c.relname
        where {OURS} and n.nspname !~ '^pg_' and c.relkind in ('r', 'v')
          and has_table_privilege(current_user, format('%I.%I', n.nspname, c.relname), 'SELECT') order by 1, 2""",
    "Metabase: columns": """
        select column_name, udt_name, is_nullable, column_default is null,
               col_description(cast(format('%I.%I', table_schema, table_name) as regclass)::oid, ordinal_position)
        from information_schema.columns where table_name = 'sales' order by ordinal_position""",
    "DBeaver: schemas": """
        select n.nspname, d.description from pg_catalog.pg_namespace n left join pg_catalog.pg_description d
        on d.objoid = n.oid and d.objsubid = 0 and d.classoid = 'pg_namespace'::regclass where n.nspname = 'mart'""",
    "DBeaver: relations": f"""
        select c.relname, c.relkind, c.relhasindex, pg_get_expr(c.relpartbound, c.oid), pg_get_partkeydef(c.oid)
        from pg_catalog.pg_class c, pg_namespace n where n.oid = c.relnamespace and {OURS} order by 1""",
    "DBeaver: columns": """
        select a.attname, a.attnotnull, a.atthasdef, pg_catalog.pg_get_expr(d.adbin, d.adrelid, true)
        from pg_catalog.pg_attribute a
        left join pg_catalog.pg_attrdef d on d.adrelid = a.attrelid and d.adnum = a.attnum
        where a.attrelid = 'mart.sales'::regclass and a.attnum > 0 order by a.attnum""",
    "DBeaver: indexes": "select schemaname, tablename, indexname, indexdef from pg_indexes where schemaname = 'mart'",
}


@pytest.fixture(scope="module")
def both(tmp_path_factory):
    with Cluster([tmp_path_factory.mktemp("replayed")]) as cluster, Postgres() as server:
        with cluster.connect(user="postgres", dbname="postgres") as ours, server.connect() as theirs:
            ours.execute(SCHEMA)
            theirs.execute(SCHEMA)
            yield ours, theirs


@pytest.mark.parametrize("name", STATEMENTS)
def test_statement(both, name):
    both[0].execute(f"set skein.dialect = {'postgres' if 'Metabase' in name else 'duckdb'}")  # for its format()
    ours, theirs = (connection.execute(STATEMENTS[name]).fetchall() for connection in both)
    assert ours == theirs and theirs
