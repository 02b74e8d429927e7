"""Ways to disturb a running cluster, and to see what came of it."""
import contextlib
import json
import threading
import urllib.request
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, Iterator

from .cluster import Cluster
from .process import Process, free_port, wait_until
from .relay import Relay
from .session import Session


def set_flag(process: Process, flag: str, value: object) -> None:
    """Takes effect when the process next starts."""
    if flag not in process.command:
        process.command += [flag, ""]
    process.command[process.command.index(flag) + 1] = str(value)


def relay_to_coordinator(cluster: Cluster, worker: Process) -> Relay:
    relay = Relay(cluster.cluster_port)
    set_flag(worker, "--coordinator", relay.address)
    return relay


def relay_from_peers(worker: Process) -> Relay:
    port = free_port()
    relay = Relay(port)
    set_flag(worker, "--listen", f"127.0.0.1:{port}")
    set_flag(worker, "--advertise", relay.address)
    return relay


def restart(cluster: Cluster, process: Process, faults: str = "") -> None:
    """Starts a process afresh, with these fault hooks, and waits until the cluster is whole."""
    process.kill()
    if process is not cluster.coordinator:
        cluster.wait_state(process.name, "down")
    process.environment["SKEIN_FAULTS"] = faults
    process.start()
    cluster.wait_ready()


@contextlib.contextmanager
def stuttering(process: Process, period: float = 0.1) -> Iterator[None]:
    """Stops the process for four fifths of every period, which makes it slow but never lost."""
    over = threading.Event()

    def stutter() -> None:
        while not over.is_set():
            with contextlib.suppress(AssertionError, ProcessLookupError):  # it may be between two lives
                process.freeze()
                over.wait(period * 0.8)
                process.thaw()
            over.wait(period * 0.2)

    thread = threading.Thread(target=stutter)
    thread.start()
    try:
        yield
    finally:
        over.set()
        thread.join()


def api(cluster: Cluster, path: str) -> Any:
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with opener.open(f"http://127.0.0.1:{cluster.http_port}/api/{path}", timeout=60) as reply:
        return json.load(reply)


def queries(cluster: Cluster, state: str) -> list[Any]:
    return [query for query in api(cluster, "queries") if query["state"] == state]


def last_retries(cluster: Cluster) -> str:
    """Why the newest query was retried, a line for each time."""
    newest = api(cluster, "queries")[0]
    return "\n".join(api(cluster, f"queries/{newest['id']}")["retry_reasons"])


def busy_workers(cluster: Cluster) -> set[str]:
    return {worker["name"] for worker in api(cluster, "workers") if worker["tasks"]}


def wait_stopped(cluster: Cluster) -> None:
    wait_until(lambda: not busy_workers(cluster) and not queries(cluster, "running"), "all work to stop")
    cluster.assert_idle()


@contextlib.contextmanager
def in_background(cluster: Cluster, sql: str, **settings: object) -> Iterator[tuple[Session, "Future[Any]"]]:
    """Runs a statement in a session of its own. Leaving cancels it, if it still runs."""
    with cluster.new_session() as session, ThreadPoolExecutor(1) as pool:
        result = pool.submit(session.execute, sql, **settings)
        try:
            yield session, result
        finally:
            if not result.done() and not session.connection.closed:
                session.connection.cancel()
