"""Parquet tables: finding files, telling replicas from shards, and following changes."""
import os
import shutil
import subprocess

import psycopg
import pytest

from harness import BINARY, Cluster, Dataset, wait_until
from harness.files import eventually, failure, numbers, write
from harness.oracle import identifier, literal

ODD_FILES = ["it's.parquet", "a*.parquet", "ab.parquet", "[ab].parquet", "a.parquet", "a?.parquet", "k=1.parquet"]
ODD_TABLE = "x\"; drop '--"


def folders_in(root, count=2):
    return Dataset.create(root, count).folders


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    data = Dataset.create(tmp_path_factory.mktemp("year=1999"), workers=2)
    first, second = data.folders
    gaps = "case when i % 5000 = 0 then null else i - 9000 end"
    data.add("groups", f"select i, {gaps} as n, date '1969-12-01' + i::int as d from range(20000) r(i)", "shared")
    data.add("numbered", "select i % 7 as file_row_number, i from range(10000) r(i)", "shared")

    write(first / "mixed/a.parquet", "select 1 id, 1.5::decimal(4,1) p, date '2024-01-01' t, 200::utinyint u")
    reordered = "select -1::tinyint u, timestamp '2024-01-02 03:00' T, 2::bigint ID, 0.25 p, 'x' e"
    write(second / "mixed/b.parquet", reordered)
    write(first / "clash/a.parquet", "select 1 as a")
    write(second / "clash/b.parquet", "select 'one' as a")

    keys = "i % 3 + 2020 as year, [null, 'a b/c', 'd'][i % 4 + 1] as kind"
    rows = f"select i, {keys}, i as file_index from range(120) r(i)"
    for table, select in {"parted": f"select * exclude file_index from ({rows})", "indexed": rows}.items():
        data.oracle.execute(f"copy ({select}) to {literal(first / table)} (format parquet, partition_by (year, kind))")
        shutil.move(first / table / "year=2021", first / "moved")
        (second / table).mkdir()
        shutil.move(first / "moved", second / table / "year=2021")
        data.oracle.execute(f"create table {table} as {select}")

    for index, name in enumerate(ODD_FILES):
        write(first / "odd" / name, f"select {2 ** index} as a")
    write(first / f"{ODD_TABLE}.parquet", "select 1 as \"a\"\"; --\", 2 as part")
    for ignored in ("odd/_hidden.parquet", "odd/.hidden.parquet", "odd/_tmp/x.parquet", "_secret.parquet"):
        write(first / ignored, "select 1000 as a")
    (first / "odd/notes.txt").write_text("not a table")
    (first / "odd/circle").symlink_to(first / "odd")
    write(first / "spark.parquet/part-0.PARQUET", numbers(0, 3))
    write(first / "no_rows.parquet", numbers(0, 0))
    write(first.parent / "elsewhere.parquet", numbers(0, 4))
    (first / "linked.parquet").symlink_to(first.parent / "elsewhere.parquet")
    with Cluster(data) as running:
        running.folders = data.folders
        yield running


@pytest.mark.sanitize
@pytest.mark.parametrize(
    "sql",
    [
        "select * from groups",
        "select count(*) from groups",
        "select * from groups where i between 2047 and 2048 or i = 19999",
        "select * from groups where n is null",
        "select count(*) from groups where n < -8000",
        "select count(*) from groups where d < date '1970-01-01'",
        "select count(*), sum(file_row_number) from numbered",
        "select i, year, kind from parted",
        "select i, year, kind, file_index from indexed",
        "select sum(i) from parted where year = 2021 and kind = 'a b/c'",
        "select sum(i) from parted where kind is null",
        "select count(*) from parted where year > 2030",
    ],
)
def test_scans_match_duckdb(cluster, sql):
    cluster.check(sql)


@pytest.mark.parametrize("sql, most", [("groups where i = 5000", 2048), ("parted where year = 2022", 40)])
def test_filters_prune_splits(cluster, sql, most):
    plan = cluster.explain(f"select * from {sql}", analyze=True)
    assert 0 < sum(task["rows_in"] for part in plan["fragments"] if part["scans"] for task in part["tasks"]) <= most


def test_columns_match_by_name_and_widen(cluster):
    types = [("id", "BIGINT"), ("p", "DECIMAL(5,2)"), ("t", "TIMESTAMP"), ("u", "SMALLINT"), ("e", "VARCHAR")]
    assert [row[:2] for row in cluster.rows("describe mixed")] == types
    assert cluster.rows("select columns(*)::varchar from mixed order by id") == [
        ("1", "1.50", "2024-01-01 00:00:00", "200", None),
        ("2", "0.25", "2024-01-02 03:00:00", "-1", "x"),
    ]
    assert cluster.value("select id from mixed where e is null and t < '2024-01-02'") == 1


def test_a_conflict_names_both_files(cluster):
    message = failure(cluster, "select * from clash")
    assert 'INTEGER in "clash/a.parquet" on w0, but VARCHAR in "clash/b.parquet" on w1' in message


def test_names_stay_text(cluster):
    assert sorted(cluster.rows("select * from odd")) == [(2 ** index,) for index in range(len(ODD_FILES))]
    assert cluster.rows(f"select * from {identifier(ODD_TABLE)}") == [(1, 2)]
    assert "_secret" in failure(cluster, "select * from _secret")


def test_folders_links_and_empty_files(cluster):
    assert [cluster.value(f"select count(a) from {name}") for name in ("spark", "linked", "no_rows")] == [3, 4, 0]


@pytest.mark.sanitize
def test_new_changed_and_removed_files_are_seen(cluster):
    first, second = cluster.folders
    count = "select count(*) from live"
    write(first / "live/a.parquet", numbers(0, 10))
    eventually(cluster, count, 10)
    write(second / "live/deep/b.parquet", numbers(0, 5))
    eventually(cluster, count, 15)
    write(first / "live/a.parquet", numbers(0, 100))
    assert cluster.value("select count(a) from live") == 105
    (first / "live/bad.parquet").write_text("broken")
    eventually(cluster, count, '"live/bad.parquet" on w0')
    cluster.check("select count(*) from groups")
    shutil.rmtree(first / "live")
    eventually(cluster, count, 5)
    shutil.rmtree(second / "live")
    eventually(cluster, count, "does not exist")


def test_a_rewrite_within_one_second_is_not_served_from_a_cache(cluster, tmp_path):
    target = cluster.folders[0] / "rewritten.parquet"
    for value in (1, 2, 3):
        write(tmp_path / "next.parquet", f"select {value} as a", ", compression uncompressed")
        target.write_bytes((tmp_path / "next.parquet").read_bytes())
        os.utime(target, ns=(10 ** 18 + value,) * 2)
        eventually(cluster, "select sum(a) from rewritten where a > 0", value)


def test_a_file_that_changes_under_a_query_fails_it(cluster):
    path = cluster.folders[0] / "moving.parquet"
    write(path, "select i, repeat('x', 200) || i as padding from range(400000) r(i)")
    eventually(cluster, "select count(*) from moving", 400000)
    with cluster.connect() as connection:
        rows = connection.cursor().stream("select * from moving")
        next(rows)
        write(path, "select 1::bigint as i, 'x' as padding")
        with pytest.raises(psycopg.Error, match='"moving.parquet" .* changed'):
            for _ in rows:
                pass


def lay_out_namesakes(folders):
    """In `same` the two files are copies; in `other` they have one size, and in `longer` not even that."""
    for index, folder in enumerate(folders):
        for prefix in ("", "shared_", "sharded_"):
            write(folder / f"{prefix}same.parquet", numbers(0, 10))
            write(folder / f"{prefix}other.parquet", f"select {index + 1} as a", ", compression uncompressed")
            write(folder / f"{prefix}longer.parquet", numbers(0, 10 + 90 * index))
    assert len({(folder / "other.parquet").stat().st_size for folder in folders}) == 1


@pytest.mark.sanitize
def test_placement_modes(tmp_path):
    folders = folders_in(tmp_path)
    lay_out_namesakes(folders)
    tables = ("same", "other", "longer")
    flags = [word for mode in ("shared", "sharded") for t in tables for word in ("--placement", f"{mode}_{t}={mode}")]
    with Cluster(folders, coordinator_flags=flags) as cluster:
        assert cluster.value("select count(*) from same") == cluster.value("select count(*) from shared_same") == 10
        assert [cluster.value(f"select count(*) from sharded_{table}") for table in tables] == [20, 2, 110]
        for table in ("other", "longer", "shared_other", "shared_longer"):
            message = failure(cluster, f"select * from {table}")
            assert f'"{table}.parquet" differs between w0 and w1' in message and "--placement" in message
        shutil.copy(folders[0] / "other.parquet", folders[1] / "other.parquet")
        eventually(cluster, "select sum(a) from other", 1)
        cluster.workers[0].kill()
        cluster.wait_state("w0", "down")
        assert cluster.value("select sum(a) from same") == 45


def test_joining_with_copies_fails_no_query(tmp_path):
    folders = folders_in(tmp_path)
    write(folders[0] / "t.parquet", numbers(0, 1000))
    shutil.copy(folders[0] / "t.parquet", folders[1])
    with Cluster(folders[:1]) as cluster:
        cluster.add_worker(folders[1]).start()

        def joined():
            assert cluster.value("select count(a) from t") == 1000
            return cluster.states().get("w1") == "up"

        wait_until(joined, "w1 to join")
        assert joined()


def test_a_shared_folder_may_change_while_a_worker_is_away(tmp_path):
    write(tmp_path / "t/a.parquet", numbers(0, 10))
    write(tmp_path / "t/b.parquet", numbers(0, 5))
    with Cluster([tmp_path] * 2) as cluster:
        for rows in (20, 30, 40):
            write(tmp_path / "t/a.parquet", numbers(0, rows))
            assert cluster.value("select count(a) from t") == rows + 5
        cluster.workers[1].kill()
        cluster.wait_state("w1", "down")
        write(tmp_path / "t/a.parquet", numbers(0, 7))
        (tmp_path / "t/b.parquet").unlink()
        eventually(cluster, "select count(a) from t", 7)


def test_shares_are_remembered_across_a_restart(tmp_path):
    data = Dataset.create(tmp_path, workers=2)
    data.add("t", numbers(0, 100), "even")
    with Cluster(data) as cluster:
        cluster.workers[1].kill()
        cluster.coordinator.kill()
        cluster.coordinator.start()
        cluster.wait_ready()
        assert cluster.states() == {"w0": "up", "w1": "down"}
        assert "w1" in failure(cluster, "select count(a) from t")
        cluster.workers[1].start()
        cluster.wait_ready()
        cluster.check("select count(a) from t")


def test_a_worker_is_not_up_until_its_share_is_remembered(tmp_path):
    write(tmp_path / "t.parquet", numbers(0, 10))
    with Cluster([], environment={"SKEIN_FAULTS": "catalog.remember=fail@*"}) as cluster:
        cluster.add_worker(tmp_path).start()
        wait_until(lambda: "cannot remember" in cluster.coordinator.log(), "the failure to be logged")
        assert cluster.states().get("w0") != "up"


@pytest.mark.parametrize(
    "content, flags, cause",
    [
        ('{"version": 99}', [], "format version 99"),
        ('{"version": 1, "own', [], "saved.json is damaged"),
        (None, ["--placement", "t=everywhere"], "t=everywhere"),
    ],
)
def test_the_coordinator_refuses_to_start_on_what_it_cannot_trust(tmp_path, content, flags, cause):
    if content:
        (tmp_path / "catalog").mkdir()
        (tmp_path / "catalog/saved.json").write_text(content)
    ports = [word for option in ("--listen", "--cluster", "--http") for word in (option, "127.0.0.1:0")]
    command = [BINARY, "coordinator", "--state", tmp_path, *ports, *flags]
    result = subprocess.run(command, capture_output=True, text=True, timeout=60)
    assert result.returncode in (1, 2) and cause in result.stderr
