"""What the first release stored opens whole. That release is built from this repository's history."""
import shutil
import subprocess

import pytest

from harness import BINARY, Cluster, Dataset, faults, wait_until
from harness.files import failure, numbers, written_files
from harness.release import first_release

pytestmark = pytest.mark.full

SOURCE = "select i::int as a, 'v' || i % 10 as b from range(6000) r(i)"
# Those that the first release could write.
EVERY_TYPE = """
    select a, 170141183460469231731687303715884105727 - a as huge, [a::hugeint << 70] as huges, a / 7 as ratio,
           a::decimal(20, 3) as exact, date '2024-01-01' + a as day, to_microseconds(-a) as span,
           timestamptz '2024-01-01 00:00:00+00' as moment, '2024-01-01 00:00:01'::timestamp_s as seconds,
           '2024-01-01 00:00:00.123456789'::timestamp_ns as nanoseconds, '10:00:00+02'::timetz as zoned,
           b::blob as bytes, '101'::bit as bits, md5(b)::uuid as id, to_json(b) as document, null as nothing,
           {'x': a, 'y': [b, null]} as nested, map {b: a} as pairs, [a, a]::int[2] as fixed,
           'no'::enum('yes', 'no') as choice, a::union(number int, word varchar) as either,
           {'text': 'it''s, "odd"', 'blank': '', 'word': 'NULL', 'n': a::hugeint} as awkward
    from t where a < 50
"""
STEPS = ["migrate.read=kill@1", "migrate.read=kill@3", "store.commit=kill", "catalog.opened=kill"]
CHECKS = [
    "select columns(*)::varchar from typed",
    "select distinct typeof(columns(*)) from typed",
    "select * from top",
    "select * from appended",
    'select * from "No ""Rows"',
    "select * from copied",
    "select * from text",
]


def use(cluster, program):
    for process in cluster.processes:
        process.stop()
        process.command[0] = str(program)


def start(cluster):
    for process in cluster.processes:
        process.start()
    cluster.wait_for("the workers", lambda: cluster.states() == {"w0": "up", "w1": "up", "w2": "draining"})


def json_files(state):
    return {file: file.read_bytes() for file in state.rglob("*.json")}


@pytest.fixture
def released(tmp_path):
    """A cluster of the first release, with all that it can store."""
    data = Dataset.create(tmp_path, workers=3)
    data.add("t", SOURCE, "even", on=[0, 1])
    data.add("copied", numbers(0, 500), "replicated")
    (data.folders[0] / "text.csv").write_text("a;day\n1,5;31/01/2024\n2,5;01/02/2024\n")
    rows = "(1.5::double, date '2024-01-31'), (2.5, '2024-02-01')"
    data.oracle.execute(f"create table text as from (values {rows}) v(a, day)")
    cluster = Cluster(data, conninfo="password=secret")
    use(cluster, first_release())
    add = [first_release(), "user", "add", "test", "--state", cluster.directory / "state"]
    subprocess.run(add, input="secret\n", text=True, check=True)
    with cluster:
        cluster.rows("drain worker w2")
        for statement in (
            f"create table typed as {EVERY_TYPE}",
            "create table appended as from t where a < 100",
            "insert into appended from t where a between 100 and 200",
            'create table "No ""Rows" (a int, b text)',
            "create view top as select 1 as n",
            "create view base (n) as select a from appended",
            "create or replace view top as select sum(n) as n from base",
        ):
            cluster.rows(statement, fallback="allow")
            data.oracle.execute(statement)
        cluster.folders = data.folders
        yield cluster


@pytest.mark.parametrize("fault", STEPS)
def test_the_migration_survives_a_kill_and_keeps_the_old_files(released, fault):
    cluster, state = released, released.directory / "state"
    use(cluster, BINARY)
    old, files = json_files(state), written_files(cluster.folders)
    cluster.coordinator.environment["SKEIN_FAULTS"] = fault
    cluster.coordinator.start()
    assert cluster.coordinator.wait() == -9
    cluster.coordinator.environment.clear()
    start(cluster)
    for sql in CHECKS:
        cluster.check(sql)
    assert json_files(state) == old and written_files(cluster.folders) >= files
    assert "state is old" not in cluster.coordinator.log()

    cluster.rows("insert into appended values (-1, 'new')")
    cluster.rows("drop table typed")
    wait_until(lambda: files - written_files(cluster.folders), "the dropped table's files to be removed")
    cluster.coordinator.restart()
    cluster.wait_for("the workers", lambda: "down" not in cluster.states().values())
    assert cluster.value("select count(*) from appended") == 202
    assert "does not exist" in failure(cluster, "from typed")


def test_a_worker_that_has_not_returned_or_has_lost_its_files_is_still_known(released):
    cluster = released
    use(cluster, BINARY)
    for process in cluster.coordinator, cluster.workers[0]:
        process.start()
    cluster.wait_state("w0", "up")
    assert "w1" in failure(cluster, "select count(a) from t")
    shutil.rmtree(cluster.folders[1])
    cluster.folders[1].mkdir()
    faults.restart(cluster, cluster.workers[1])
    assert "ACCEPT WORKER w1" in failure(cluster, "select count(a) from t")
    assert "ACCEPT WORKER w1" in failure(cluster, "select count(a) from appended")


def test_the_first_release_removes_nothing_that_was_written_after_it(released):
    cluster = released
    use(cluster, BINARY)
    start(cluster)
    cluster.rows("create table newer as from t")
    use(cluster, first_release())
    start(cluster)
    cluster.rows("create table older as from t")
    cluster.rows("drop table older")
    use(cluster, BINARY)
    start(cluster)
    assert cluster.value("select count(a) from newer") == cluster.value("select count(a) from t")


def test_its_tables_take_every_kind_of_change(released):
    cluster = released
    hiding = "create table hiding as select a, a + 1 as file_row_number, a + 2 as file_index from t where a < 20"
    cluster.rows(hiding)
    cluster.oracle.execute(hiding)
    use(cluster, BINARY)
    start(cluster)
    assert cluster.value("show skein.transactions") == "off" and "transactions are off" in cluster.coordinator.log()
    cluster.rows("set skein.transactions = on; begin; truncate appended; rollback")
    for statement in (
        "delete from typed where a % 5 = 0",
        "update typed set huge = huge - 1, a = -a where a < 9",
        "alter table typed rename column awkward to renamed",
        "alter table typed drop column bits",
        "alter table typed add column bits int default 3",
        "merge into appended using range(190, 210) r(i) on a = i when matched then delete "
        "when not matched then insert values (i, 'merged')",
        "delete from hiding where a in (3, 4)",
    ):
        assert (cluster.session.execute(statement).command_tuples or 0) == cluster.oracle.changed_rows(statement)
    cluster.rows("alter table appended set partition by (b)")
    cluster.rows("vacuum")
    for sql in *CHECKS, "select * from hiding":
        cluster.check(sql)
