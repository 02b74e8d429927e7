"""The everyday suite: beside the peers, and spread over many workers."""
import contextlib
from argparse import Namespace
from typing import Sequence

from . import everyday_suite
from .engines import Engine, Peer, Skein
from .measure import Race, Timings
from .report import Report
from .suites import cluster_for

MANY_WORKERS = 8
NOTABLE_CPU_SECONDS = 0.15


def race(options: Namespace, workers: int, peers: Sequence[str]) -> dict[str, Timings]:
    data = everyday_suite.dataset(options.scale, workers)
    numbered = enumerate(everyday_suite.QUERIES.items(), start=1)
    queries = {f"{n} {name}": sql for n, (name, sql) in numbered if not options.queries or n in options.queries}
    with contextlib.ExitStack() as stack:
        cluster = stack.enter_context(cluster_for(data, options))
        engines: list[Engine] = [Skein("skein", cluster)]
        engines += [stack.enter_context(Peer(peer, data, options.workers * options.threads)) for peer in peers]
        engines += [Skein(f"{name}={value}", cluster, **{name: value}) for name, value in options.against]
        results = Race(engines, queries, data.oracle).run(options.repeats, options.peer_repeats)
    return results


def everyday(report: Report, options: Namespace) -> None:
    """30 analysts' queries over 8 million events times --scale, beside DuckDB and DataFusion"""
    results = race(options, options.workers, [peer for peer in options.peers if peer in ("duckdb", "datafusion")])
    report.add_timings("Everyday suite", results)
    skein = results["skein"]
    if duckdb := results.get("duckdb"):
        report.add("Everyday suite: total", skein.times(duckdb), "x DuckDB", at_most=0.85)
        report.add_worst("Everyday suite", skein, duckdb)
    for name in (name for name in results if name not in ("skein", "duckdb")):
        report.add(f"Everyday suite: against {name}", results[name].times(skein), "x faster")


def spread(report: Report, options: Namespace) -> None:
    """the same on eight workers, judged by the CPU of each query's busiest process"""
    results = race(options, MANY_WORKERS, ["duckdb"])
    title = f"Everyday suite on {MANY_WORKERS} workers"
    report.add_timings(title, results)
    skein, duckdb = results["skein"], results["duckdb"]
    efficiency = sum(duckdb.cpu.values()) / (MANY_WORKERS * sum(skein.busiest.values()))
    report.add(f"{title}: efficiency", efficiency * 100, "%", at_least=80)
    shares = {query: cpu / skein.cpu[query] for query, cpu in skein.busiest.items() if cpu > NOTABLE_CPU_SECONDS}
    for query in sorted(shares, key=shares.__getitem__, reverse=True)[:3]:
        report.add(f"{title}: busiest process in {query}", shares[query] * 100, "% of the CPU", at_most=30)
