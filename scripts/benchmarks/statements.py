"""What a statement costs beyond its rows: beside a hog, with parameters, and with many literals."""
import ctypes
import random
import statistics
import time
from argparse import Namespace
from concurrent.futures import ThreadPoolExecutor
from typing import Callable

from harness import Cluster, Oracle, libduckdb
from harness.oracle import Row
from harness.tpc import Suite

from .engines import Peer, Skein
from .measure import Race
from .report import Report
from .suites import cluster_for

HOG = "select count(*) from orders a, customer b where a.o_comment || b.c_comment like '%zzzz%'"
SHORT = "select l_returnflag, sum(l_extendedprice * l_discount) from lineitem group by all"
# A table, its key, the column to fetch, and one that is below every second parameter.
LOOKUP_TABLES = [("orders", "o_orderkey", "o_clerk", "o_shippriority"),
                 ("nation", "n_nationkey", "n_name", "n_regionkey")]
LOOKUPS = 300


def fairness(report: Report, options: Namespace) -> None:
    """a short query, alone and beside a cross join that never yields"""
    data = Suite("tpch", options.scale).shared(options.workers)
    answer = data.oracle.query(SHORT)
    with cluster_for(data, options) as cluster, cluster.new_session() as hog, ThreadPoolExecutor(1) as pool:
        engine = Skein("skein", cluster)

        def seconds() -> float:
            return statistics.median(engine.run(SHORT, answer) for _ in range(3 * options.repeats))

        quiet = seconds()
        running = pool.submit(hog.rows, HOG)
        time.sleep(1)
        crowded = seconds()
        assert not running.done(), "the cross join ended before the short query did"
        hog.connection.cancel()
        running.exception()
    report.add("A short query beside an endless cross join", crowded / quiet, "x its quiet time", at_most=4)


def prepare_in_duckdb(oracle: Oracle, sql: str) -> Callable[..., None]:
    api, statement = libduckdb.api(), ctypes.c_void_p()
    assert not api.duckdb_prepare(oracle.connection, sql.encode(), ctypes.byref(statement))

    def execute(*values: int) -> None:
        result = libduckdb.Result()
        for number, value in enumerate(values, start=1):
            api.duckdb_bind_int32(statement, ctypes.c_uint64(number), value)
        assert not api.duckdb_execute_prepared(statement, ctypes.byref(result))
        api.duckdb_destroy_result(result)

    return execute


def lookup_ratio(cluster: Cluster, oracle: Oracle, sql: str, rows: list[Row], laps: int) -> float:
    engine, duckdb, chance, ratios = Skein("skein", cluster), prepare_in_duckdb(oracle, sql), random.Random(1), []
    with cluster.connect() as connection:
        link = connection.pgconn
        link.prepare(b"lookup", sql.encode())
        for lap in range(laps + 1):
            turns = list(enumerate(chance.choices(rows, k=LOOKUPS), start=5 + lap * LOOKUPS))
            before = engine.cpu_seconds()
            for bound, (key, value) in turns:
                result = link.exec_prepared(b"lookup", [b"%d" % key, b"%d" % bound])
                assert result.ntuples == 1 and result.get_value(0, 0) == value.encode()
            skein, before = engine.cpu_seconds() - before, time.thread_time()
            for bound, (key, _) in turns:
                duckdb(key, bound)
            ratios.append(skein / (time.thread_time() - before))
    return statistics.median(ratios[1:])


def prepared(report: Report, options: Namespace) -> None:
    """the CPU of a prepared one-row lookup whose parameters never repeat, in a large table and a tiny one"""
    suite = Suite("tpch", options.scale)
    oracle = suite.oracle(threads=1)
    with cluster_for(suite.shared(options.workers), options) as cluster:
        for table, key, value, other in LOOKUP_TABLES:
            rows = oracle.query(f"select {key}, {value} from {table} using sample 5000 (reservoir, 1)").rows
            sql = f"select {value} from {table} where {key} = $1 and {other} < $2"
            ratio = lookup_ratio(cluster, oracle, sql, rows, 2 * options.repeats)
            report.add(f"A prepared one-row lookup in {table}", ratio, "x DuckDB's CPU", at_most=1.3)


def literals(report: Report, options: Namespace) -> None:
    """the CPU of a 100,000-element IN list and of a 50,000-row VALUES"""
    data = Suite("tpch", options.scale).shared(options.workers)
    keys = ",".join(str(7 * key) for key in range(100_000))
    rows = ",".join(f"({7 * key},'k{key}')" for key in range(50_000))
    # now() keeps a statement out of the cache of bound statements, as a new list each time would.
    queries = {
        "IN list": f"select count(*), year(now()) > 0 as late from orders where o_orderkey in ({keys})",
        "VALUES": f"select count(*), max(v), year(now()) > 0 as late from orders, (values {rows}) t(k, v) "
                  "where o_orderkey = k",
    }
    with cluster_for(data, options) as cluster, Peer("duckdb", data, options.workers * options.threads) as duckdb:
        results = Race([Skein("skein", cluster), duckdb], queries, data.oracle).run(options.repeats)
    report.add_timings("Many literals", results)
    for query in queries:
        ratio = results["skein"].cpu[query] / results["duckdb"].cpu[query]
        report.add(f"Many literals: {query}", ratio, "x DuckDB's CPU", at_most=3)
