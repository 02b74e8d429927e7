"""How the workers' CPU time divides between resource groups."""
import contextlib
import threading
import time
from argparse import Namespace
from concurrent.futures import ThreadPoolExecutor, wait

import psycopg

from harness import Cluster, Session
from harness.oracle import Answer
from harness.tpc import Suite

from .engines import Skein
from .report import Report

QUERY = ("select o_orderpriority, count(*), sum(l_quantity), max(md5(l_comment)) from lineitem join orders "
         "on l_orderkey = o_orderkey where l_linenumber = 1 group by all")
WEIGHTS = {"heavy": 3, "light": 1}
SECONDS = 12

# Workers, the threads of each, and the clients of each group. In the last, most work is done by helping threads.
CASES = [(2, 1, {"heavy": 3, "light": 3}), (2, 1, {"heavy": 3, "light": 9}), (1, 4, {"heavy": 2, "light": 2})]


def keep_busy(session: Session, answer: Answer, stop: threading.Event) -> None:
    with contextlib.suppress(psycopg.errors.QueryCanceled):
        while not stop.is_set():
            session.verify(QUERY, answer, session.execute(QUERY))


def run_groups(cluster: Cluster, clients: dict[str, int], answer: Answer) -> None:
    stop = threading.Event()
    with contextlib.ExitStack() as stack, ThreadPoolExecutor(sum(clients.values())) as pool:
        sessions = [stack.enter_context(Session(f"{cluster.conninfo} user={group}", cluster.oracle))
                    for group, count in clients.items() for _ in range(count)]
        running = [pool.submit(keep_busy, session, answer, stop) for session in sessions]
        time.sleep(SECONDS)
        stop.set()
        cluster.rows("select pg_cancel_backend(pid) from pg_stat_activity where pid <> pg_backend_pid()")
        for client in wait(running).done:
            client.result()


def shares(report: Report, options: Namespace) -> None:
    """the CPU time of two busy resource groups weighted 3 to 1"""
    for workers, threads, clients in CASES:
        data = Suite("tpch", options.scale).shared(workers)
        with Cluster(data, worker_flags=["--threads", threads]) as cluster:
            for group, weight in WEIGHTS.items():
                cluster.rows(f"create resource group {group} with (weight = {weight})")
                cluster.rows(f"create user {group} resource group {group} in role pg_read_all_data")
            engine, answer = Skein("skein", cluster), cluster.check(QUERY)
            before = engine.cpu_seconds()
            run_groups(cluster, clients, answer)
            used = engine.cpu_seconds() - before
            logged = {group: seconds for group, seconds in cluster.rows(
                "select resource_group, sum(cpu_ms) / 1000 from skein.query_log group by all")}
        case = f"{workers} x {threads} threads, {clients['heavy']} and {clients['light']} clients"
        ratio = logged["heavy"] / logged["light"]
        report.add(f"Shares, {case}", ratio, "to 1")
        report.add(f"Shares, {case}: away from 3 to 1", 100 * abs(ratio / 3 - 1), "%", at_most=20)
        report.add(f"Shares, {case}: logged", sum(logged[group] for group in WEIGHTS) / used,
                   "of the processes' CPU time", at_least=0.8)
