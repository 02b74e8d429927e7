"""Iceberg and Delta tables."""
import contextlib
import os
import tempfile
import time
from argparse import Namespace
from pathlib import Path

from harness import Cluster, Dataset
from harness.lake import IcebergTable, bound, field
from harness.lake.convert import convert
from harness.oracle import Oracle
from harness.tpc import Suite

from .engines import Skein
from .measure import Race
from .report import Report
from .suites import cluster_for

DAYS, FILES_A_DAY, FIRST_DAY, WANTED_DAY = 1000, 100, 19000, 19500
ONE_DAY = "select count(*) from {} where t >= '2023-05-23' and t < '2023-05-24'"
LAYOUTS = {"by_day": "a manifest a day", "mixed": "100 manifests that each span all days"}


def write_table(folder: Path, layout: str) -> None:
    """Only the wanted day's files exist, so a query that opens another fails. Ten columns have statistics."""
    table = IcebergTable(folder, Oracle(), field(1, "t", "timestamp"),
                         *(field(id, f"n{id}", "long") for id in range(2, 12)))
    table.partition_by((1, "day", "int"))
    model = folder / table.write("select timestamp '2023-05-23 12:00:00' as t").path.removeprefix(f"{table.location}/")
    ends = {id: bound("long", id) for id in range(2, 12)}
    places = [(day, number) for day in range(FIRST_DAY, FIRST_DAY + DAYS) for number in range(FILES_A_DAY)]
    if layout == "mixed":
        places.sort(key=lambda place: place[1])
    size = model.stat().st_size
    files = [table.describe(f"data/{day}-{number}.parquet", 1, size, [day], lower_bounds=ends, upper_bounds=ends,
                            null_value_counts=dict.fromkeys(ends, 0)) for day, number in places]
    for number in range(FILES_A_DAY):
        os.link(model, folder / f"data/{WANTED_DAY}-{number}.parquet")
    table.commit(*files, per_manifest=FILES_A_DAY if layout == "by_day" else DAYS)


def iceberg(report: Report, options: Namespace) -> None:
    """planning a filter on one day of an Iceberg table with 100,000 files"""
    with tempfile.TemporaryDirectory() as root:
        for layout in LAYOUTS:
            write_table(Path(root, layout), layout)
        with Cluster(Dataset.over(Path(root), options.workers), settings={}) as cluster:
            for layout, words in LAYOUTS.items():
                for when in ("first", "again"):
                    start = time.perf_counter()
                    cluster.explain(ONE_DAY.format(layout))
                    report.add(f"Iceberg, 100,000 files, {words}: planning one day, {when}",
                               time.perf_counter() - start,
                               "s", at_most=1)
                assert cluster.value(ONE_DAY.format(layout)) == FILES_A_DAY


def formats(report: Report, options: Namespace) -> None:
    """TPC-H as Iceberg and Delta tables, beside the same Parquet files as plain tables"""
    suite = Suite("tpch", options.scale)
    data = suite.shared(options.workers)
    queries = {str(n): sql for n, sql in suite.queries().items() if not options.queries or n in options.queries}
    with contextlib.ExitStack() as stack:
        engines = [Skein("parquet", stack.enter_context(cluster_for(data, options)))]
        for format in ("iceberg", "delta"):
            folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
            convert(data.folders[0], folder, format, data.oracle)
            tables = Dataset([folder] * options.workers, data.oracle)
            engines.append(Skein(format, stack.enter_context(cluster_for(tables, options))))
        results = Race(engines, queries, data.oracle).run(options.repeats)
    report.add_timings(f"TPC-H SF{suite.scale:g} by table format", results)
    for format in ("iceberg", "delta"):
        report.add(f"TPC-H as {format}: against plain Parquet", results[format].times(results["parquet"]), "x the time")
