"""Commits check what they read, and files are removed only when the state is sure that nothing needs them."""
import contextlib
import shutil
import sqlite3
import subprocess
from concurrent.futures import ThreadPoolExecutor

import psycopg
import pytest

from harness import BINARY, Cluster, Dataset, faults, wait_until
from harness.files import numbers, written_files


@pytest.fixture
def data(tmp_path):
    data = Dataset.create(tmp_path, workers=2)
    data.add("t", numbers(0, 1000), "even")
    return data


def back_up(cluster, destination):
    command = [BINARY, "backup", "--state", cluster.directory / "state", destination]
    return subprocess.run(command, capture_output=True, text=True, timeout=60)


def restart_on(cluster, state):
    faults.set_flag(cluster.coordinator, "--state", state)
    faults.restart(cluster, cluster.coordinator)


def settle(cluster, data):
    """Once a table that is written now has had its files removed, any earlier removal has been made too."""
    before = written_files(data.folders)
    cluster.rows("create table fleeting as from t")
    added = written_files(data.folders) - before
    cluster.rows("drop table fleeting")
    wait_until(lambda: not added & written_files(data.folders), "the newest files to be removed")


@pytest.mark.sanitize
def test_no_insert_is_lost_to_a_table_that_is_replaced_from_itself(data):
    with Cluster(data) as cluster, ThreadPoolExecutor(3) as pool:
        cluster.rows("create table log as select -1 as a")

        def insert(values):
            acknowledged = []
            with cluster.connect() as connection:
                for value in values:
                    with contextlib.suppress(psycopg.errors.SerializationFailure):
                        connection.execute(f"insert into log values ({value})")
                        acknowledged.append(value)
            return acknowledged

        writers = [pool.submit(insert, range(first, 40, 2)) for first in (0, 1)]
        while not all(writer.done() for writer in writers):
            with contextlib.suppress(psycopg.errors.SerializationFailure):
                cluster.rows("create or replace table log as from log")
        expected = sorted([-1, *writers[0].result(), *writers[1].result()])
        assert [a for a, in cluster.rows("from log order by a")] == expected

        cluster.rows("create or replace table log as select 0 as a where false")
        assert sum(map(len, pool.map(insert, [range(10)] * 3))) == cluster.value("select count(a) from log") == 30


@pytest.mark.sanitize
@pytest.mark.parametrize("copy", ["backup", "cp"])
@pytest.mark.parametrize("restarted", [False, True])
def test_an_old_state_removes_nothing_and_says_so(data, tmp_path, copy, restarted):
    with Cluster(data) as cluster:
        cluster.rows("create table kept as from t")
        if copy == "backup":
            assert back_up(cluster, tmp_path / "old").returncode == 0
        else:
            cluster.coordinator.freeze()
            shutil.copytree(cluster.directory / "state", tmp_path / "old")
            cluster.coordinator.thaw()
        if restarted:
            faults.restart(cluster, cluster.coordinator)
        cluster.rows("insert into kept from t")
        files = written_files(data.folders)

        restart_on(cluster, tmp_path / "old")
        assert cluster.value("select count(a) from kept") == 1000
        assert "state is old" in cluster.coordinator.log() and "newest --state" in cluster.coordinator.log()
        cluster.rows("drop table kept")
        settle(cluster, data)
        assert written_files(data.folders) == files

        restart_on(cluster, cluster.directory / "state")
        assert cluster.value("select count(a) from kept") == 2000
        cluster.rows("drop table kept")
        wait_until(lambda: not written_files(data.folders), "the files to be removed")
        wait_until(lambda: all(f"removed {file}" in cluster.logs(1000) for file in files), "each removal to be logged")


def test_a_backup_keeps_the_files_of_a_write_that_was_under_way(data, tmp_path):
    with Cluster(data) as cluster:
        cluster.workers[1].freeze()
        with faults.in_background(cluster, "create table kept as from t") as (_, result):
            wait_until(lambda: written_files(data.folders), "the first file")
            assert back_up(cluster, tmp_path / "old").returncode == 0
            cluster.workers[1].thaw()
            result.result()
        files = written_files(data.folders)
        restart_on(cluster, tmp_path / "old")
        settle(cluster, data)
        assert written_files(data.folders) == files


def test_a_backup_is_whole_or_absent(data, tmp_path):
    with Cluster(data) as cluster:
        cluster.rows("create view v as from t")
        add = [BINARY, "user", "add", "ada", "--state", cluster.directory / "state"]
        subprocess.run(add, input="a password\n", text=True, check=True)
        assert back_up(cluster, tmp_path / "backups/first").returncode == 0
        users = (cluster.directory / "state/users.json").read_text()
        assert (tmp_path / "backups/first/users.json").read_text() == users
        again = back_up(cluster, tmp_path / "backups/first")
        assert again.returncode == 1 and "new or empty" in again.stderr
        assert [path.name for path in (tmp_path / "backups").iterdir()] == ["first"]
    absent = subprocess.run([BINARY, "backup", "--state", tmp_path, tmp_path / "x"], capture_output=True, text=True)
    assert absent.returncode == 1 and "is not a state folder" in absent.stderr


def alter_state(state, sql):
    with contextlib.closing(sqlite3.connect(state / "catalog/catalog.db")) as database, database:
        database.execute(sql)


@pytest.mark.parametrize(
    "damage, cause",
    [
        ("update records set value = json_set(value, '$.version', 99) where kind = 'head'", "format version 99"),
        ("update records set value = '{' where kind = 'file'", "is damaged: the file"),
        ("delete from records where kind = 'shape'", "is damaged: the file"),
        (None, "is damaged"),
    ],
)
def test_the_coordinator_refuses_a_store_that_it_cannot_trust(data, damage, cause):
    with Cluster(data) as cluster:
        cluster.coordinator.stop()
        if damage:
            alter_state(cluster.directory / "state", damage)
        else:
            (cluster.directory / "state/catalog/catalog.db").write_text("not a database " * 100)
        cluster.coordinator.start()
        assert cluster.coordinator.wait() == 1 and cause in cluster.coordinator.log()


def test_workers_remove_nothing_for_a_coordinator_that_was_replaced(data, tmp_path):
    with Cluster(data) as cluster:
        assert back_up(cluster, tmp_path / "newer").returncode == 0
        later = "update records set value = json_set(value, '$.epoch', 1 << 60) where kind = 'head'"
        alter_state(tmp_path / "newer", later)
        restart_on(cluster, tmp_path / "newer")
        restart_on(cluster, cluster.directory / "state")
        cluster.rows("create table kept as from t")
        files = written_files(data.folders)
        cluster.rows("drop table kept")
        wait_until(lambda: all("refused to remove" in worker.log() for worker in cluster.workers), "the refusals")
        assert written_files(data.folders) == files
