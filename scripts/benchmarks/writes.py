"""What writing costs: loading, deleting a day, joining bucketed tables, and reading after many small INSERTs."""
import statistics
import tempfile
import time
from argparse import Namespace
from pathlib import Path
from typing import Any, Callable

import psycopg

from harness import Cluster, Dataset, wait_until
from harness.oracle import literal
from harness.postgres import Postgres
from harness.tpc import Suite

from .report import Report

JOIN = "select o_orderpriority, sum(l_quantity) from {0}orders join {0}lineitem on o_orderkey = l_orderkey group by 1"
INSERTS = 2000


def seconds(work: Callable[[], object]) -> float:
    began = time.perf_counter()
    work()
    return time.perf_counter() - began


def linked(data: Dataset, root: Path) -> Dataset:
    """The same tables in folders of their own, so that nothing is written into the cache."""
    folders = {folder: root / f"w{number}" for number, folder in enumerate(dict.fromkeys(data.folders))}
    for original, folder in folders.items():
        folder.mkdir()
        for table in original.glob("[!_.]*"):
            (folder / table.name).symlink_to(table)
    return Dataset([folders[folder] for folder in data.folders], data.oracle)


def writing_cluster(data: Dataset, options: Namespace) -> Cluster:
    return Cluster(data, worker_flags=["--threads", options.threads], settings=dict(options.set))


def load(connection: psycopg.Connection[Any], columns: str, file: Path, rows: int) -> float:
    connection.execute(f"drop table if exists loaded; create table loaded ({columns})")

    def copy() -> None:
        with connection.cursor().copy("copy loaded from stdin csv") as stream, file.open("rb") as source:
            while piece := source.read(1 << 16):
                stream.write(piece)

    elapsed = seconds(copy)
    assert connection.execute("select count(*) from loaded").fetchall() == [(rows,)]
    return elapsed


def loading(report: Report, options: Namespace) -> None:
    """COPY FROM STDIN of lineitem, beside PostgreSQL"""
    data = Suite("tpch", options.scale).shared(options.workers)
    columns = ", ".join(f"{name} {kind}" for name, kind, *_ in data.oracle.query("from (describe lineitem)").rows)
    rows = data.oracle.value("select count(*) from lineitem")
    with tempfile.TemporaryDirectory() as folder, Postgres() as server, server.connect() as theirs:
        file = Path(folder, "lineitem.csv")
        data.oracle.execute(f"copy lineitem to {literal(file)} (header false)")
        with writing_cluster(linked(data, Path(folder)), options) as cluster, cluster.connect() as ours:
            ratios = [load(ours, columns, file, rows) / load(theirs, columns, file, rows)
                      for _ in range(options.repeats)]
    report.add("COPY FROM of lineitem", statistics.median(ratios), "x PostgreSQL's time", at_most=1)


def deleting(report: Report, options: Namespace) -> None:
    """deleting one day of 365, beside writing the table again"""
    data = Suite("tpch", options.scale).shared(options.workers)
    with tempfile.TemporaryDirectory() as folder, writing_cluster(linked(data, Path(folder)), options) as cluster:
        cluster.rows("create table days partition by (day) as "
                     "select date '2023-01-01' + (l_partkey % 365)::int as day, * from lineitem")
        rewrite = seconds(lambda: cluster.rows("create or replace table days partition by (day) as from days"))
        before = cluster.value("select count(*) from days")
        days = range(1, 2 * options.repeats + 2)
        delete = statistics.median(
            seconds(lambda: cluster.rows(f"delete from days where day = date '2023-01-01' + {day}")) for day in days)
        gone = data.oracle.value(f"select count(*) from lineitem where l_partkey % 365 between 1 and {days[-1]}")
        assert cluster.value("select count(*) from days") == before - gone
    report.add("Deleting one day of 365", 100 * delete / rewrite, "% of a rewrite", at_most=2)


def buckets(report: Report, options: Namespace) -> None:
    """the rows moved to join orders and lineitem, both bucketed, on node-local data"""
    data = Suite("tpch", options.scale).node_local([1] * options.workers)
    with tempfile.TemporaryDirectory() as folder, writing_cluster(linked(data, Path(folder)), options) as cluster:
        for table, key in ("orders", "o_orderkey"), ("lineitem", "l_orderkey"):
            cluster.rows(f"create table b_{table} clustered by ({key}) into {4 * options.workers} buckets "
                         f"as from {table}",
                         write_copies=1)
        answer = data.oracle.query(JOIN.format(""))
        cluster.session.verify(JOIN.format(""), answer, cluster.session.execute(JOIN.format("b_")))
        plan = cluster.explain(JOIN.format("b_"), analyze=True)
    joining = [fragment["id"] for fragment in plan["fragments"] if len(fragment["scans"]) == 2]
    reading = [fragment["id"] for fragment in plan["fragments"] if fragment["scans"]]
    moved = sum(exchange["rows"] for exchange in plan["exchanges"]
                if set(exchange["from"]) & set(reading) - set(joining))
    report.add("Rows of orders and lineitem moved to join their buckets", moved, "rows", at_most=0)


def trickle(report: Report, options: Namespace) -> None:
    """a read after 2,000 one-row INSERTs, once they are merged, beside a read of one file"""
    with tempfile.TemporaryDirectory() as folder:
        with writing_cluster(Dataset.create(Path(folder), options.workers), options) as cluster:
            cluster.rows("create table many (n int, s text)")
            for number in range(INSERTS):
                cluster.rows(f"insert into many values ({number}, 'row {number}')")
            cluster.rows(f"create table one as select i::int as n, 'row ' || i as s from range({INSERTS}) r(i)")
            count = "select count(*) from skein.written_files where table_name = 'many'"
            wait_until(lambda: cluster.value(count) < 8, "the files to be merged")
            times: dict[str, list[float]] = {"many": [], "one": []}
            assert cluster.rows("from many order by n") == cluster.rows("from one order by n")
            for _ in range(50 * options.repeats):
                for table, taken in times.items():
                    taken.append(seconds(lambda: cluster.rows(f"select sum(n), max(s) from {table}")))
    ratio = statistics.median(times["many"]) / statistics.median(times["one"])
    report.add("A read after 2,000 one-row INSERTs", ratio, "x that of one file", at_most=2)
