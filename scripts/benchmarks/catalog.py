"""What the catalog costs: to start on many files, to take in a change, and to do nothing."""
import tempfile
import time
from argparse import Namespace
from pathlib import Path
from typing import Callable

from harness import Cluster
from harness.files import numbers, write
from harness.process import memory

from .engines import Skein
from .measure import settle
from .report import Report

WORKERS = 3
WORKER_MEMORY = 256 << 20
FILES_A_FOLDER = 1000
IDLE_SECONDS = 20
CHANGES = 5
INSERTS, COMPARED = 1600, 200
EVENTS = """select i as id, i::int % 7 as kind, date '2024-01-01' + i::int as day, i / 3 as amount, 'x' || i as note
            from range(10) r(i)"""


def add_file(folder: Path, number: int, content: bytes) -> None:
    path = folder / f"events/batch={number // FILES_A_FOLDER}/part-{number}.parquet"
    path.parent.mkdir(parents=True, exist_ok=True)
    path.with_name(".next").write_bytes(content)
    path.with_name(".next").rename(path)


def cpu_of(engine: Skein, action: Callable[[], object]) -> float:
    """Of all processes, with whatever they go on to do."""
    before = engine.cpu_seconds()
    action()
    settle(engine)
    return engine.cpu_seconds() - before


def start(cluster: Cluster) -> None:
    """It asks seldom, since each question costs CPU too."""
    for process in cluster.processes:
        process.restart()
    time.sleep(0.5)
    while cluster.psql("-Atc", "select count(*) from skein.workers where state = 'up'").stdout != f"{WORKERS}\n":
        assert all(process.running for process in cluster.processes)
        time.sleep(1)


def measure_files(report: Report, folder: Path, count: int, limits_start: bool) -> None:
    label = f"{count:,} files"
    with Cluster([folder] * WORKERS, worker_flags=["--memory", WORKER_MEMORY]) as cluster:
        cluster.rows("create table other as select 1 as a")
        engine = Skein("skein", cluster)
        empty = memory(cluster.coordinator.pid, "VmRSS")
        for process in cluster.processes:
            process.stop()
        write(folder / ".model", EVENTS)
        content = (folder / ".model").read_bytes()
        for number in range(count):
            add_file(folder, number, content)

        for name, limit in ("start", 20), ("restart", 5):
            start(cluster)
            settle(engine)
            report.add(f"{label}: {name}", engine.cpu_seconds(), "CPU s", at_most=limit if limits_start else None)
            held = (memory(cluster.coordinator.pid, "VmRSS") - empty) / count
            most = None if limits_start else 1000
            report.add(f"{label}: the coordinator's memory after a {name}", held, "bytes a file", at_most=most)
            peak = max(memory(worker.pid, "VmHWM") for worker in cluster.workers)
            report.add(f"{label}: a worker's peak in a {name}", peak / WORKER_MEMORY, "x --memory", at_most=1)
        cluster.wait_ready()

        def let_file_be_seen(number: int) -> None:
            add_file(folder, number, content)
            time.sleep(0.5)

        cost = sum(cpu_of(engine, lambda: let_file_be_seen(number)) for number in range(count, count + CHANGES))
        assert cluster.value("select rows from skein.tables where name = 'events'") == (count + CHANGES) * 10
        report.add(f"{label}: one new file", cost / CHANGES, "CPU s", at_most=0.2)
        cost = sum(cpu_of(engine, lambda: cluster.rows("insert into other values (2)")) for _ in range(CHANGES))
        report.add(f"{label}: an INSERT into another table", cost / CHANGES, "CPU s", at_most=0.1)
        cost = cpu_of(engine, lambda: time.sleep(IDLE_SECONDS))
        report.add(f"{label}: idle", 100 * cost / IDLE_SECONDS, "% of a core", at_most=1)


def measure_inserts(report: Report, folder: Path) -> None:
    write(folder / "t.parquet", numbers(0, 1))
    with Cluster([folder] * WORKERS) as cluster, cluster.connect() as connection:
        engine = Skein("skein", cluster)
        connection.execute("create table log (a int)")
        marks = []
        for number in range(INSERTS + 1):
            marks.append((time.perf_counter(), engine.cpu_seconds()))
            connection.execute(f"insert into log values ({number})")
        assert cluster.value("select count(a) from log") == INSERTS + 1
    for index, what in enumerate(["time", "CPU"]):
        first, last = (marks[end][index] - marks[end - COMPARED][index] for end in (COMPARED, INSERTS))
        measure = f"The {what} of the last {COMPARED} of {INSERTS:,} one-row INSERTs"
        report.add(measure, last / first, "x the first", at_most=1.5)


def catalog(report: Report, options: Namespace) -> None:
    """20,000 and 200,000 small files that three workers share, and many small INSERTs"""
    for count in 20_000, 200_000:
        with tempfile.TemporaryDirectory() as folder:
            measure_files(report, Path(folder), round(count * options.scale), limits_start=count == 20_000)
    with tempfile.TemporaryDirectory() as folder:
        measure_inserts(report, Path(folder))
