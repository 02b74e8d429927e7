"""The speed of reading a PostgreSQL table."""
import statistics
import subprocess
import tempfile
import time
from argparse import Namespace
from pathlib import Path
from typing import Callable

from harness import Cluster, Dataset
from harness.postgres import Postgres
from harness.tpc import Suite

from .report import Report

EVERY_COLUMN = "select count(*), max(columns(*)) from lineitem"


def postgres(report: Report, options: Namespace) -> None:
    """every column of lineitem read from PostgreSQL, beside psql's \\copy to nowhere"""
    oracle = Suite("tpch", options.scale).oracle()
    with Postgres() as server, tempfile.TemporaryDirectory() as empty:
        server.load("lineitem", oracle)
        flags = ["--postgres", server.conninfo(), "--threads", options.threads]

        def copy(form: str) -> object:
            command = f"\\copy lineitem to /dev/null (format {form})"
            return subprocess.run(["psql", "--no-psqlrc", "--quiet", server.conninfo(), "-c", command], check=True)

        with Cluster(Dataset([Path(empty)] * options.workers, oracle), worker_flags=flags) as cluster:
            rows = cluster.check(EVERY_COLUMN).rows[0][0]
            readers: dict[str, Callable[[], object]] = {
                "Skein": lambda: cluster.rows(EVERY_COLUMN),
                "psql \\copy": lambda: copy("text"),
                "psql \\copy, binary": lambda: copy("binary"),
            }
            seconds: dict[str, list[float]] = {name: [] for name in readers}
            for name in list(readers) * options.repeats:
                began = time.perf_counter()
                readers[name]()
                seconds[name].append(time.perf_counter() - began)
    speeds = {name: rows / statistics.median(times) for name, times in seconds.items()}
    for name, speed in speeds.items():
        report.add(f"PostgreSQL scan, {name}", speed / 1e6, "million rows/s")
    report.add("PostgreSQL scan against psql \\copy", speeds["Skein"] / speeds["psql \\copy"], "x", at_least=1)
