"""A large text file, from a cold start."""
import tempfile
import time
from argparse import Namespace
from pathlib import Path

from harness import Dataset, Oracle
from harness.oracle import literal

from .engines import Skein
from .report import Report
from .suites import cluster_for

ROWS = 4_600_000  # 400 MB as CSV
ORDERS = """
    select i as id, hash(i) % 100000 as customer, date '2020-01-01' + (hash(i, 1) % 1500)::int as day,
           (hash(i, 2) % 100000) / 100 as amount,
           ['open', 'paid', 'sent', 'returned'][(hash(i, 3) % 4)::int + 1] as state,
           timestamp '2020-01-01' + to_seconds((hash(i, 4) % 100000000)::bigint) as changed,
           'parcel ' || md5(i::varchar)[:20]
               || if(i % 10 = 0, ', "fragile"' || chr(10) || 'handle with care', '') as note
    from range({rows}) r(i)"""
QUERY = "select state, count(*) as orders, round(sum(amount)) as amount, max(day) as latest from orders group by state"


def measure_file(report: Report, options: Namespace, name: str, rows: int, **target: float) -> None:
    with tempfile.TemporaryDirectory() as folder:
        path, oracle = Path(folder, name), Oracle(options.workers * options.threads)
        oracle.execute(f"copy ({ORDERS.format(rows=rows)}) to {literal(path)}")
        label = f"{path.stat().st_size / 1e6:.0f} MB of {path.suffix[1:].upper()}"
        began = time.process_time()
        answer = oracle.query(QUERY.replace("from orders", f"from {literal(path)}"))
        duckdb = time.process_time() - began

        with cluster_for(Dataset([Path(folder)] * options.workers, oracle), options) as cluster:
            engine = Skein("skein", cluster)
            engine.run(QUERY, answer)
            first = engine.cpu_by_process()
            engine.run(QUERY, answer)
            later = [now - then for now, then in zip(engine.cpu_by_process(), first)]
            for worker in cluster.workers:
                worker.stop()
            cluster.coordinator.restart()
            for worker in cluster.workers:
                worker.start()
            cluster.wait_ready()
            cluster.rows("describe orders")
            restart = engine.cpu_seconds()
    report.add(f"{label}: CPU to the first answer, start-up included", sum(first) / duckdb, "x DuckDB", **target)
    report.add(f"{label}: CPU of a later scan", sum(later) / duckdb, "x DuckDB")
    report.add(f"{label}: the busiest worker's part of that scan", 100 * max(later) / sum(later), "%", at_most=65)
    report.add(f"{label}: CPU of a restart", restart / duckdb, "x DuckDB", at_most=0.5)


def text(report: Report, options: Namespace) -> None:
    """the first and a later answer from one large CSV file and one JSON Lines file, and a restart"""
    measure_file(report, options, "orders.csv", int(ROWS * options.scale), at_most=3)
    measure_file(report, options, "orders.jsonl", int(ROWS * options.scale / 4))
