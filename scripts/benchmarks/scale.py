"""Many workers, a slow worker, a slow network, and the coordinator of a cluster that exists only on paper."""
import contextlib
import json
import subprocess
import tempfile
from argparse import Namespace

from harness import BINARY, Cluster, faults
from harness.tpc import Suite

from .engines import Peer, Skein, table_columns, table_files
from .measure import Race, Timings
from .network import shaped_cluster
from .report import Report
from .suites import NAMES, cluster_for

CPU_TIMES_DUCKDB = {("tpcds", 8): 1.4, ("tpch", 32): 1.6}


def chosen_queries(suite: Suite, numbers: list[int] | None) -> dict[str, str]:
    return {str(number): sql for number, sql in suite.queries().items() if not numbers or number in numbers}


def workers(report: Report, options: Namespace) -> None:
    """the CPU of all processes on 2, 8 and 32 workers, beside one DuckDB's"""
    for name, count in [("tpch", 2), ("tpch", 8), ("tpch", 32), ("tpcds", 2), ("tpcds", 8)]:
        suite = Suite(name, options.scale)
        data = suite.shared(count)
        with cluster_for(data, options) as cluster, Peer("duckdb", data, 2) as duckdb:
            race = Race([Skein("skein", cluster), duckdb], chosen_queries(suite, options.queries), data.oracle)
            results = race.run(options.repeats)
        title = f"{NAMES[name]} SF{suite.scale:g} on {count} workers"
        report.add_timings(title, results)
        cpu = sum(results["skein"].cpu.values()) / sum(results["duckdb"].cpu.values())
        target = {"at_most": CPU_TIMES_DUCKDB[name, count]} if (name, count) in CPU_TIMES_DUCKDB else {}
        report.add(f"{title}: CPU", cpu, "x DuckDB's", **target)


def straggler(report: Report, options: Namespace) -> None:
    """TPC-H 1, 9, 18 and 21 with one of three workers stopped for 80 ms in every 100"""
    suite = Suite("tpch", options.scale)
    data, queries = suite.shared(3), chosen_queries(suite, options.queries or [1, 9, 18, 21])
    results: dict[str, Timings] = {}
    with cluster_for(data, options) as cluster:
        for name, scheduling in ("healthy", "auto"), ("slow, work not moved", "fixed"), ("slow", "auto"):
            with contextlib.nullcontext() if name == "healthy" else faults.stuttering(cluster.workers[1]):
                race = Race([Skein(name, cluster, scheduling=scheduling)], queries, data.oracle)
                results |= race.run(options.repeats)
    report.add_timings("One slow worker of three", dict(reversed(results.items())))
    healthy = results.pop("healthy")
    for name, timings in results.items():
        target = {"at_most": 1.5} if name == "slow" else {}
        report.add(f"One worker of three {name}", timings.times(healthy), "x the healthy time", **target)


def time_shaped(cluster: Cluster, queries: dict[str, str], label: str, options: Namespace) -> dict[str, Timings]:
    assert cluster.oracle
    engines = [Skein(f"{label}, prefetch {state}", cluster, prefetch=state) for state in ("on", "off")]
    return Race(engines, queries, cluster.oracle).run(options.repeats)


def network(report: Report, options: Namespace) -> None:
    """node-local TPC-H over 1 Gbit/s links between network namespaces, with and without prefetching and LZ4"""
    suite = Suite("tpch", options.scale)
    data, queries = suite.node_local([1] * options.workers), chosen_queries(suite, options.queries)
    settings = {"fallback": "error", **dict(options.set)}
    results: dict[str, Timings] = {}
    for label, hooks in ("LZ4", ""), ("plain", "fetch.compress=fail@*"):
        with shaped_cluster(data, "1gbit", options.threads, settings, {"SKEIN_FAULTS": hooks}) as cluster:
            results |= time_shaped(cluster, queries, label, options)
    report.add_timings(f"TPC-H SF{suite.scale:g}, node-local, over 1 Gbit/s links", results)
    neither = results.pop("plain, prefetch off")
    for name, timings in results.items():
        report.add(f"At 1 Gbit/s, {name}", neither.times(timings), "x faster than with neither")


def simulation(report: Report, options: Namespace) -> None:
    """the coordinator's CPU and bytes for TPC-DS 14 and 64, simulated on up to 1,000 workers and 1,000,000 splits"""
    subprocess.run(["ninja", "-C", BINARY.parent, "tests/simulate"], stdout=subprocess.DEVNULL, check=True)
    suite = Suite("tpcds", options.scale)
    oracle, tables = suite.oracle(), {}
    for table, columns in table_columns(table_files(suite.shared(1))).items():
        rows = oracle.value(f"select count(*) from {table}")
        tables[table] = {"columns": columns, "splits": [{"workers": ["w"], "rows": rows}]}
    with tempfile.NamedTemporaryFile("w", suffix=".json") as layout:
        json.dump({"workers": ["w"], "tables": tables}, layout)
        layout.flush()
        for number in options.queries or [14, 64]:
            before = None
            for count in 10, 100, 1000:
                arguments = [layout.name, suite.queries()[number], str(count), str(count * 1000), "1"]
                outcome = json.loads(subprocess.check_output([BINARY.parent / "tests/simulate", *arguments]))
                title = f"TPC-DS {number} simulated on {count:,} workers"
                print(f"{title}: {outcome}", flush=True)
                for key, measure, unit, scale in ("cpu_seconds", "CPU", "ms", 1e3), ("bytes", "messages", "MB", 1e-6):
                    report.add(f"{title}: {measure}", outcome[key] * scale, unit)
                    if before:
                        report.add(f"{title}: {measure}, growth", outcome[key] / before[key], "x", at_most=12)
                before = outcome
