"""Benchmarks of one mechanism each."""
import json
import socket
import statistics
import subprocess
import tempfile
import threading
import time
from argparse import Namespace
from pathlib import Path
from typing import Any

from harness import BINARY, Cluster, Dataset, Oracle
from harness.oracle import literal
from harness.postgres import Postgres
from harness.process import memory
from harness.tpc import Suite

from .engines import Peer, Skein, table_columns, table_files
from .measure import Race
from .report import Report
from .suites import cluster_for

# A left join to a tiny table, when it must shuffle, moves every row and then does next to nothing.
MUST_SHUFFLE = {"join_strategy": "shuffle", "adaptive": "off"}

FOUR_READERS = """
    with sales as (
        select l_suppkey as supplier, sum(l_extendedprice * (1 - l_discount)) as revenue, max(o_orderdate) as latest
        from lineitem join orders on l_orderkey = o_orderkey where o_comment not like '%special%requests%' group by 1)
    select (select max(revenue) from sales where latest > date '1998-07-01') as best_recent,
           (select min(revenue) from sales where latest <= date '1998-07-30') as worst_lapsed,
           (select count(*) from sales where revenue > 20000000 or latest < date '1998-07-20') as notable,
           (select sum(revenue * (day(latest) % 2)) from sales) as on_odd_days"""


def largest_shuffle(engine: Skein, sql: str) -> Any:
    exchanges = engine.session.explain(sql, analyze=True)["exchanges"]
    return max((exchange for exchange in exchanges if exchange["kind"] == "hash"), key=lambda e: e["rows"])


def seconds_to_run(*command: object) -> float:
    began = time.perf_counter()
    subprocess.run([str(word) for word in command], stdout=subprocess.DEVNULL, check=True)
    return time.perf_counter() - began


def lookup(report: Report, options: Namespace) -> None:
    """the round trip of a one-row lookup in a small table, and the memory of idle processes"""
    data = Suite("tpch", options.scale).shared(options.workers)
    with cluster_for(data, options) as cluster, Peer("duckdb", data, 2) as duckdb:
        query = {"lookup": "select n_name from nation where n_nationkey = 7"}
        results = Race([Skein("skein", cluster), duckdb], query, data.oracle).run(100 * options.repeats)
        idle = {"the coordinator": [cluster.coordinator], "a worker": cluster.workers}
        for name, processes in idle.items():
            resident = max(memory(process.pid, "VmRSS") for process in processes)
            report.add(f"Idle memory of {name}", resident / 1e6, "MB", at_most=100)
    report.add_timings("One-row lookup", results)
    extra = results["skein"].total() - results["duckdb"].total()
    report.add("One-row lookup, beyond DuckDB's time", extra * 1000, "ms", at_most=5)


def loopback_throughput() -> float:
    """Bytes a second over one TCP connection, with a thread at each end."""
    block, blocks = bytearray(1 << 20), 2048
    with socket.create_server(("127.0.0.1", 0)) as server, socket.create_connection(server.getsockname()) as sender:
        def send() -> None:
            for _ in range(blocks):
                sender.sendall(block)

        with server.accept()[0] as receiver:
            buffer, left, began = bytearray(len(block)), blocks * len(block), time.perf_counter()
            threading.Thread(target=send).start()
            while left:
                left -= receiver.recv_into(buffer)
            return blocks * len(block) / (time.perf_counter() - began)


def shuffle(report: Report, options: Namespace) -> None:
    """four BIGINT columns scanned, shuffled and summed, beside plain loopback TCP"""
    rows = int(12_000_000 * options.scale)
    sql = "select sum(a), sum(b), sum(c), sum(d), count(k) from wide left join tiny on a = k"
    with tempfile.TemporaryDirectory() as folder:
        columns = "i as a, i * 3 as b, i * 7 as c, (hash(i) // 2)::bigint as d"
        Oracle(threads=2).execute(
            f"copy (select {columns} from range({rows}) r(i)) to {literal(f'{folder}/wide.parquet')} "
            f"(compression uncompressed); copy (select 1::bigint as k) to {literal(f'{folder}/tiny.parquet')}"
        )
        data = Dataset.over(Path(folder), options.workers)
        with cluster_for(data, options) as cluster:
            engine = Skein("skein", cluster, **MUST_SHUFFLE)
            assert largest_shuffle(engine, sql)["rows"] == rows, "the plan does not shuffle every row"
            results = Race([engine], {"shuffle": sql}, data.oracle).run(3 * options.repeats)
    report.add_timings("Shuffle of four BIGINT columns", results)
    speed, loopback = rows * 32 / results["skein"].total(), statistics.median(loopback_throughput() for _ in range(5))
    report.add("Shuffle of four BIGINT columns, scan included", speed / 1e6, "MB/s")
    report.add("Loopback TCP", loopback / 1e6, "MB/s")
    report.add("Shuffle against loopback TCP", speed / loopback, "x", at_least=0.25)


def sketches(report: Report, options: Namespace) -> None:
    """the CPU cost of distinct counts while lineitem is hashed into 8 partitions"""
    data = Suite("tpch", options.scale).shared(options.workers)
    sql = "select count(columns(*)) from lineitem left join region on l_orderkey = r_regionkey"
    with cluster_for(data, options) as cluster:
        engines = [
            Skein(f"sketches {state}", cluster, **MUST_SHUFFLE, partitions=8, collect_distinct_counts=state)
            for state in ("on", "off")
        ]
        sketched = [any(column["distinct"] for column in largest_shuffle(e, sql)["columns"]) for e in engines]
        assert sketched == [True, False], "the setting does not turn the sketches on and off"
        results = Race(engines, {"shuffle": sql}, data.oracle).run(5 * options.repeats)
    report.add_timings("Shuffle of lineitem, with and without sketches", results)
    cost = results["sketches on"].cpu["shuffle"] / results["sketches off"].cpu["shuffle"] - 1
    report.add("CPU cost of sketches in a shuffle", cost * 100, "%", at_most=3)


def cte(report: Report, options: Namespace) -> None:
    """a CTE with a costly producer and four readers, shared and inlined"""
    data = Suite("tpch", options.scale).shared(options.workers)
    with cluster_for(data, options) as cluster:
        engines = [Skein("shared", cluster), Skein("inlined", cluster, cte_mode="inline")]
        results = Race(engines, {"four readers": FOUR_READERS}, data.oracle).run(options.repeats)
    report.add_timings("A CTE with four readers", results)
    gain = results["inlined"].times(results["shared"])
    report.add("A shared CTE against an inlined one", gain, "x faster", at_least=2.5)


def postgres(report: Report, options: Namespace) -> None:
    """every column of lineitem read from a PostgreSQL server, beside psql's \\copy to nowhere"""
    oracle = Suite("tpch", options.scale).oracle()
    sql = "select count(*), max(columns(*)) from lineitem"
    answer = oracle.query(sql)
    with Postgres() as server, tempfile.TemporaryDirectory() as empty:
        server.load("lineitem", oracle)
        flags = ["--threads", options.threads, "--postgres", server.conninfo()]
        with Cluster(Dataset([Path(empty)] * options.workers, oracle), worker_flags=flags, settings={}) as cluster:
            engine = Skein("skein", cluster)
            copy = ["psql", "--no-psqlrc", server.conninfo(), "-c", "\\copy lineitem to /dev/null"]
            laps = [(engine.run(sql, answer), seconds_to_run(*copy)) for _ in range(options.repeats + 1)]
    skein = statistics.median(seconds for seconds, _ in laps[1:])
    psql = statistics.median(seconds for _, seconds in laps[1:])
    for name, seconds in ("Skein", skein), ("psql \\copy", psql):
        report.add(f"PostgreSQL scan of lineitem: {name}", answer.rows[0][0] / seconds / 1e6, "million rows/s")
    report.add("PostgreSQL scan against psql \\copy", skein / psql, "x the time", at_most=1)


def wide_layout(suite: Suite, workers: int, splits: int) -> dict[str, object]:
    """Splits of a million rows, given to the tables in proportion to their sizes and dealt round the workers."""
    oracle, columns = suite.oracle(), table_columns(table_files(suite.shared(1)))
    sizes = {table: oracle.value(f"select count(*) from {table}") for table in columns}
    large = {table: rows for table, rows in sizes.items() if rows >= max(sizes.values()) / 100}
    names, dealt, tables = [f"w{index}" for index in range(workers)], 0, {}
    for table, rows in sizes.items():
        count = -(-splits * rows // sum(large.values())) if table in large else 1
        each = 1_000_000 if table in large else rows
        held = [{"workers": [names[(dealt + split) % workers]], "rows": each} for split in range(count)]
        tables[table] = {"columns": columns[table], "splits": held}
        dealt += count
    return {"workers": names, "tables": tables}


def probe(report: Report, options: Namespace) -> None:
    """planning TPC-DS 14 and 64 for 1,000 workers and 100,000 splits"""
    suite = Suite("tpcds", options.scale)
    with tempfile.NamedTemporaryFile("w", suffix=".json") as layout:
        json.dump(wide_layout(suite, 1000, 100_000), layout)
        layout.flush()
        for number in 14, 64:
            command = [BINARY, "probe", "--layout", layout.name, "--set", "skein.fallback=error"]
            samples = [seconds_to_run(*command, suite.queries()[number]) for _ in range(options.repeats)]
            measure = f"Probe of TPC-DS {number} for 1,000 workers and 100,000 splits"
            report.add(measure, statistics.median(samples), "s", at_most=2)
