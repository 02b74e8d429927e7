"""The TPC gates: every query of a suite on one configuration of cluster, data and settings."""
from typing import Collection

from harness import Cluster, Dataset
from harness.process import memory
from harness.tpc import Suite

from .tally import Tally

LAYOUTS = ("shared", "uneven")


def dataset(suite: Suite, workers: int, layout: str) -> Dataset:
    """With `uneven`, each worker has its own random part of every table, twice that of the one before."""
    return suite.shared(workers) if layout == "shared" else suite.node_local([2 ** w for w in range(workers)])


def run_suite(
    suite: Suite, workers: int, layout: str, settings: dict[str, object], only: Collection[int] = (),
    megabytes: int = 0,
) -> Tally:
    """With `megabytes`, that is each worker's budget, and its peak may be one and a half times as much."""
    flags = ["--memory", f"{megabytes}MB"] if megabytes else []
    tally = Tally()
    with Cluster(dataset(suite, workers, layout), worker_flags=flags, settings={"fallback": "error"}) as cluster:
        for number, sql in suite.queries().items():
            if (not only or number in only) and (problem := tally.check(cluster, sql, settings)):
                tally.failures.append(f"query {number}: {problem[:600]}{cluster.revive()}")
        for worker in cluster.workers if megabytes else []:
            peak = memory(worker.pid, "VmHWM") >> 20
            print(f"peak resident memory of a worker: {peak} MB")
            if peak > 1.5 * megabytes:
                tally.failures.append(f"a worker with {megabytes} MB used {peak} MB")
    return tally
