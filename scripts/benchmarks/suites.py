"""TPC-H and TPC-DS: Skein beside its peers, beside fewer workers, and beside other settings."""
import contextlib
from argparse import Namespace
from typing import Sequence

from harness import Cluster, Dataset
from harness.tpc import Suite

from .engines import Engine, Peer, Skein
from .measure import Race, Timings
from .report import Report

NAMES = {"tpch": "TPC-H", "tpcds": "TPC-DS"}
LAYOUT_NAMES = {"shared": "shared folder", "split": "a random part on each worker"}
TIMES_DUCKDB = {("tpch", "shared"): 1.0, ("tpcds", "shared"): 1.1, ("tpch", "split"): 1.6}


def cluster_for(data: Dataset, options: Namespace) -> Cluster:
    flags = ["--threads", options.threads, *(["--memory", options.memory] if options.memory else [])]
    return Cluster(data, worker_flags=flags, settings={"fallback": "error", **dict(options.set)})


def title_of(suite: Suite, layout: str) -> str:
    return f"{NAMES[suite.name]} SF{suite.scale:g}, {LAYOUT_NAMES[layout]}"


def race(
    options: Namespace, suite: Suite, layout: str, peers: Sequence[str], against: Sequence[tuple[str, str]] = (),
    one_worker: bool = False,
) -> dict[str, Timings]:
    data = suite.shared(options.workers) if layout == "shared" else suite.node_local([1] * options.workers)
    queries = {str(n): sql for n, sql in suite.queries().items() if not options.queries or n in options.queries}
    with contextlib.ExitStack() as stack:
        cluster = stack.enter_context(cluster_for(data, options))
        engines: list[Engine] = [Skein("skein", cluster)]
        engines += [Skein(f"{name}={value}", cluster, **{name: value}) for name, value in against]
        threads = options.workers * options.threads
        engines += [stack.enter_context(Peer(peer, data, threads)) for peer in peers]
        if one_worker:
            engines.append(Skein("one worker", stack.enter_context(cluster_for(suite.shared(1), options))))
        results = Race(engines, queries, data.oracle).run(options.repeats, options.peer_repeats)
    return results


def beside_peers(
    report: Report, options: Namespace, suite: Suite, layout: str, peers: Sequence[str], one_worker: bool = False
) -> None:
    title = title_of(suite, layout)
    results = race(options, suite, layout, peers, options.against, one_worker)
    report.add_timings(title, results)
    skein = results["skein"]
    if duckdb := results.get("duckdb"):
        target = {"at_most": TIMES_DUCKDB[suite.name, layout]} if (suite.name, layout) in TIMES_DUCKDB else {}
        report.add(f"{title}: total", skein.times(duckdb), "x DuckDB", **target)
        report.add_worst(title, skein, duckdb)
    floors = {"trino": {"at_least": 6.0}, "spark": {"at_least": 6.0}, "one worker": {"at_least": 1.6}}
    for name in (name for name in results if name not in ("skein", "duckdb")):
        report.add(f"{title}: against {name}", results[name].times(skein), "x faster", **floors.get(name, {}))


def natively(options: Namespace) -> list[str]:
    return [peer for peer in options.peers if peer == "duckdb"]


def tpch(report: Report, options: Namespace) -> None:
    """TPC-H at --scale, laid out as --data says, beside --peers"""
    beside_peers(report, options, Suite("tpch", options.scale), options.data, options.peers)


def tpcds(report: Report, options: Namespace) -> None:
    """TPC-DS, likewise"""
    beside_peers(report, options, Suite("tpcds", options.scale), options.data, options.peers)


def split(report: Report, options: Namespace) -> None:
    """TPC-H with each worker holding a random part of every table, beside DuckDB"""
    beside_peers(report, options, Suite("tpch", options.scale), "split", natively(options))


def scaling(report: Report, options: Namespace) -> None:
    """TPC-H at ten times --scale, beside DuckDB, one worker and --scale itself"""
    small, large = Suite("tpch", options.scale), Suite("tpch", options.scale * 10)
    beside_peers(report, options, large, "shared", natively(options), one_worker=True)
    before = report.timings.get(title_of(small, "shared")) or race(options, small, "shared", [])
    growth = report.timings[title_of(large, "shared")]["skein"].times(before["skein"])
    report.add(f"TPC-H SF{large.scale:g} against SF{small.scale:g}", growth, "x the time", at_most=11)


def adaptive(report: Report, options: Namespace) -> None:
    """both suites with skein.adaptive on and off"""
    for name in NAMES:
        suite = Suite(name, options.scale)
        title = f"{title_of(suite, options.data)}, adaptive on and off"
        results = race(options, suite, options.data, [], against=[("adaptive", "off")])
        report.add_timings(title, results)
        report.add(title, results["skein"].times(results["adaptive=off"]), "x the time with it off", at_most=1)
