"""Views and written tables: whole or absent whatever is killed when, and never at the cost of a user's file."""
import contextlib

import psycopg
import pytest

from harness import Cluster, Dataset, wait_until

ROWS = 6000
SOURCE = f"select i::int as a, 'v' || i % 10 as b from range({ROWS}) r(i)"

EVERY_TYPE = """
    select a, 170141183460469231731687303715884105727 - a as huge, [a::hugeint << 70] as huges, a / 7 as ratio,
           a::decimal(20, 3) as exact, date '2024-01-01' + a as day, to_microseconds(-a) as span,
           timestamptz '2024-01-01 00:00:00+00' as moment, '2024-01-01 00:00:01'::timestamp_s as seconds,
           '2024-01-01 00:00:00.123456789'::timestamp_ns as nanoseconds, '10:00:00+02'::timetz as zoned,
           b::blob as bytes, '101'::bit as bits, md5(b)::uuid as id, to_json(b) as document, null as nothing,
           {'x': a, 'y': [b, null]} as nested, map {b: a} as pairs, [a, a]::int[2] as fixed,
           'no'::enum('yes', 'no') as choice, a::union(number int, word varchar) as either,
           {'text': 'it''s, "odd"', 'blank': '', 'word': 'NULL', 'n': a::hugeint} as awkward,
           {'DEBIT': a, 'INTERVAL': 1.5} as misleading, 'infinity'::timestamp_s as never,
           union_value(n := a::hugeint << 80)::union(n hugeint, s varchar) as wide_member,
           union_value(s := '1')::union(n hugeint, s varchar) as text_member,
           map {a::hugeint: [to_microseconds(1)]} as spans, [{'b': '\\x00'::blob, 'n': 1::uhugeint}] as mixed
    from t where a < 50
"""


def dataset(root):
    data = Dataset.create(root, workers=2)
    data.add("t", SOURCE, "even")
    return data


def run(cluster, *statements):
    """Runs each statement here and in the oracle."""
    with cluster.connect() as connection:
        connection.execute("set skein.small_query_rows = 0")
        for statement in statements:
            connection.execute(statement)
            cluster.oracle.execute(statement)


def refusal(cluster, statement):
    with cluster.connect() as connection, pytest.raises(psycopg.Error) as caught:
        connection.execute(statement)
    return str(caught.value)


def written_files(folders):
    while True:
        with contextlib.suppress(FileNotFoundError):  # removed while we looked
            return {file for folder in folders for file in folder.glob("_skein/[!.]*/*/*")}


def user_files(folders):
    return {file: file.read_bytes() for folder in folders for file in folder.glob("t/*")}


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    return dataset(tmp_path_factory.mktemp("saved"))


@pytest.fixture(scope="module")
def cluster(data):
    before = user_files(data.folders)
    with Cluster(data) as running:
        yield running
    assert user_files(data.folders) == before


@pytest.mark.sanitize
def test_create_insert_replace_and_drop(cluster, data):
    before = written_files(data.folders)
    run(cluster, "create table kept as select * from t where a % 2 = 0")
    assert all(written_files([folder]) - before for folder in data.folders), "every worker writes"
    cluster.check("select * from kept")
    run(cluster, "insert into kept select a::bigint + 1, 'new' from t where a < 10")
    run(cluster, "insert into kept from t where false")
    cluster.check("select * from kept")
    run(cluster, "create or replace table kept as select b, sum(a) as total from kept group by b")
    run(cluster, "create table if not exists kept as select 1")
    cluster.check("select * from kept")
    run(cluster, "drop table kept", "drop table if exists kept")
    assert "does not exist" in refusal(cluster, "select * from kept")
    wait_until(lambda: written_files(data.folders) <= before, "the files to be removed")


def test_types_survive_being_written(cluster):
    run(cluster, f"create table typed as {EVERY_TYPE}")
    cluster.check("select columns(*)::varchar from typed")
    cluster.check("select distinct typeof(columns(*)) from typed")


def test_empty_tables_and_odd_names(cluster):
    run(cluster, 'create table "../No ""Rows" as select a, a, b as "x\'y" from t where a < 0')
    cluster.check('select * from "../no ""rows"')


@pytest.mark.parametrize(
    "statement, cause",
    [
        ("drop table t", "not written by Skein"),
        ("insert into t select * from t", "not written by Skein"),
        ("create or replace table t as select 1", "not written by Skein"),
        ("create or replace view t as select 1", "not written by Skein"),
        ("create table T as select 1", "already exists"),
        ("drop view t", "is a table"),
        ("drop table absent", "does not exist"),
        ("insert into absent select 1", "does not exist"),
        ("create view broken as select * from absent", "absent"),
        ("create view system as from skein.workers", "cannot read system tables"),
        ("create table pairs as select [(a, b)] from t", "fields have no names"),
        ("create view wide (x, y, z) as select * from t", "columns"),
    ],
)
def test_refusals(cluster, statement, cause):
    assert cause in refusal(cluster, statement)
    cluster.check("select count(*) from t")


def test_a_failed_write_leaves_nothing(cluster, data):
    before = written_files(data.folders)
    select = f"select case when a = {ROWS - 1} then error('late') else a end as a from t"
    assert "late" in refusal(cluster, f"create table failed as {select}")
    assert "does not exist" in refusal(cluster, "select * from failed")
    wait_until(lambda: written_files(data.folders) <= before, "the files to be removed")


@pytest.mark.sanitize
def test_views_build_on_each_other_but_not_in_a_cycle(cluster):
    run(
        cluster,
        "create view top as select 1 as n",
        "create view base (n) as select a from t where a < 18446744073709551615",
        "create view middle as with top as (select n from base where n < 100) select * from top",
        "create or replace view top as select sum(n) as n from middle",
    )
    cluster.check("select * from top")
    assert "would read itself" in refusal(cluster, "create or replace view base as select * from top")
    assert "would read itself" in refusal(cluster, "create or replace view top as with top as (from top) from top")
    assert "is a view" in refusal(cluster, "drop table top")
    run(cluster, "drop view base")
    assert "base" in refusal(cluster, "select * from top")
    run(cluster, "create view base as select 7 as n")
    cluster.check("select * from top")


def test_a_running_query_keeps_a_dropped_table(cluster, data):
    before = written_files(data.folders)
    run(cluster, "create table fleeting as select a, repeat('x', 10000) as padding from t")
    with cluster.connect() as connection:
        rows = connection.cursor().stream("select * from fleeting")
        next(rows)
        run(cluster, "drop table fleeting")
        assert sum(1 for _ in rows) == ROWS - 1
    wait_until(lambda: written_files(data.folders) <= before, "the files to be removed")


def test_saved_work_survives_a_restart_and_spares_other_files(tmp_path):
    data = dataset(tmp_path)
    with Cluster(data) as cluster:
        run(cluster, "create table kept as from t", "create table dropped as from t", "create view v as from kept")
        ours = next(iter(written_files(data.folders)))
        strangers = [ours.parent / "notes.parquet", ours.parents[2] / ("0" * 16) / ours.parent.name / ours.name]
        for file in strangers:
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_text("not this cluster's")
        run(cluster, "drop table dropped")
        for process in cluster.processes:
            process.kill()
        for process in cluster.processes:
            process.start()
        cluster.wait_ready()
        cluster.check("select * from v")
        run(cluster, "drop table kept")
        wait_until(lambda: written_files(data.folders) == set(strangers), "only the cluster's own files to go")


def test_on_a_shared_folder_any_worker_reads_a_written_table(tmp_path):
    data = Dataset.create(tmp_path, workers=1)
    data.add("t", SOURCE, "shared")
    with Cluster(Dataset(data.folders * 2, data.oracle)) as cluster:
        run(cluster, "create table kept as from t")
        cluster.check("select * from kept")
        cluster.workers[0].restart()
        cluster.wait_ready()
        cluster.workers[1].kill()
        cluster.wait_state("w1", "down")
        cluster.check("select * from kept")


def test_without_a_state_folder_nothing_is_left_in_the_data_folder(tmp_path):
    data = dataset(tmp_path)
    cluster = Cluster(data)
    position = cluster.coordinator.command.index("--state")
    del cluster.coordinator.command[position:position + 2]
    with cluster:
        result = cluster.psql("-c", "create table kept as from t")
        assert "no --state" in result.stderr
        assert cluster.value("select count(a) from kept") == ROWS
        assert not any((folder / "_skein").exists() for folder in data.folders)
        assert cluster.psql("-c", "drop table kept").returncode == 0


STEPS = [
    ("w1", "write.begin", False),
    ("w1", "write.sync", False),
    ("w1", "write.finish", False),
    ("coordinator", "saved.store", False),
    ("coordinator", "saved.stored", True),
]


@pytest.mark.parametrize("action", ["kill", pytest.param("fail", marks=pytest.mark.full)])
@pytest.mark.parametrize("victim, point, is_past_commit", STEPS)
def test_a_write_is_whole_or_absent(tmp_path, victim, point, is_past_commit, action):
    data = dataset(tmp_path)
    with Cluster(data) as cluster:
        run(cluster, "create table kept as from t")
        process = next(process for process in cluster.processes if process.name == victim)
        files = each_write = 2 * len(data.folders)  # a file from each worker, and its copy
        for statement in ("create or replace table kept as select -a as a, b from t", "insert into kept from t"):
            process.environment["SKEIN_FAULTS"] = f"{point}={action}"
            process.restart()
            cluster.wait_ready()
            with cluster.connect() as connection, pytest.raises(psycopg.Error):
                connection.execute("set skein.small_query_rows = 0")
                connection.execute(statement)
            if action == "kill":
                process.wait()
            del process.environment["SKEIN_FAULTS"]
            process.restart()
            cluster.wait_ready()
            if is_past_commit and action == "kill":
                cluster.oracle.execute(statement)
                files += each_write * statement.startswith("insert")
            cluster.check("select * from kept")
            wait_until(lambda: len(written_files(data.folders)) == files, "orphans to be removed")


def test_a_drop_is_finished_after_a_worker_dies_in_it(tmp_path):
    data = dataset(tmp_path)
    with Cluster(data, environment={"SKEIN_FAULTS": "write.remove=kill"}) as cluster:
        run(cluster, "create table kept as from t", "drop table kept")
        for worker in cluster.workers:
            worker.wait()
            del worker.environment["SKEIN_FAULTS"]
        assert written_files(data.folders)
        for worker in cluster.workers:
            worker.start()
        cluster.wait_ready()
        assert "does not exist" in refusal(cluster, "select * from kept")
        wait_until(lambda: not written_files(data.folders), "the files to be removed")
