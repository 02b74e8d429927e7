"""Many clients with a mixed load, after which the processes must be as they began."""
import contextlib
import random
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import psutil
import psycopg

from harness import Cluster, Dataset, faults, wait_until
from harness.session import Session, texts

# Each has one right text, so that clients can compare answers without sharing the oracle.
QUERIES = (
    "select name from kinds where kind = 3",
    "select count(*), sum(amount) from facts",
    "select name, sum(amount) from facts join kinds using (kind) group by all order by all",
    "select count(*) from facts a join facts b on a.id = b.amount",
    "with c as materialized (select id, amount from facts where kind < 5) "
    "select count(*), max(x.id) from c x join c y on x.id = y.amount",
    "select id, rank() over (partition by kind order by id desc) from facts order by id limit 20",
    "select id, amount from facts where kind = 1 order by id",
    "select count(*) from skein.workers",
)
FAILING = "select sum(cast(name as integer)) from facts join kinds using (kind)"
ENDLESS = "select sum(hash(a.id, b.id, c.id)) from facts a, facts b, facts c"
# For what an allocator keeps, and DuckDB's eviction queues, each of which fills with 32,768 dead entries.
MEMORY_SLACK = 48 << 20


@dataclass
class Footprint:
    memory: int
    descriptors: int

    def __str__(self) -> str:
        return f"{self.memory >> 20} MB, {self.descriptors} descriptors"


def footprints(cluster: Cluster) -> dict[str, Footprint]:
    processes = {process.name: psutil.Process(process.pid) for process in cluster.processes}
    return {name: Footprint(each.memory_info().rss, each.num_fds()) for name, each in processes.items()}


def expect_error(session: Session, sql: str, sqlstate: str) -> None:
    try:
        session.execute(sql)
    except psycopg.Error as error:
        assert (error.sqlstate or "").startswith(sqlstate), error
    else:
        raise AssertionError(f"no error from {sql}")


def act(session: Session, dice: random.Random, answers: dict[str, object]) -> None:
    chance = dice.random()
    if chance < 0.01:
        session.connection.execute("set statement_timeout = 50")
        expect_error(session, ENDLESS, "57014")
        session.connection.execute("reset statement_timeout")
    elif chance < 0.04:
        expect_error(session, FAILING, "22")
    elif chance < 0.2:
        key = dice.randrange(1000)
        assert session.connection.execute("select id from facts where id = %s", [key]).fetchall() == [(key,)]
    else:
        sql = dice.choice(QUERIES)
        assert texts(session.execute(sql)) == answers[sql], sql


def load(cluster: Cluster, answers: dict[str, object], clients: int, seconds: float) -> int:
    """Returns how many statements ran. Each client reconnects now and then."""
    deadline = time.monotonic() + seconds

    def client(seed: int) -> int:
        dice, count = random.Random(seed), 0
        while count == 0 or time.monotonic() < deadline:
            with cluster.new_session(join_strategy=dice.choice(["auto", "shuffle"])) as session:
                while True:
                    act(session, dice, answers)
                    count += 1
                    if dice.random() < 0.1 or time.monotonic() >= deadline:
                        break
        return count

    with ThreadPoolExecutor(clients) as pool:
        count = sum(pool.map(client, range(clients)))
    faults.wait_stopped(cluster)
    return count


def make_data(folder: Path) -> Dataset:
    data = Dataset.create(folder, workers=3)
    data.add("facts", "select i as id, i % 50 as kind, i * 7 % 9973 as amount from range(20000) r(i)", "uneven")
    data.add("kinds", "select i as kind, 'kind ' || i as name from range(50) r(i)", "replicated")
    return data


def run_soak(clients: int, seconds: float, check_memory: bool = True) -> str:
    """Raises on any error. It measures from the end of a warm-up, which fills the caches and the pools."""
    with tempfile.TemporaryDirectory() as folder, Cluster(make_data(Path(folder))) as cluster:
        for sql in QUERIES[:-1]:
            cluster.check(sql)
        answers: dict[str, object] = {sql: texts(cluster.session.execute(sql)) for sql in QUERIES}
        load(cluster, answers, clients, seconds / 10)
        before = footprints(cluster)
        count = load(cluster, answers, clients, seconds)

        def grown() -> list[str]:
            return [name for name, now in footprints(cluster).items()
                    if now.descriptors > before[name].descriptors
                    or (check_memory and now.memory > before[name].memory + MEMORY_SLACK)]

        with contextlib.suppress(AssertionError):
            wait_until(lambda: not grown(), "memory and descriptors to return", 20)
        lines = [f"{name}: {before[name]} before; {now} after" for name, now in footprints(cluster).items()]
        report = "\n".join([f"{count} statements from {clients} clients in {seconds:g} s", *lines])
        assert not grown(), f"{grown()} grew\n{report}"
        return report
