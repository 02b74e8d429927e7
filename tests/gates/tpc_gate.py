"""The TPC gates: every query of a suite on one configuration of cluster, data and settings."""
from typing import Collection

from harness import Cluster, Dataset
from harness.tpc import Suite

from .tally import Tally

LAYOUTS = ("shared", "uneven")


def dataset(suite: Suite, workers: int, layout: str) -> Dataset:
    """With `uneven`, each worker has its own random part of every table, twice that of the one before."""
    return suite.shared(workers) if layout == "shared" else suite.node_local([2 ** w for w in range(workers)])


def run_suite(
    suite: Suite, workers: int, layout: str, settings: dict[str, object], only: Collection[int] = ()
) -> Tally:
    tally = Tally()
    with Cluster(dataset(suite, workers, layout), settings={"fallback": "error"}) as cluster:
        for number, sql in suite.queries().items():
            if (not only or number in only) and (problem := tally.check(cluster, sql, settings)):
                tally.failures.append(f"query {number}: {problem[:600]}{cluster.revive()}")
    return tally
