"""Two coordinators on one PostgreSQL, under a load of writes, while the leader is killed, frozen or cut off."""
import contextlib
import itertools
import threading
import time
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import psycopg

from harness import Dataset, wait_until
from harness.postgres import Postgres
from harness.standby import StandbyCluster

ROWS = 200  # of each batch
FAULTS = ("kill", "freeze", "cut off")


@dataclass
class Outcome:
    acknowledged: set[int] = field(default_factory=set)
    outages: list[float] = field(default_factory=list)
    failures: list[str] = field(default_factory=list)

    def __str__(self) -> str:
        return (f"{len(self.outages)} failovers, the longest {max(self.outages):.1f} s; "
                f"{len(self.acknowledged)} acknowledged commits; {len(self.failures)} violations")


def connect(cluster: StandbyCluster) -> psycopg.Connection[Any]:
    """libpq gives each host its own connect_timeout only when it blocks, which psycopg 3.1.7 does not let it."""
    link = psycopg.pq.PGconn.connect(cluster.conninfo.encode())
    if link.status != psycopg.pq.ConnStatus.OK:
        raise psycopg.OperationalError(link.error_message.decode())
    connection: psycopg.Connection[Any] = psycopg.Connection(link)
    connection.autocommit = True
    return connection


def insert_batches(cluster: StandbyCluster, numbers: "itertools.count[int]", outcome: Outcome,
                   stopping: threading.Event) -> None:
    """A connection to a frozen leader waits until that wakes, so each batch has a new one."""
    while not stopping.wait(0.02):
        with contextlib.suppress(psycopg.Error), connect(cluster) as connection:
            batch = next(numbers)
            connection.execute(f"insert into log select {batch}, a from t")
            outcome.acknowledged.add(batch)


def check_log(cluster: StandbyCluster, outcome: Outcome) -> bool:
    """False if no query runs yet."""
    expected = set(outcome.acknowledged)
    try:
        with connect(cluster) as connection:
            counts = dict(connection.execute("select batch, count(a) from log group by batch").fetchall())
            connection.execute("select sum(a) from t")
    except psycopg.Error:
        return False
    if lost := expected - counts.keys():
        outcome.failures.append(f"the batches {sorted(lost)} are lost")
    if set(counts.values()) - {ROWS}:
        outcome.failures.append(f"some batch is not whole: {counts}")
    return True


def depose(cluster: StandbyCluster, fault: str, outcome: Outcome) -> None:
    old = cluster.leader()
    link = cluster.links[old]
    # The old leader is asked to drop the table just as it gets its voice back.
    with psycopg.connect(cluster.conninfo_of(old), autocommit=True) as stale:
        began = time.monotonic()
        link.blocked = fault == "cut off"
        {"kill": old.kill, "freeze": old.freeze, "cut off": lambda: None}[fault]()
        wait_until(lambda: cluster.leaders([c for c in cluster.coordinators if c is not old]), "a new leader")
        wait_until(lambda: check_log(cluster, outcome), "queries to run again")
        outcome.outages.append(time.monotonic() - began)
        with contextlib.suppress(psycopg.Error):
            stale.pgconn.send_query(b"drop table log")
        link.blocked = False
        old.start() if fault == "kill" else old.thaw()
        with contextlib.suppress(psycopg.Error):
            result = stale.pgconn.get_result()
            if result and result.status == psycopg.pq.ExecStatus.COMMAND_OK:
                outcome.failures.append(f"the old leader committed after a {fault}")
        stale.close()
    wait_until(lambda: cluster.readiness(old) == "this coordinator is a standby", "the old leader to stand by")


def run_failovers(root: Path, count: int) -> Outcome:
    outcome, stopping, numbers = Outcome(), threading.Event(), itertools.count()
    data = Dataset.create(root, workers=2)
    data.add("t", f"select i as a from range({ROWS}) r(i)", "even")
    with Postgres() as postgres, StandbyCluster(data, postgres) as cluster:
        cluster.rows("create table log (batch int, a bigint)")
        writers = [threading.Thread(target=insert_batches, args=[cluster, numbers, outcome, stopping]) for _ in "ab"]
        for writer in writers:
            writer.start()
        try:
            for fault in itertools.islice(itertools.cycle(FAULTS), count):
                before = len(outcome.acknowledged)
                wait_until(lambda: len(outcome.acknowledged) > before + 1, "some writes")
                depose(cluster, fault, outcome)
        finally:
            stopping.set()
            for coordinator in (c for c in cluster.coordinators if c.running):
                coordinator.thaw()
            for writer in writers:
                writer.join()
        wait_until(lambda: check_log(cluster, outcome), "a last query")
        cluster.wait_ready()
        if any("state is old" in coordinator.log() for coordinator in cluster.coordinators):
            outcome.failures.append("a new leader took the files of an unfinished write for a sign of an old state")
    return outcome
