"""The statements that dbt-postgres sends for a project, run twice as a second day would, and then fully refreshed.

They are written from the behaviour of its macros. It connects through psycopg2, so each is a simple query.
"""
import pytest

from writing import start


class Dbt:
    def __init__(self, session):
        self.session, self.run = session, session.execute

    def relations(self):
        return dict(self.session.rows(
            "select tablename, 'table' from pg_tables where schemaname ilike 'mart' union all "
            "select viewname, 'view' from pg_views where schemaname ilike 'mart' union all "
            "select matviewname, 'materialized_view' from pg_matviews where schemaname ilike 'mart'"))

    def columns(self, name, schema="and table_schema = 'mart'"):
        return [row[:2] for row in self.session.rows(
            "select column_name, data_type, character_maximum_length, numeric_precision, numeric_scale "
            f'from "skein".INFORMATION_SCHEMA.columns where table_name = \'{name}\' {schema} '
            "order by ordinal_position")]

    def dependencies(self):
        return set(self.session.rows("""
            select distinct dependent.relname, referenced.relname
            from pg_class dependent join pg_rewrite rule on rule.ev_class = dependent.oid
            join pg_depend link on link.objid = rule.oid join pg_class referenced on referenced.oid = link.refobjid
            join pg_namespace space on space.oid = referenced.relnamespace
            where dependent.oid != referenced.oid and dependent.relkind in ('m', 'v')
              and space.nspname not like 'pg\\_%'"""))

    def seed(self, name, columns, rows, full=False):
        self.run("BEGIN")
        if name in self.relations() and not full:
            self.run(f"truncate table {ref(name)}")
        else:
            self.run(f"drop table if exists {ref(name)} cascade")
            typed = ", ".join(f"{quote(column)} {kind}" for column, kind in columns.items())
            self.run(f"create table {ref(name)} ({typed})")
        self.run(f"insert into {ref(name)} ({', '.join(map(quote, columns))}) values\n {rows}")
        self.run("COMMIT")

    def model(self, kind, name, sql):
        existing = self.relations().get(name)
        self.run("BEGIN")
        self.run(f'/* {{"app": "dbt"}} */\n create {kind} {ref(name + "__dbt_tmp")}\n as (\n{sql} -- last\n);')
        if existing:
            self.run(f'alter table {ref(name)} rename to "{name}__dbt_backup"')
        self.run(f'alter table {ref(name + "__dbt_tmp")} rename to "{name}"')
        if kind == "table":
            self.run(f'create index if not exists "{abs(hash(sql))}" on {ref(name)} using btree (id)')
        self.run(f"comment on {kind} {ref(name)} is $dbt_comment_literal_block$It's {name}$dbt_comment_literal_block$;")
        self.run(f"comment on column {ref(name)}.id is $dbt_comment_literal_block$The key$dbt_comment_literal_block$;")
        self.run("COMMIT")
        self.run(f'drop {existing or kind} if exists {ref(name + "__dbt_backup")} cascade')

    def incremental(self, name, strategy, sql):
        if name not in self.relations():
            self.run(f"BEGIN; create table {ref(name)} as ({sql}); COMMIT")
            return
        temporary, target = f"{name}__dbt_tmp120000", ref(name)
        self.run(f'create temporary table "{temporary}" as ({sql});')
        self.run("BEGIN")
        known = self.columns(name)
        if added := [column for column in self.columns(temporary, "") if column not in known]:
            self.run(f"alter table {target} " + ", ".join(f"add column {quote(new)} {kind}" for new, kind in added))
        columns = [quote(column) for column, _ in self.columns(name)]
        listed = ", ".join(columns)
        if strategy == "merge":
            self.run(f'merge into {target} as DBT_INTERNAL_DEST using "{temporary}" as DBT_INTERNAL_SOURCE '
                     "on (DBT_INTERNAL_SOURCE.id = DBT_INTERNAL_DEST.id) when matched then update set "
                     f"{', '.join(f'{column} = DBT_INTERNAL_SOURCE.{column}' for column in columns)} "
                     f"when not matched then insert ({listed}) values ({listed})")
        else:
            self.run(f'delete from {target} as DBT_INTERNAL_DEST where (id) in (select distinct id from "{temporary}" '
                     f'as DBT_INTERNAL_SOURCE); insert into {target} ({listed}) (select {listed} from "{temporary}")')
        self.run(f'COMMIT; drop table if exists "{temporary}" cascade')

    def snapshot(self, name, source):
        target = ref(name)
        stamped = ("md5(coalesce(cast(id as varchar), '') || '|' || coalesce(cast(changed as varchar), '')) "
                   "as dbt_scd_id, "
                   "changed as dbt_valid_from, nullif(changed, changed) as dbt_valid_to")
        if name not in self.relations():
            self.run(f"BEGIN; create table {target} as (select *, {stamped} from (select * from {source}) sbq); COMMIT")
            return
        self.run(f"""BEGIN; create temporary table "{name}__dbt_tmp1" as (
            with old as (select * from {target} where dbt_valid_to is null), new as (select *, {stamped} from {source})
            select 'insert' as dbt_change_type, new.* from new left outer join old on old.id = new.id
            where old.id is null or old.dbt_valid_from < new.changed
            union all
            select 'update', new.id, new.amount, new.changed, old.dbt_scd_id, new.changed, new.changed
            from new join old on old.id = new.id where old.dbt_valid_from < new.changed)""")
        columns = [quote(column) for column, _ in self.columns(name)]
        self.run(f"""update {target} set dbt_valid_to = DBT_INTERNAL_SOURCE.dbt_valid_to
            from "{name}__dbt_tmp1" as DBT_INTERNAL_SOURCE
            where DBT_INTERNAL_SOURCE.dbt_scd_id::text = {target}.dbt_scd_id::text
              and DBT_INTERNAL_SOURCE.dbt_change_type::text in ('update'::text, 'delete'::text)
              and {target}.dbt_valid_to is null;
            insert into {target} ({', '.join(columns)})
            select {', '.join(f'DBT_INTERNAL_SOURCE.{column}' for column in columns)}
            from "{name}__dbt_tmp1" as DBT_INTERNAL_SOURCE
            where DBT_INTERNAL_SOURCE.dbt_change_type::text = 'insert'::text;""")
        self.run(f'COMMIT; drop table if exists "{name}__dbt_tmp1" cascade')

    def failures(self, sql):
        return self.session.rows("select count(*) as failures, count(*) != 0 as should_warn, "
                                 "count(*) != 0 as should_error "
                                 f"from ({sql}) dbt_internal_test")[0][0]


def quote(name):
    return f'"{name}"'


def ref(name):
    return f'"skein"."mart"."{name}"'


def build(dbt, rows, extra="", full=False):
    if not dbt.session.value("select count(*) from pg_namespace where nspname = 'mart'"):
        dbt.run('BEGIN; create schema if not exists "mart"; COMMIT')
    dbt.seed("raw", {"id": "integer", "amount": "float8", "changed": "timestamp without time zone"}, rows, full)
    dbt.model("table", "orders", f"select * from {ref('raw')}")
    dbt.model("view", "large", f"select id, amount from {ref('orders')} where amount > 1")
    for strategy in "merge", "delete+insert":
        dbt.incremental(strategy[:5], strategy, f"select id, amount{extra} from {ref('orders')}")
    dbt.snapshot("history", ref("orders"))


@pytest.mark.parametrize("dialect", [pytest.param("duckdb", marks=pytest.mark.full), "postgres"])
def test_two_days_of_a_project(tmp_path, dialect):
    with start(tmp_path) as cluster, cluster.new_session(dialect=dialect) as session:
        dbt = Dbt(session)
        build(dbt, "(1, 1, '2024-01-01T00:00:00'::timestamp), (2, 2.5, '2024-01-01T00:00:00'::timestamp)")
        assert dbt.dependencies() == {("large", "orders")}
        second = "(2, 4, '2024-01-02T00:00:00'::timestamp), (3, NULL, '2024-01-02T00:00:00'::timestamp)"
        build(dbt, second, ", 'new' as note")
        build(dbt, second, ", 'new' as note", full=True)

        assert dbt.relations() == {**dict.fromkeys(["raw", "orders", "merge", "delet", "history"], "table"),
                                   "large": "view"}
        assert session.rows("select * from mart.large") == [(2, 4)]
        for name in "merge", "delet":
            assert session.rows(f"select * from {ref(name)} order by id") == [
                (1, 1, None), (2, 4, "new"), (3, None, "new")]
        assert session.rows("select id, amount, dbt_valid_to is null from mart.history order by 1, 3") == [
            (1, 1, True), (2, 2.5, False), (2, 4, True), (3, None, True)]
        assert dbt.failures(f"select id from {ref('merge')} where id is not null group by id having count(*) > 1") == 0
        assert dbt.failures(f"select amount from {ref('orders')} where amount is null") == 1
        dbt.run('drop schema if exists "mart" cascade')
        assert dbt.relations() == {}
