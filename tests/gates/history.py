"""Writers and readers on node-local data, while processes die and disks go away. The history is then checked:
every acknowledged row is there once, and no read is short."""
import contextlib
import itertools
import random
import threading
import time
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path
from typing import Callable

import psycopg

from harness import Cluster, Dataset, wait_until
from harness.files import mount, unmount
from harness.process import Process

ROWS = 900  # of the table t, and so of each batch that is inserted
FAULTS = ("kill worker", "kill coordinator", "kill all", "unmount", "restart unmounted", "stop coordinator")
REST_SECONDS = 0.02
FAULTS_A_ROUND = 24  # on one cluster, since its table only grows


@dataclass
class History:
    acknowledged: set[int] = field(default_factory=set)
    attempted: set[int] = field(default_factory=set)
    counts: Counter[str] = field(default_factory=Counter)
    failures: list[str] = field(default_factory=list)

    def __str__(self) -> str:
        counts = ", ".join(f"{count} {what}" for what, count in sorted(self.counts.items()))
        return f"{len(self.failures)} violations; {counts}"


class Load:
    def __init__(self, cluster: Cluster, history: History) -> None:
        self.cluster, self.history = cluster, history
        self.batches = itertools.count()
        self.seen: set[int] = set()  # a batch that one read has shown must be in every later one
        self.stopping = threading.Event()

    def insert(self, connection: psycopg.Connection[tuple[int, ...]]) -> None:
        batch = next(self.batches)
        self.history.attempted.add(batch)
        connection.execute(f"insert into log select {batch}, a from t")
        self.history.acknowledged.add(batch)

    def rewrite(self, connection: psycopg.Connection[tuple[int, ...]]) -> None:
        """Seldom, so that the inserts get their turn."""
        self.stopping.wait(0.5)
        connection.execute("create or replace table log as from log")

    def read(self, connection: psycopg.Connection[tuple[int, ...]]) -> None:
        expected = self.history.acknowledged | self.seen
        rows = connection.execute("select batch, count(*), count(distinct a) from log group by batch").fetchall()
        found = {batch for batch, *_ in rows}
        if lost := expected - found:
            self.history.failures.append(f"a read lacks the batches {sorted(lost)}")
        if broken := [row for row in rows if row[1:] != (ROWS, ROWS) or row[0] not in self.history.attempted]:
            self.history.failures.append(f"a read has (batch, rows, distinct rows) {broken}")
        self.seen |= found

    def count(self, connection: psycopg.Connection[tuple[int, ...]]) -> None:
        if (counted := connection.execute("select count(*), count(distinct a) from t").fetchone()) != (ROWS, ROWS):
            self.history.failures.append(f"t has (rows, distinct rows) {counted}")

    def wait_for_progress(self) -> None:
        counts, before = self.history.counts, self.history.counts.copy()
        wait_until(lambda: all(counts[kind] > before[kind] for kind in ("inserts", "reads", "counts")), "progress")

    def connect(self) -> psycopg.Connection[tuple[int, ...]]:
        return self.cluster.connect(options="-c skein.small_query_rows=0 -c statement_timeout=100s")

    def repeat(self, action: Callable[[psycopg.Connection[tuple[int, ...]]], None]) -> None:
        while not self.stopping.wait(REST_SECONDS):
            with contextlib.suppress(psycopg.OperationalError), self.connect() as connection:
                while not self.stopping.wait(REST_SECONDS) and not connection.closed:
                    try:
                        action(connection)
                        self.history.counts[f"{action.__name__}s"] += 1
                    except psycopg.errors.QueryCanceled:
                        self.history.failures.append(f"a {action.__name__} hung")
                    except psycopg.Error:
                        self.history.counts[f"failed {action.__name__}s"] += 1


def strike(cluster: Cluster, fault: str, worker: Process, folder: Path, seconds: float) -> None:
    victims = {"kill worker": [worker], "restart unmounted": [worker], "kill coordinator": [cluster.coordinator],
               "kill all": cluster.processes}.get(fault, [])
    for victim in victims:
        victim.kill()
    if fault == "stop coordinator":
        cluster.coordinator.stop()
        victims = [cluster.coordinator]
    if "unmount" in fault:
        unmount(folder)
    for victim in victims:
        victim.start()
    if "unmount" in fault:
        time.sleep(seconds)
        mount(folder)
    cluster.wait_ready()


def run_round(root: Path, seeds: range, history: History) -> None:
    data = Dataset.create(root, workers=3)
    data.add("t", f"select i as a from range({ROWS}) r(i)", "even")
    with Cluster(data, ["--merge-seconds", 1]) as cluster:
        cluster.rows("create table log (batch int, a bigint)")
        load = Load(cluster, history)
        actions = [load.insert, load.insert, load.rewrite, load.read, load.count]
        threads = [threading.Thread(target=load.repeat, args=[action]) for action in actions]
        for thread in threads:
            thread.start()
        try:
            for seed in seeds:
                dice, fault = random.Random(seed), FAULTS[seed % len(FAULTS)]
                load.wait_for_progress()
                time.sleep(dice.random() / 4)
                victim = dice.randrange(len(cluster.workers))
                strike(cluster, fault, cluster.workers[victim], data.folders[victim], dice.random() / 2)
                history.counts["faults"] += 1
        finally:
            load.stopping.set()
            for thread in threads:
                thread.join()
        with load.connect() as connection:
            for action in load.insert, load.read, load.count:
                action(connection)
        if "state is old" in cluster.coordinator.log():
            history.failures.append("the coordinator took its own state for an old one")


def run_history(root: Path, seeds: range) -> History:
    """Each seed is one fault. Its moment among the statements is left to chance."""
    history = History()
    for first in range(0, len(seeds), FAULTS_A_ROUND):
        history.acknowledged, history.attempted = set(), set()
        run_round(root / str(first), seeds[first:first + FAULTS_A_ROUND], history)
    return history
