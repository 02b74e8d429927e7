"""The files of written tables: their layout, their copies, and the merging of small ones."""
import shutil

import pytest

from harness import Cluster, Dataset, faults, wait_until
from writing import ROWS, both, failure, files, start

BUCKETS = [("-1::tinyint", 903), ("-1::bigint", 903), ("'skein'", 643), ("date '2024-01-31'", 83), ("null::int", 0)]


def on_disk(root, worker):
    return {str(file.relative_to(folder)) for folder in root.glob(f"*{worker}")
            for file in folder.glob("_skein/[!.]*/*/*")}


def copies(root, workers, names):
    held = [on_disk(root, worker) for worker in range(workers)]
    return {sum(name in each for each in held) for name in names}


def rows_read(cluster, sql):
    plan = cluster.explain(sql, analyze=True)
    return sum(task["rows_in"] for fragment in plan["fragments"] if fragment["scans"] for task in fragment["tasks"])


def test_partitions_and_order_are_pruned_by(tmp_path):
    with start(tmp_path, 1) as cluster:
        cluster.rows("create table t as from numbers; alter table t set partition by (b)")
        assert rows_read(cluster, "from t where b = 'v3'") == ROWS // 10
        cluster.rows("create table sorted order by (n) as select (i * 7919) % 400000 as n from range(400000) r(i)")
        assert rows_read(cluster, "from sorted where n = 5") < 150000


def test_a_rows_bucket_never_changes(tmp_path):
    """The values are XXH3 of the key's text, modulo the buckets, from the xxHash library."""
    with start(tmp_path, 1) as cluster:
        for number, (key, bucket) in enumerate(BUCKETS):
            cluster.rows(f"create table t{number} clustered by (k) into 1000 buckets as select {key} as k")
            assert cluster.value(f"select bucket from skein.written_files where table_name = 't{number}'") == bucket


def joins_in_place(cluster, sql):
    cluster.check(sql)
    return any(len(fragment["scans"]) == 2 for fragment in cluster.explain(sql)["fragments"])


@pytest.mark.sanitize
def test_tables_with_equal_buckets_are_joined_and_grouped_in_place(tmp_path):
    with start(tmp_path, 3, settings={"fallback": "error", "small_query_rows": 0, "write_copies": 1}) as cluster:
        for name, layout, select in [
            ("one", "(k) into 7", "select nullif(a, 5) as k, b from numbers"),
            ("many", "(k) into 7", "select nullif(a // 3, 9) as k, b from numbers"),
            ("other", "(k) into 5", "select a as k, b from numbers"),
            ("pairs", "(b, k) into 7", "select a % 50 as k, b from numbers"),
            ("twins", "(b, k) into 7", "select a as k, b from numbers"),
        ]:
            cluster.rows(f"create table {name} clustered by {layout} buckets as {select}")
            cluster.oracle.execute(f"create table {name} as {select}")
        both(cluster, "insert into many select a, 'late' from numbers where a % 100 = 0",
             "update one set k = -k where k < 3")
        assert joins_in_place(cluster, "from one full join many using (k)")
        assert joins_in_place(cluster, "select count(*) from pairs join twins using (k, b)")
        assert not joins_in_place(cluster, "from one full join other using (k)")
        assert not joins_in_place(cluster, "from one full join numbers on k = a")
        assert not joins_in_place(cluster, "from pairs full join numbers n on k = a and pairs.b = n.b")
        grouped = "select k, median(length(b)) from many group by k"
        cluster.check(grouped)
        assert {exchange["kind"] for exchange in cluster.explain(grouped)["exchanges"]} <= {"gather"}


@pytest.mark.sanitize
def test_copies_exist_when_the_commit_returns_and_are_made_again(tmp_path):
    with start(tmp_path, 3) as cluster:
        cluster.rows("create table t as from numbers")
        cluster.rows("create table once as from numbers", write_copies=1)
        names = files(cluster, "t")
        assert copies(tmp_path, 3, names) == {2} and copies(tmp_path, 3, files(cluster, "once")) == {1}
        cluster.rows("drop table once")
        for number, worker in enumerate(cluster.workers[:2]):
            worker.kill()
            cluster.wait_state(worker.name, "down")
            assert cluster.value("select count(a) from t") == ROWS
            shutil.rmtree(next(tmp_path.glob(f"*{number}")) / "_skein")
            worker.start()
            cluster.wait_ready()
            wait_until(lambda: copies(tmp_path, 3, names) == {2} and cluster.value(
                "select min(copies) from skein.written_files") == 2, "the lost copies to be made again")


def test_a_damaged_file_is_not_copied(tmp_path):
    with start(tmp_path, 2) as cluster:
        cluster.rows("create table t as from numbers", write_copies=1)
        [file] = next(tmp_path.glob("*0")).glob("_skein/[!.]*/*/*")
        file.write_bytes(file.read_bytes().replace(b"PAR1", b"PAR2", 1))
        cluster.rows("drain worker w0")
        assert "checksum" in cluster.session.notices[0]
        assert not any(name.endswith(file.name) for name in on_disk(tmp_path, 1))
        cluster.rows("resume worker w0")


def test_a_commit_fails_if_its_copies_cannot_be_made(tmp_path):
    with start(tmp_path, 2, environment={"SKEIN_FAULTS": "copy.finish=fail"}) as cluster:
        assert "cannot make a copy" in str(failure(cluster.session, "create table t as from numbers"))
        assert failure(cluster.session, "from t").sqlstate == "42P01"


def test_draining_moves_files_and_rebalancing_brings_them_back(tmp_path):
    with start(tmp_path, 2, settings={"write_copies": 1}) as cluster:
        cluster.rows("create table t partition by (b) as from numbers")
        names = files(cluster, "t")
        cluster.rows("drain worker w1")
        cluster.workers[1].stop()
        cluster.wait_state("w1", "down")
        cluster.rows("forget worker w1")
        assert cluster.value("select count(a) from t") == ROWS
        (tmp_path / "new2").mkdir()
        cluster.add_worker(tmp_path / "new2").start()
        cluster.wait_ready()
        cluster.rows("rebalance")
        assert abs(len(on_disk(tmp_path, 2)) - len(names) / 2) <= 1
        wait_until(lambda: on_disk(tmp_path, 0) == names - on_disk(tmp_path, 2), "the old copies to go")
        assert cluster.value("select count(a) from t") == ROWS


def test_small_files_are_merged_in_the_background(tmp_path):
    with Cluster(Dataset.create(tmp_path, 2), ["--merge-seconds", 1]) as cluster:
        cluster.rows("create table t (n int, odd boolean) partition by (odd)")
        for n in range(20):
            cluster.rows(f"insert into t values ({n}, {n % 2})")
        wait_until(lambda: len(files(cluster, "t")) <= 6, "the files to be merged")
        assert cluster.rows("select n from t order by n") == [(n,) for n in range(20)]


def test_a_temporary_table_does_not_outlast_a_killed_coordinator(tmp_path):
    with start(tmp_path) as cluster, cluster.connect() as connection:
        connection.execute("create temporary table fleeting as from numbers")
        assert on_disk(tmp_path, 0) | on_disk(tmp_path, 1)
        cluster.coordinator.kill()
        faults.restart(cluster, cluster.coordinator)
        wait_until(lambda: not on_disk(tmp_path, 0) | on_disk(tmp_path, 1), "its files to be removed")
