"""PostgreSQL databases as shares of tables, against real servers."""
import contextlib
import itertools
import subprocess
from concurrent.futures import ThreadPoolExecutor

import psycopg
import pytest

from harness import BINARY, Cluster, Dataset, Oracle, free_port, tpc, wait_until
from harness.postgres import Postgres

database_numbers = itertools.count()


@pytest.fixture(scope="module")
def server():
    with Postgres() as postgres:
        yield postgres


class Database:
    def __init__(self, server, options=""):
        self.server, self.name = server, f"shop{next(database_numbers)}"
        server.execute(f"create database {self.name} {options}")
        self.conninfo = server.conninfo(self.name)

    def execute(self, sql):
        return self.server.execute(sql, self.name)

    def sessions(self, condition):
        sql = f"select pid from pg_stat_activity where datname = '{self.name}' and {condition}"
        return [pid for pid, in self.server.execute(sql)]

    @contextlib.contextmanager
    def stalled(self):
        """Holds up every reader of a view that calls gate()."""
        with self.server.connect(self.name) as connection:
            connection.execute("select pg_advisory_lock(1)")
            yield lambda: wait_until(lambda: self.sessions("wait_event = 'advisory'"), "a reader at the gate")


GATE = "create function gate() returns int language sql as 'select 0 from pg_advisory_xact_lock_shared(1)'"


def cluster_over(folder, conninfos, oracle=None, **options):
    """One worker for each connection string, each with a data folder of its own."""
    cluster = Cluster(Dataset([], oracle or Oracle()), **options)
    for index, conninfo in enumerate(conninfos):
        (folder / f"w{index}").mkdir(exist_ok=True)
        cluster.add_worker(folder / f"w{index}", ["--postgres", conninfo, "--threads", 2])
    return cluster


# PostgreSQL's type, DuckDB's, and values that both spell alike.
TYPES = [
    ("bool", "boolean", ["true", "false"]),
    ("int2", "smallint", ["-32768", "32767"]),
    ("int4", "integer", ["-2147483648", "7"]),
    ("int8", "bigint", ["-9223372036854775808", "9223372036854775807"]),
    ("float4", "float", ["0.1", "NaN", "-Infinity", "1e-30"]),
    ("float8", "double", ["0.1", "NaN", "Infinity", "-1e300"]),
    ("numeric(4,1)", "decimal(4,1)", ["-999.9", "0", "0.1"]),
    ("numeric(9,5)", "decimal(9,5)", ["1234.56789", "-0.00001"]),
    ("numeric(18,2)", "decimal(18,2)", ["9999999999999999.99", "-10000", "100000000.01"]),
    ("numeric(38,0)", "decimal(38,0)", ["9" * 38, "-1" + "0" * 37]),
    ("numeric(38,37)", "decimal(38,37)", ["0." + "0" * 36 + "1", "-9." + "87" * 18 + "6"]),
    ("numeric", "decimal(38,10)", ["12345678901234567890.0123456789", "-1.5"]),
    ("price", "decimal(7,2)", ["19.99"]),
    ("date", "date", ["1969-12-31", "0001-01-01", "2024-02-29", "infinity", "-infinity"]),
    ("time", "time", ["00:00:00", "23:59:59.999999"]),
    ("timetz", "timetz", ["12:34:56+05:30", "01:00:00-08"]),
    ("timestamp", "timestamp", ["1999-12-31 23:59:59.999999", "2024-01-01 00:00:00", "infinity", "-infinity"]),
    ("timestamptz", "timestamptz", ["2024-06-01 12:00:00+02", "1901-01-01 00:00:00+00"]),
    ("interval", "interval", ["14 months 3 days 04:05:06.000007", "-1 day"]),
    ("uuid", "uuid", ["00000000-0000-0000-0000-000000000001", "ffeeddcc-bbaa-9988-7766-554433221100"]),
    ("bytea", "blob", ["", "\\x00", "longer than twelve bytes"]),
    ("json", "json", ['{"a": [1, null]}']),
    ("jsonb", "json", ['{"a": [1, null]}']),
    ("text", "varchar", ["", "twelve bytes", "thirteen byte", "it''s \\ 雪", "B", "a"]),
    ('varchar(9) collate "und-x-icu"', "varchar", ["a", "B", "é", "a "]),
    ("char(5)", "varchar", ["ab", "abcde"]),
    ("mood", "varchar", ["sad", "glad"]),
]
ARRAYS = [
    ("int4[]", "integer[]", ["array[1, null, 3]", "array[]"]),
    ("text[]", "varchar[]", ["array['a', null, 'longer than twelve bytes']"]),
    ("numeric(6,2)[]", "decimal(6,2)[]", ["array[1.25, -3]"]),
    ("date[]", "date[]", ["array['2024-01-01']"]),
    ("int2[][]", "smallint[][]", ["array[array[1, 2, 3], array[4, null, 6]]"]),
]
COLUMNS = [(own, theirs, [f"'{value}'" for value in values]) for own, theirs, values in TYPES] + ARRAYS


def typed_table(dialect):
    """Several chunks of rows, in which each column goes round its values and NULL."""
    def column(index, type_name, values):
        cases = " ".join(f"when {at} then {value}::{type_name.split(' collate')[0]}" for at, value in enumerate(values))
        return f"case i % {len(values) + 1} {cases} end as c{index}"

    declared = ", ".join(f"c{index} {entry[dialect]}" for index, entry in enumerate(COLUMNS))
    selected = ", ".join(column(index, entry[dialect], entry[2]) for index, entry in enumerate(COLUMNS))
    return (f"create table typed (i int, {declared});"
            f"insert into typed select i, {selected} from generate_series(1, 2500) g(i)")


ODD_TABLES = '''
    create table "we""ird; --" ("a'b" int, "Select" text); insert into "we""ird; --" values (1, 'x');
    create schema sales; create table sales.orders as select 5 as amount;
    create table shapes (id int, spot point); insert into shapes values (1, '(1,2)');
    create table awkward as
        select 'NaN'::numeric(5,2) as nan, 1 / 3::numeric as third, array[array[1]]::int[] as square;
    create table nothing (a int);
    create table hosts (one inet, many inet[], net cidr);
    insert into hosts values ('10.0.0.1', '{::1,NULL,10.1.0.0/16}', null), ('10.0.0.0/8', null, '10.0.0.1'),
        (null, '{}', null);
    create table cased as select 1 as a, 2 as "A", 3 as b, 4 as "É", 5 as "é";
    create table twin (a int); create table "Twin" (a int);
    create table parted (a int) partition by range (a);
    create table low partition of parted for values from (0) to (250000);
    create table high partition of parted for values from (250000) to (maxvalue);
    insert into parted select generate_series(1, 260000);
    create view doubled as select 2 * amount as amount from sales.orders;
    create materialized view kept as select * from doubled
'''


@pytest.fixture(scope="module")
def shop(server, tmp_path_factory):
    database = Database(server)
    server.execute(f"alter database {database.name} set log_statement = 'all'")
    database.execute("create type mood as enum ('sad', 'glad'); create domain price as numeric(7,2)")
    database.execute(typed_table(0) + ";" + ODD_TABLES)
    oracle = Oracle()
    oracle.execute(typed_table(1))
    with cluster_over(tmp_path_factory.mktemp("shop"), [database.conninfo] * 2, oracle) as cluster:
        yield cluster


@pytest.mark.sanitize
def test_every_type_arrives_as_duckdb_reads_it(shop):
    shop.check("select * from typed")
    shop.check("select count(*) from typed")


@pytest.mark.parametrize("operation", ["=", "<>", "<", ">="])
def test_filters_mean_what_they_mean_in_duckdb(shop, operation):
    for index, (_, duckdb_type, values) in enumerate(TYPES):
        for value in values:
            shop.check(f"select count(*), sum(i) from typed where c{index} {operation} '{value}'::{duckdb_type}")


def test_columns_and_filters_reach_the_server(shop, server):
    shop.check("select c1 from typed where i = 1234")
    [statement] = [line for line in server.log().splitlines() if "COPY" in line and "\"i\" = '1234'" in line]
    assert '"c1"' in statement and '"c2"' not in statement


@pytest.mark.parametrize("type_name, value, sent", [
    ("timestamp", "2024-01-01 00:00:00.25", "2024-01-01 00:00:00.250000"),
    ("timestamptz", "2024-06-01 12:00:00+02", "2024-06-01 10:00:00.000000+00"),
    ("uuid", "FFEEDDCCBBAA99887766554433221100", "ffeeddcc-bbaa-9988-7766-554433221100"),
])
def test_timestamp_and_uuid_filters_reach_the_server(shop, server, type_name, value, sent):
    column = f"c{[own for own, _, _ in TYPES].index(type_name)}"
    shop.check(f"select count(*) from typed where {column} <= '{value}'::{type_name}")
    assert f"\"{column}\" <= '{sent}'" in server.log()


def test_addresses_read_as_postgresql_prints_them(shop):
    assert shop.rows("from hosts order by 1") == [("10.0.0.0/8", None, "10.0.0.1/32"),
                                                  ("10.0.0.1", ["::1", None, "10.1.0.0/16"], None), (None, [], None)]


def test_names_that_differ_only_in_case_are_not_merged(shop):
    assert shop.rows('select b, "É", "é" from cased') == [(3, 4, 5)]
    for sql in ['select "A" from cased', "select a from cased", "from cased"]:
        with pytest.raises(psycopg.errors.AmbiguousColumn, match="public.cased"):
            shop.rows(sql)
    with pytest.raises(psycopg.Error, match="differ only in case"):
        shop.rows("from twin")


def test_names_schemas_views_and_partitions(shop):
    assert shop.rows('select "a\'b", "Select" from "we""ird; --"') == [(1, "x")]
    assert shop.rows('from "sales.orders", doubled, kept') == [(5, 10, 10)]
    assert shop.rows("from nothing") == []
    assert shop.rows("select count(*), count(distinct a) from parted") == [(260000, 260000)]
    with pytest.raises(psycopg.errors.UndefinedTable):
        shop.rows("from low")


@pytest.mark.sanitize
def test_what_cannot_be_mapped_is_named(shop):
    assert shop.rows("select id from shapes") == [(1,)]
    with pytest.raises(psycopg.Error, match='"spot" of public.shapes has type point'):
        shop.rows("from shapes")
    for column, cause in [("nan", "NaN"), ("third", "more digits"), ("square", "dimensions")]:
        with pytest.raises(psycopg.Error, match=f'"{column}" of public.awkward holds .*{cause}'):
            shop.rows(f"select {column} from awkward")


def test_shards_join_with_files(server, tmp_path):
    data = Dataset.create(tmp_path, workers=2)
    data.add("names", "select i::int as k, 'n' || i as name from range(7) r(i)")
    rows = "select i::int as id, (i % 7)::int as k from generate_series(1, 9000) g(i)"
    data.oracle.execute(f"create table sales as {rows}")
    shards = [Database(server), Database(server, "encoding 'LATIN1' template template0")]
    for index, shard in enumerate(shards):
        shard.execute(f"create table sales as {rows} where i % 2 = {index}; create table words as select chr(233) as w")
    with cluster_over(tmp_path, [shard.conninfo for shard in shards], data.oracle) as cluster:
        cluster.check("select name, count(*), sum(id) from sales join names using (k) group by all")
        assert cluster.rows("from words where w < '雪'") == [("é",), ("é",)]


ACCOUNTS = """create table accounts with (fillfactor = 10) as
              select i as id, 100 as balance, repeat('x', 350) as filler from generate_series(1, 6000) g(i)"""


@pytest.mark.sanitize
def test_replicas_read_each_row_once_from_one_snapshot(server, tmp_path):
    database = Database(server)
    database.execute(ACCOUNTS + "; create index on accounts (id)")
    # Money only moves, and rows move between blocks, so any mix of two snapshots shows in a total.
    transfer = """with moved as (delete from accounts where id in (%(from)s, %(to)s) returning *)
                  insert into accounts select id, balance + case id when %(to)s then 1 else -1 end, filler from moved"""
    totals = "select count(*), count(distinct id), sum(balance) from accounts"
    other_spelling = f"postgresql://postgres@127.0.0.1:{server.port}/{database.name}"
    with cluster_over(tmp_path, [database.conninfo, other_spelling]) as cluster, ThreadPoolExecutor(1) as pool:
        scans = [fragment for fragment in cluster.explain(totals)["fragments"] if fragment["scans"]]
        assert {task["worker"] for task in scans[0]["tasks"]} == {"w0", "w1"}
        answers = pool.submit(lambda: [cluster.rows(totals) for _ in range(15)])
        with server.connect(database.name) as writer:
            for turn in itertools.takewhile(lambda _: not answers.done(), itertools.count()):
                writer.execute(transfer, {"from": 1 + turn % 3000, "to": 3001 + turn * 7 % 3000})
        assert answers.result() == [[(6000, 6000, 600000)]] * 15
        wait_until(lambda: not database.sessions("state = 'idle in transaction'"), "snapshots to be let go")


def test_changes_are_seen_without_a_restart(server, tmp_path):
    database = Database(server)
    database.execute("create table t (a int)")
    with cluster_over(tmp_path, [database.conninfo]) as cluster:
        database.execute("insert into t select generate_series(1, 50000)")
        assert cluster.value("select count(*) from t") == 50000
        database.execute("alter table t alter a type float4 using a / 2.0; create table u as select 1 as b")
        assert cluster.value("select max(a)::double from t where a < 2") == 1.5
        assert cluster.value("from u") == 1
        server.stop()
        with pytest.raises(psycopg.Error, match=database.name):
            cluster.rows("from u")
        server.start()
        assert cluster.value("from u") == 1


@pytest.fixture
def gated(server, tmp_path):
    """A view that stops after many rows have been sent, while the gate is shut."""
    database = Database(server)
    database.execute(f"""{GATE}; create table step as select 1 as size; create view slow as
                         select i * (table step) + case i when 50000 then gate() else 0 end as i, random() as noise
                         from generate_series(1, 60000) g(i)""")
    with cluster_over(tmp_path, [database.conninfo]) as cluster, ThreadPoolExecutor(1) as pool:
        yield database, cluster, pool


@pytest.mark.sanitize
def test_a_lost_connection_is_retried_under_the_same_snapshot(gated):
    database, cluster, pool = gated
    with database.stalled() as wait_for_reader:
        answer = pool.submit(cluster.rows, "select count(i), sum(i) from slow")
        [lost] = wait_for_reader()
        database.execute(f"select pg_terminate_backend({lost})")
        wait_until(lambda: set(database.sessions("wait_event = 'advisory'")) - {lost}, "the reader to come back")
        database.execute("update step set size = 2")
    assert answer.result() == [(60000, 60000 * 60001 // 2)]


def test_a_lost_snapshot_fails_the_query(gated):
    database, cluster, pool = gated
    with database.stalled() as wait_for_reader:
        answer = pool.submit(cluster.value, "select count(i) from slow")
        [reader] = wait_for_reader()
        for pid in database.sessions("application_name like 'skein %'") + [reader]:
            database.execute(f"select pg_terminate_backend({pid}, 60000)")
        with pytest.raises(psycopg.errors.SerializationFailure, match=f"PostgreSQL {database.name}.*snapshot"):
            answer.result()
    assert cluster.value("select count(i) from slow") == 60000


def test_a_retry_that_gives_other_rows_fails_the_query(gated):
    database, cluster, pool = gated
    with database.stalled() as wait_for_reader:
        answer = pool.submit(cluster.value, "select sum(i + noise) from slow")
        database.execute(f"select pg_terminate_backend({wait_for_reader()[0]}, 60000)")
    with pytest.raises(psycopg.Error, match="gave other rows"):
        answer.result()


def test_a_cancel_reaches_a_stalled_server(gated):
    database, cluster, pool = gated
    with database.stalled() as wait_for_reader:
        answer = pool.submit(cluster.value, "select count(i) from slow")
        wait_for_reader()
        cluster.session.connection.cancel()
        with pytest.raises(psycopg.errors.QueryCanceled):
            answer.result()
        # Well before the lock's own timeout would.
        wait_until(lambda: not database.sessions("wait_event = 'advisory'"), "the server to stop", seconds=30)


CHANGING = """
    create table t as select generate_series(1, 100) as a; create table other as select 1 as a;
    create view over_t as table t; create view over_view as table over_t;
    create function rows_of_t() returns setof t language plpgsql stable as 'begin return query table t; end';
    create view through_function as select * from rows_of_t();
    create table parted (a int) partition by range (a); create view over_parted as table parted;
    create table low partition of parted for values from (0) to (50); insert into low values (1);
    create table parent (a int); create table child () inherits (parent); insert into child values (1)
"""
RELOAD = "truncate t; insert into t values (1)"
ATTACH = "alter table parted attach partition other for values from (minvalue) to (0)"


@pytest.fixture(scope="module")
def changing(server, tmp_path_factory):
    """Runs a query whose snapshot is taken before a change, and whose reader starts after it."""
    database = Database(server)
    database.execute(CHANGING)
    with cluster_over(tmp_path_factory.mktemp("changing"), [database.conninfo]) as cluster, \
            ThreadPoolExecutor(1) as pool:
        def count_during(table, locked, change, undo=""):
            with server.connect(database.name) as writer, writer.transaction():
                writer.execute(f"lock table {locked}")
                answer = pool.submit(cluster.value, f"select count(*) from {table}")
                wait_until(lambda: database.sessions("wait_event = 'relation'"), "a reader to wait for the table")
                writer.execute(change)
            answer.exception()
            database.execute(undo)
            return answer.result()
        yield count_during


@pytest.mark.parametrize("table, locked, change, undo", [
    ("t", "t", RELOAD, ""),
    ("over_view", "t", RELOAD, ""),
    ("through_function", "t", RELOAD, ""),
    ("t", "t", "alter table t rename to old; alter table other rename to t",
     "alter table t rename to other; alter table old rename to t"),
    ("parted", "parted", f"update other set a = -1; {ATTACH}", "alter table parted detach partition other"),
    ("over_parted", "parted", f"update other set a = -1; {ATTACH}", "alter table parted detach partition other"),
    ("parted", "parted", "alter table parted detach partition low",
     "alter table parted attach partition low for values from (0) to (50)"),
    ("parent", "parent", "alter table child no inherit parent", "alter table child inherit parent"),
])
def test_a_change_that_no_snapshot_hides_fails_the_query(changing, table, locked, change, undo):
    with pytest.raises(psycopg.errors.SerializationFailure, match="run it again"):
        changing(table, locked, change, undo)


@pytest.mark.full
def test_partitions_that_come_and_go_are_read_whole_or_not_at_all(server, tmp_path):
    database = Database(server)
    database.execute(f"""{ACCOUNTS}; create table ledger (like accounts) partition by range (id);
        create table rest partition of ledger for values from (9000) to (maxvalue) with (fillfactor = 10);
        insert into rest select id + 9000, balance, filler from accounts; alter table accounts add check (id < 9000)""")
    with cluster_over(tmp_path, [database.conninfo] * 2) as cluster, ThreadPoolExecutor(1) as pool:
        def count():
            with contextlib.suppress(psycopg.errors.SerializationFailure):
                return cluster.value("select count(*) from ledger")

        counts = pool.submit(lambda: {count() for _ in range(40)})
        with server.connect(database.name) as writer:
            while not counts.done():
                writer.execute("alter table ledger attach partition accounts for values from (minvalue) to (9000)")
                writer.execute("select pg_sleep(random() / 10)")
                writer.execute("alter table ledger detach partition accounts")
        assert counts.result() <= {6000, 12000, None} and count() == 6000


@pytest.mark.parametrize("change", [
    "create table high partition of parted for values from (50) to (60)",
    "create index on parted (a); grant select on parted to public; analyze parted",
    "savepoint s; alter table parted detach partition low; rollback to s",
])
def test_a_harmless_change_fails_nothing(changing, change):
    assert changing("parted", "parted", change) == 1


def test_a_copied_server_is_not_taken_for_a_replica(tmp_path):
    with Postgres() as original:
        original.execute("create table t as select 1 as a")
        with Postgres(copy_of=original) as copy:
            copy.execute("update t set a = 2")
            together = Cluster(Dataset([], Oracle()))
            together.add_worker(tmp_path, ["--postgres", original.conninfo(), "--postgres", copy.conninfo()])
            for cluster in [together, cluster_over(tmp_path, [original.conninfo(), copy.conninfo()])]:
                with cluster, pytest.raises(psycopg.Error, match="standby or a copy"):
                    cluster.rows("from t")
            sharded = Cluster(Dataset([], Oracle()), ["--placement", "t=sharded"])
            sharded.add_worker(tmp_path, ["--postgres", original.conninfo(), "--postgres", copy.conninfo()])
            sharded.add_worker(tmp_path, ["--postgres", copy.conninfo()])
            with sharded:
                assert sharded.rows("from t order by a") == [(1,), (2,)]


def test_shards_whose_names_differ_in_case_are_not_merged(server, tmp_path):
    shards = [Database(server), Database(server)]
    for shard, name in zip(shards, ['"Orders"', "orders"]):
        shard.execute(f"create table {name} as select 1 as a")
    with cluster_over(tmp_path, [shard.conninfo for shard in shards]) as cluster:
        with pytest.raises(psycopg.Error, match="differ only in case"):
            cluster.rows("from orders")


def test_replicas_that_log_in_as_different_roles_do_not_mix_their_rows(server, tmp_path):
    database = Database(server)
    database.execute(f"""{ACCOUNTS}; create table plain as select 1 as a;
        create role even login password 'even'; create role odd login password 'odd';
        grant select on accounts, plain to even, odd; alter table accounts enable row level security;
        create policy own on accounts using ((id % 2 = 0) = (current_user = 'even'))""")
    conninfos = [f"{server.conninfo(database.name, role)} password={role}" for role in ["even", "odd"]]
    with cluster_over(tmp_path, conninfos) as cluster:
        assert cluster.rows("from plain") == [(1,)]
        with pytest.raises(psycopg.Error, match="read as even, but as odd|read as odd, but as even"):
            cluster.rows("select count(*), sum(id % 2) from accounts")


def test_a_role_with_column_grants_on_a_server_that_cannot_check_connections(server, tmp_path):
    database = Database(server)
    # The function stands in for a server on Windows, which refuses this one setting.
    database.execute(f"""{ACCOUNTS}; create role narrow login password 'narrow';
        grant select (id) on accounts to narrow; alter role narrow set search_path = public, pg_catalog;
        create function set_config(name text, value text, local bool) returns text language sql as $$ select
            pg_catalog.set_config(name, case name when 'client_connection_check_interval' then '-1' else value end,
                                  local) $$""")
    with cluster_over(tmp_path, [f"{server.conninfo(database.name, 'narrow')} password=narrow"] * 2) as cluster:
        assert cluster.rows("select count(*), max(id) from accounts") == [(6000, 6000)]
        with pytest.raises(psycopg.errors.InsufficientPrivilege):
            cluster.rows("select sum(balance) from accounts")
    assert 'parameter "client_connection_check_interval"' in server.log()


def test_passwords_come_from_libpq_and_are_never_shown(server, tmp_path):
    database = Database(server)
    database.execute("create role reader login password 'right-secret'; create table t as select 1 as a;"
                     "create table hidden (a int); grant select on t to reader")
    conninfo = server.conninfo(database.name, "reader")
    flags = {"worker_flags": ["--log-level", "debug"], "environment": {"PGPASSWORD": "right-secret"}}
    with cluster_over(tmp_path, [conninfo], **flags) as cluster:
        assert cluster.value("from t") == 1
        with pytest.raises(psycopg.errors.InsufficientPrivilege, match="permission denied for table hidden"):
            cluster.rows("from hidden")
        refused = cluster.add_worker(tmp_path / "w0", ["--postgres", f"{conninfo} password=wrong-secret"])
        refused.start()
        wait_until(lambda: "password authentication failed" in refused.log(), "the refusal to be logged")
        assert cluster.states().get(refused.name) != "up"
        saved = "".join(file.read_text(errors="replace") for file in cluster.directory.rglob("*") if file.is_file())
        assert "-secret" not in saved


@pytest.mark.parametrize("conninfo", ["password=a top-secret", "postgresql://u:top/secret@127.0.0.1:1/d"])
def test_a_malformed_connection_string_is_not_quoted(conninfo):
    command = [BINARY, "worker", "--name", "w", "--coordinator", f"127.0.0.1:{free_port()}", "--postgres", conninfo]
    done = subprocess.run(command, capture_output=True, text=True, timeout=60)
    assert done.returncode == 1 and "--postgres" in done.stderr and "secret" not in done.stderr


@pytest.mark.full
def test_tpch_with_the_large_tables_on_two_servers(tmp_path):
    suite = tpc.Suite("tpch", 0.1)
    oracle = suite.oracle()
    keys = {"lineitem": "l_partkey", "orders": "o_custkey"}
    with Postgres() as first, Postgres() as second:
        for (index, shard), (table, key) in itertools.product(enumerate([first, second]), keys.items()):
            shard.load(table, oracle, f"{key} % 2 = {index}")
        cluster = cluster_over(tmp_path, [first.conninfo(), second.conninfo()], oracle)
        for file in (suite.directory / "data").glob("*.parquet"):
            if file.stem not in keys:
                (tmp_path / "w0" / file.name).write_bytes(file.read_bytes())
        with cluster:
            for sql in suite.queries().values():
                cluster.check(sql)
