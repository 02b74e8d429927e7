"""TPC-H in an object store that is as far away as S3 is."""
import contextlib
import tempfile
from argparse import Namespace
from pathlib import Path
from typing import Callable, Iterator

from harness.conda import conda_environment
from harness.oracle import Answer
from harness.store import ACCESS_KEY, SECRET_KEY, Minio
from harness.store_cluster import store_cluster
from harness.store_proxy import StoreProxy
from harness.tpc import Suite

from .engines import Engine, Peer, Skein
from .measure import Race
from .report import Report
from .suites import cluster_for

DELAY = 0.020
FORGET_DATA = "set enable_external_file_cache = false; set enable_external_file_cache = true"


class Passes:
    """Passes over a suite, each reported with what it asked of the store."""

    def __init__(self, report: Report, proxy: StoreProxy, queries: dict[str, Answer]) -> None:
        self.report, self.proxy, self.queries = report, proxy, queries

    @contextlib.contextmanager
    def traffic(self, title: str) -> Iterator[None]:
        self.proxy.requests.clear()
        yield
        self.report.add(f"{title}: requests", len(self.proxy.requests), "")
        self.report.add(f"{title}: fetched", self.proxy.received / 1e6, "MB")

    def cold(self, title: str, engine: Engine, empty_cache: Callable[[], object], each_query: bool) -> float:
        """The engine has read the files' footers, and has none of their data."""
        seconds = 0.0
        with self.traffic(title):
            for sql, answer in self.queries.items():
                if each_query or not seconds:
                    empty_cache()
                seconds += engine.run(sql, answer)
            self.report.add(title, seconds, "s")
        return seconds


def store(report: Report, options: Namespace) -> None:
    """TPC-H from MinIO with 20 ms added to each request: cold beside httpfs, warm beside a folder"""
    suite = Suite("tpch", options.scale)
    data = suite.shared(options.workers)
    queries = {str(n): sql for n, sql in suite.queries().items() if not options.queries or n in options.queries}
    home = conda_environment("duckdb-httpfs", "libduckdb=1.5.1", "duckdb-extension-httpfs=1.5.1").parent
    title = f"TPC-H SF{suite.scale:g} in a store"
    with Minio() as minio, StoreProxy(minio, DELAY) as proxy, contextlib.ExitStack() as stack:
        url, cache = minio.bucket(), Path(stack.enter_context(tempfile.TemporaryDirectory()))
        minio.upload(data.folders[0], url)
        passes = Passes(report, proxy, {sql: data.oracle.query(sql) for sql in queries.values()})

        secret = {"key_id": ACCESS_KEY, "secret": SECRET_KEY, "region": minio.region,
                  "endpoint": proxy.endpoint.removeprefix("http://")}
        kinds = {"each query cold": True, "one pass from cold": False}
        with Peer("httpfs", data, options.workers * options.threads, home=str(home), url=url, secret=secret) as peer:
            httpfs = {kind: passes.cold(f"{title}, {kind}, DuckDB with httpfs", peer,
                                        lambda: peer.run(FORGET_DATA, Answer([], [], [])), each_query)
                      for kind, each_query in kinds.items()}

        cluster = store_cluster(url, proxy.environment, data.oracle, options.workers,
                                worker_flags=["--threads", options.threads, "--cache", cache],
                                settings={"fallback": "error", **dict(options.set)})
        skein = Skein("store", stack.enter_context(cluster))
        for table in data.folders[0].iterdir():
            cluster.rows(f"from {table.stem} limit 0")

        def empty_cache() -> None:
            for file in list(cache.glob("*/*")):
                file.unlink()

        for kind, each_query in kinds.items():
            cold = passes.cold(f"{title}, {kind}", skein, empty_cache, each_query)
            report.add(f"{title}, {kind}: against httpfs", cold / httpfs[kind], "x the time", at_most=0.5)

        folder = Skein("folder", stack.enter_context(cluster_for(data, options)))
        with passes.traffic(f"{title}, warm, all passes"):
            results = Race([skein, folder], queries, data.oracle).run(options.repeats)
        report.add_timings(f"{title}, warm", results)
        warm = results["store"].times(results["folder"])
        report.add(f"{title}, warm: against a folder", warm, "x the time", at_most=1.1)
