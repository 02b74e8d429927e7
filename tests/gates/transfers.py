"""Concurrent transfers between two tables, while processes are killed and a disk is wiped.

The total never changes, every acknowledged transfer is in the ledger, and each balance is what the ledger makes it.
"""
import contextlib
import itertools
import random
import shutil
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Iterator

import psycopg

from harness import Cluster, Dataset, wait_until

ACCOUNTS, OPENING, CLIENTS = 8, 1000, 3
TOTAL = 2 * ACCOUNTS * OPENING
Connection = psycopg.Connection[Any]


@dataclass
class Outcome:
    acknowledged: set[int] = field(default_factory=set)
    conflicts: int = 0
    audits: int = 0
    faults: list[str] = field(default_factory=list)
    failures: list[str] = field(default_factory=list)


class Bank:
    def __init__(self, cluster: Cluster, folders: list[Path], seed: int, isolation: str) -> None:
        self.cluster, self.folders, self.seed, self.isolation = cluster, folders, seed, isolation
        self.outcome = Outcome()
        self.stopping = threading.Event()
        self.numbers = itertools.count()

    def open(self) -> None:
        for table in "checking", "savings":
            self.cluster.rows(f"create table {table} clustered by (id) into 4 buckets as "
                              f"select i as id, {OPENING} as balance from range({ACCOUNTS}) r(i)")
        self.cluster.rows("create table ledger (number bigint, source int, target int, amount int)")

    @contextlib.contextmanager
    def connection(self) -> Iterator[Connection]:
        with contextlib.closing(self.cluster.connect()) as connection:
            connection.execute("set statement_timeout = '60s'")
            yield connection

    def transfer(self, connection: Connection, draw: random.Random) -> None:
        """It writes back a balance that it has read, which only REPEATABLE READ makes safe."""
        number, amount = next(self.numbers), draw.randint(-50, 50)
        source, target = draw.randrange(ACCOUNTS), draw.randrange(ACCOUNTS)
        connection.execute(f"begin isolation level {self.isolation}")
        [(balance,)] = connection.execute("select balance from checking where id = %s", [source])
        time.sleep(draw.choice([0, 0, 0.5]))  # so that others commit between the read and the write
        connection.execute("update checking set balance = %s where id = %s", [balance - amount, source])
        connection.execute("update savings set balance = balance + %s where id = %s", [amount, target])
        connection.execute("insert into ledger values (%s, %s, %s, %s)", [number, source, target, amount])
        connection.execute("commit")
        self.outcome.acknowledged.add(number)

    def audit(self, connection: Connection, draw: random.Random) -> None:
        connection.execute("begin isolation level repeatable read")
        sums = [connection.execute(f"select sum(balance) from {table}").fetchall()[0][0]
                for table in draw.sample(["checking", "savings"], 2)]
        connection.execute("commit")
        self.outcome.audits += 1
        if sum(sums) != TOTAL:
            self.outcome.failures.append(f"an audit found {sum(sums)} in all")
        time.sleep(0.05)

    def serve(self, client: int) -> None:
        draw = random.Random(self.seed * 100 + client)
        while not self.stopping.is_set():
            try:
                with self.connection() as connection:
                    while not self.stopping.is_set():
                        (self.transfer if client < CLIENTS else self.audit)(connection, draw)
            except psycopg.errors.SerializationFailure:
                self.outcome.conflicts += 1
            except psycopg.Error as error:
                if "timeout" in str(error) or error.sqlstate == "XX000" or not self.outcome.faults:
                    self.outcome.failures.append(f"a client got: {error}")
                time.sleep(0.05)

    def has_two_copies(self) -> bool:
        return bool(self.cluster.value("select min(copies) >= 2 from skein.written_files"))

    def strike(self, draw: random.Random, fault: str) -> None:
        victim = self.cluster.coordinator if fault == "coordinator" else draw.choice(self.cluster.workers)
        if fault == "wipe":
            self.cluster.wait_for("every file to have two copies", self.has_two_copies)
        self.outcome.faults.append(f"{fault} {victim.name}")
        victim.kill()
        if fault == "wipe":
            shutil.rmtree(self.folders[self.cluster.workers.index(victim)] / "_skein", ignore_errors=True)
        victim.start()
        self.cluster.wait_ready()

    def await_transfers(self, count: int) -> None:
        goal = len(self.outcome.acknowledged) + count
        wait_until(lambda: len(self.outcome.acknowledged) >= goal or self.outcome.failures, "transfers to commit")

    def settle(self) -> None:
        numbers = [number for number, in self.cluster.rows("select number from ledger")]
        if len(set(numbers)) != len(numbers) or not self.outcome.acknowledged <= set(numbers):
            self.outcome.failures.append("an acknowledged transfer is not in the ledger exactly once")
        for table, column, sign in ("checking", "source", "-"), ("savings", "target", "+"):
            balances = f"select id, {OPENING} {sign} coalesce(sum(amount), 0) from range({ACCOUNTS}) r(id) " \
                       f"left join ledger on id = {column} group by id order by id"
            if self.cluster.rows(f"from {table} order by id") != self.cluster.rows(balances):
                self.outcome.failures.append(f"an update of {table} was lost")


def run_transfers(seed: int, faults: list[str], between: int = 5, isolation: str = "repeatable read") -> Outcome:
    """Each fault is "worker", "coordinator" or "wipe", and follows `between` more transfers."""
    draw = random.Random(seed)
    with tempfile.TemporaryDirectory() as folder:
        data = Dataset.create(Path(folder), 3)
        with Cluster(data, ["--merge-seconds", 1]) as cluster, ThreadPoolExecutor(CLIENTS + 1) as pool:
            bank = Bank(cluster, list(data.folders), seed, isolation)
            bank.open()
            clients = [pool.submit(bank.serve, client) for client in range(CLIENTS + 1)]
            try:
                for fault in faults:
                    bank.await_transfers(between)
                    bank.strike(draw, fault)
                bank.await_transfers(between)
            finally:
                bank.stopping.set()
            for client in clients:
                client.result()
            bank.settle()
    return bank.outcome
