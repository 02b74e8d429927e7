"""A change to one table costs, and delays, only that table."""
import os
import shutil
import threading

import psutil
import pytest

from harness import Cluster, Dataset, faults, wait_until
from harness.files import eventually, failure, numbers, write

STALL = {"SKEIN_FAULTS": "describe.slow=fail@*"}  # a large file then takes for ever


def large_text(path):
    path.parent.mkdir(exist_ok=True)
    path.with_name(".partial").write_text("a\n" + "1234567\n" * 700_000)
    path.with_name(".partial").replace(path)


def many_files(folder, count):
    write(folder / "0.parquet", numbers(0, 3))
    for number in range(1, count):
        os.link(folder / "0.parquet", folder / f"{number}.parquet")


@pytest.mark.sanitize
def test_a_slow_file_delays_only_its_own_table(tmp_path):
    write(tmp_path / "slow/old.parquet", numbers(0, 10))
    with Cluster([tmp_path] * 2, environment=STALL) as cluster:
        large_text(tmp_path / "slow/new.csv")
        wait_until(lambda: "describe.slow" in cluster.logs(), "the file to be read")
        write(tmp_path / "quick.parquet", numbers(0, 5))
        assert cluster.value("select count(a) from quick") == 5
        cluster.rows("create table kept as from quick")
        assert cluster.value("select count(a) from slow") == 10
        assert "does not exist" in failure(cluster, "from mistyped")


def test_a_slow_digest_delays_only_its_own_table(tmp_path):
    first, second = Dataset.create(tmp_path, workers=2).folders
    large_text(first / "copied.csv")
    shutil.copy(first / "copied.csv", second)
    with Cluster([first]) as cluster:
        joiner = cluster.add_worker(second)
        joiner.environment.update(STALL)
        joiner.start()
        wait_until(lambda: "describe.slow" in joiner.log(), "the digest to begin")
        write(first / "quick.parquet", numbers(0, 5))
        assert cluster.value("select count(a) from quick") == 5
        assert cluster.value("select count(a) from copied") == 700_000
        assert cluster.states()["w1"] == "down"
        joiner.environment.clear()
        faults.restart(cluster, joiner)
        assert cluster.value("select replica_files from skein.tables where name = 'copied'") == 1


def test_a_file_is_not_read_again_after_a_restart(tmp_path):
    large_text(tmp_path / "t.csv")
    with Cluster([tmp_path] * 3) as cluster:
        for process in cluster.processes:
            process.kill()
            process.environment["SKEIN_FAULTS"] = "describe.slow=kill"
        for process in cluster.processes:
            process.start()
        cluster.wait_ready()
        assert cluster.value("select count(a) from t") == 700_000


def test_a_mistyped_name_looks_at_no_file(tmp_path):
    """A file that is changed through another hard link sends no notice, so only a rescan would see it."""
    data, outside = tmp_path / "data", tmp_path / "outside.parquet"
    many_files(data / "t", 2000)
    os.link(data / "t/0.parquet", outside)
    with Cluster([data]) as cluster:
        outside.write_text("broken")
        for _ in range(5):
            assert "does not exist" in failure(cluster, "from mistyped")
        assert cluster.workers[0].log().count("cannot read") < 1000, "polling finds a few, and a rescan all"


@pytest.mark.sanitize
def test_a_listing_of_many_pages_and_a_burst_of_changes(tmp_path):
    many_files(tmp_path / "t", 3000)
    with Cluster([tmp_path] * 2) as cluster:
        assert cluster.rows("select rows, replica_files from skein.tables") == [(9000, 3000)]
        cluster.workers[0].freeze()
        for number in range(1, 3000):
            (tmp_path / f"t/{number}.parquet").unlink()
        cluster.workers[0].thaw()
        eventually(cluster, "select count(a) from t", 3)


def test_a_folder_that_is_renamed_into_a_table_appears_whole(tmp_path):
    write(tmp_path / "t/first.parquet", numbers(0, 1))
    many_files(tmp_path / ".staged", 600)
    with Cluster([tmp_path] * 2) as cluster:
        (tmp_path / ".staged").rename(tmp_path / "t/new")
        seen = set()
        wait_until(lambda: seen.add(cluster.value("select rows from skein.tables")) or 1801 in seen, "the new files")
        assert seen <= {1, 1801}


def test_a_steady_stream_of_files_does_not_hold_its_table_back(tmp_path):
    many_files(tmp_path / ".models", 1)
    write(tmp_path / "t/first.parquet", numbers(0, 1))
    stop = threading.Event()

    def add_files():
        for number in range(20000):
            if not stop.wait(0.001):
                shutil.copy(tmp_path / ".models/0.parquet", tmp_path / "t/.next")
                (tmp_path / "t/.next").rename(tmp_path / f"t/{number}.parquet")

    with Cluster([tmp_path]) as cluster:
        stream = threading.Thread(target=add_files)
        stream.start()
        try:
            wait_until(lambda: cluster.value("select rows from skein.tables") > 600, "some of the files")
            assert stream.is_alive()
        finally:
            stop.set()
            stream.join()


def test_a_file_replaced_during_a_query_restarts_it(tmp_path):
    write(tmp_path / "t.parquet", numbers(0, 10))
    with Cluster([tmp_path], environment={"SKEIN_FAULTS": "task.verify=stop"}) as cluster:
        with faults.in_background(cluster, "select sum(a) from t") as (_, result):
            wait_until(lambda: psutil.Process(cluster.workers[0].pid).status() == "stopped", "the file to be read")
            write(tmp_path / "t.parquet", numbers(0, 100))
            cluster.workers[0].thaw()
            assert result.result().get_value(0, 0) == b"4950"
        assert "changed" in faults.last_retries(cluster)
