"""Storage that goes away is missing, not deleted: its tables give the whole answer or an error that says what to do."""
import contextlib
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest

from harness import Cluster, Dataset, faults, wait_until
from harness.files import eventually, failure, mount, numbers, unmount, without_state, write, written_files

COUNT = "select count(a) from t"


@pytest.fixture
def folders(tmp_path):
    """Each of two workers has two files of t, of 100 rows each."""
    made = Dataset.create(tmp_path, workers=2).folders
    for number in range(4):
        write(made[number // 2] / f"t/part-{number}.parquet", numbers(0, 100))
    return made


@pytest.fixture
def other_file_system(tmp_path):
    with tempfile.TemporaryDirectory(dir="/dev/shm") as name:
        assert os.stat(name).st_dev != tmp_path.stat().st_dev
        yield Path(name)


def assert_missing(cluster, folder, sql=COUNT):
    message = failure(cluster, sql)
    assert str(folder) in message and "bring the files back" in message and "ACCEPT WORKER w1" in message


@pytest.mark.sanitize
def test_a_worker_that_comes_back_on_an_empty_folder(folders):
    write(folders[0] / "other.parquet", numbers(0, 7))
    with Cluster(folders) as cluster:
        cluster.workers[1].kill()
        unmount(folders[1])
        for process in cluster.workers[1], cluster.coordinator, cluster.workers[1]:
            faults.restart(cluster, process)
            assert_missing(cluster, folders[1])
        assert cluster.value("select count(a) from other") == 7
        write(folders[1] / "t/stray.parquet", numbers(0, 1))
        assert_missing(cluster, folders[1])

        mount(folders[1])
        eventually(cluster, COUNT, 400)
        unmount(folders[1])
        assert_missing(cluster, folders[1])
        cluster.rows("accept worker w1")
        assert cluster.value(COUNT) == 200
        faults.restart(cluster, cluster.coordinator)
        assert cluster.value(COUNT) == 200


def test_files_that_come_back_one_by_one_give_no_short_answer(folders):
    with Cluster(folders) as cluster:
        unmount(folders[1])
        assert_missing(cluster, folders[1])
        (folders[1] / "t").mkdir()
        shutil.copy(folders[1].with_suffix(".disk") / "t/part-2.parquet", folders[1] / "t")
        faults.restart(cluster, cluster.workers[1])
        assert "part-3" in failure(cluster, COUNT)
        shutil.copy(folders[1].with_suffix(".disk") / "t/part-3.parquet", folders[1] / "t")
        assert cluster.value(COUNT) == 400


def test_a_worker_on_another_file_system_is_believed_only_if_it_has_everything(folders, other_file_system):
    with Cluster(folders) as cluster:
        shutil.copytree(folders[1] / "t", other_file_system / "t")
        (other_file_system / "t/part-3.parquet").unlink()
        faults.set_flag(cluster.workers[1], "--data", other_file_system)
        faults.restart(cluster, cluster.workers[1])
        assert_missing(cluster, other_file_system)

        cluster.workers[1].kill()
        write(other_file_system / "t/part-3.parquet", numbers(0, 5))
        faults.restart(cluster, cluster.workers[1])
        assert_missing(cluster, other_file_system)
        cluster.rows("accept worker w1")
        assert cluster.value(COUNT) == 305


@pytest.mark.parametrize("while_down", [False, True])
def test_a_link_that_loses_its_target(folders, tmp_path, while_down):
    target = tmp_path / "archive"
    write(target / "old.parquet", numbers(0, 50))
    (folders[1] / "t/old").symlink_to(target)
    with Cluster(folders) as cluster:
        assert cluster.value(COUNT) == 450
        if while_down:
            cluster.workers[1].kill()
        target.rename(tmp_path / "away")
        if while_down:
            faults.restart(cluster, cluster.workers[1])
        assert_missing(cluster, folders[1])
        assert '"t/old" on w1' in failure(cluster, COUNT)
        target.mkdir()
        assert_missing(cluster, folders[1])
        target.rmdir()
        (tmp_path / "away").rename(target)
        assert cluster.value(COUNT) == 450

        target.rename(tmp_path / "away")
        assert_missing(cluster, folders[1])
        cluster.rows("accept worker w1")
        faults.restart(cluster, cluster.workers[1])
        assert cluster.value(COUNT) == 400


def test_a_linked_disk_that_leaves_its_empty_mount_point(folders, tmp_path, other_file_system):
    write(other_file_system / "old.parquet", numbers(0, 50))
    (tmp_path / "disk").symlink_to(other_file_system)
    (folders[1] / "t/old").symlink_to(tmp_path / "disk")
    with Cluster(folders) as cluster:
        assert cluster.value(COUNT) == 450
        cluster.workers[1].kill()
        (tmp_path / "disk").unlink()
        (tmp_path / "disk").mkdir()
        faults.restart(cluster, cluster.workers[1])
        assert_missing(cluster, folders[1])


@contextlib.contextmanager
def bind_mounted(source, point):
    point.mkdir(exist_ok=True)
    if subprocess.run(["mount", "--bind", source, point], capture_output=True).returncode:
        pytest.skip("mounting needs root")
    try:
        yield
    finally:
        subprocess.run(["umount", "--lazy", point], check=True)


def test_a_real_unmount_of_one_partition(folders, tmp_path):
    write(tmp_path / "archive/old.parquet", numbers(0, 50))
    with Cluster(folders) as cluster:
        with bind_mounted(tmp_path / "archive", folders[1] / "t/old"):
            eventually(cluster, COUNT, 450)
        assert_missing(cluster, folders[1])
        with bind_mounted(tmp_path / "archive", folders[1] / "t/old"):
            assert cluster.value(COUNT) == 450


def test_a_folder_that_cannot_be_listed_in_a_data_folder_that_cannot_be_written(folders):
    write(folders[1] / "t/locked/old.parquet", numbers(0, 50))
    cluster = Cluster(folders)
    if os.geteuid() == 0:
        cluster.workers[1].command[:0] = ["setpriv", "--bounding-set=-dac_override,-dac_read_search"]
    folders[1].chmod(0o555)
    with cluster:
        assert cluster.value(COUNT) == 450
        (folders[1] / "t/locked").chmod(0)
        assert_missing(cluster, folders[1])
        assert "Permission denied" in failure(cluster, COUNT)
        (folders[1] / "t/locked").chmod(0o755)
        assert cluster.value(COUNT) == 450
    folders[1].chmod(0o755)


def test_files_deleted_from_a_healthy_folder_just_leave(folders, other_file_system):
    write(other_file_system / "old.parquet", numbers(0, 50))
    (folders[1] / "t/old").symlink_to(other_file_system)
    with Cluster(folders) as cluster:
        (folders[1] / "t/old").unlink()
        assert cluster.value(COUNT) == 400
        cluster.workers[1].kill()
        (folders[1] / "t/part-2.parquet").unlink()
        faults.restart(cluster, cluster.workers[1])
        assert cluster.value(COUNT) == 300
        shutil.rmtree(folders[1] / "t")
        assert cluster.value(COUNT) == 200
        faults.restart(cluster, cluster.workers[1])
        assert cluster.value(COUNT) == 200


def test_a_replica_stands_in_for_missing_files(tmp_path):
    data = Dataset.create(tmp_path, workers=2)
    data.add("t", numbers(0, 400), "replicated")
    with Cluster(data) as cluster:
        unmount(data.folders[1])
        assert cluster.value(COUNT) == 400
        unmount(data.folders[0])
        assert "ACCEPT WORKER" in failure(cluster, COUNT)


def test_one_accept_serves_all_who_share_the_folder(folders):
    with Cluster([folders[0]] * 2) as cluster:
        unmount(folders[0])
        assert "ACCEPT WORKER" in failure(cluster, COUNT)
        cluster.rows("accept worker w1")
        assert "does not exist" in failure(cluster, COUNT)


@pytest.mark.sanitize
@pytest.mark.parametrize("remedy", ["accept", "forget"])
def test_a_written_table_loses_only_the_rows_that_are_given_up(folders, remedy):
    count = "select count(a) from kept"
    with Cluster(folders) as cluster:
        cluster.rows("create table kept as from t", write_copies=1)
        files = written_files(folders)
        cluster.workers[1].kill()
        if remedy == "accept":
            unmount(folders[1])
            faults.restart(cluster, cluster.workers[1])
            assert_missing(cluster, folders[1], count)
        else:
            cluster.wait_state("w1", "down")
            assert "w1" in failure(cluster, count)
        cluster.rows(f"{remedy} worker w1")
        faults.restart(cluster, cluster.coordinator)
        assert cluster.value(count) == 200

        if remedy == "accept":
            mount(folders[1])
        else:
            cluster.workers[1].start()
        eventually(cluster, count, 400)
        assert written_files(folders) == files


@pytest.mark.sanitize
def test_without_a_state_a_new_coordinator_waits_for_the_old_members(folders):
    with without_state(Cluster(folders)) as cluster:
        for _ in range(2):
            cluster.workers[1].freeze()
            cluster.coordinator.restart()
            cluster.wait_state("w0", "up")
            assert cluster.states() == {"w0": "up", "w1": "down"}
            assert "worker w1 was a member" in cluster.value("select problem from skein.tables")
            with faults.in_background(cluster, COUNT) as (_, result):
                wait_until(result.running, "the query to start")
                cluster.workers[1].thaw()
                assert result.result().get_value(0, 0) == b"400"
            cluster.wait_ready()

        cluster.workers[1].kill()
        faults.restart(cluster, cluster.coordinator)
        assert "FORGET WORKER w1" in failure(cluster, COUNT)
        cluster.rows("forget worker w1")
        assert cluster.value(COUNT) == 200
        faults.restart(cluster, cluster.coordinator)
        assert cluster.value(COUNT) == 200


def test_without_a_state_one_worker_speaks_for_a_shared_folder(folders):
    with without_state(Cluster([folders[0]] * 2)) as cluster:
        cluster.workers[1].kill()
        faults.restart(cluster, cluster.coordinator)
        assert cluster.value(COUNT) == 200
