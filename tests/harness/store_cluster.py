"""A cluster whose workers have no data of their own, over a prefix of a store."""
from typing import Mapping, Sequence

from .cluster import STRICT, Cluster
from .oracle import Oracle


def store_cluster(
    url: str,
    environment: Mapping[str, str],
    oracle: Oracle | None = None,
    workers: int = 2,
    coordinator_flags: Sequence[object] = (),
    worker_flags: Sequence[object] = (),
    settings: Mapping[str, object] = STRICT,
) -> Cluster:
    """`environment` is a store's or a proxy's. `oracle` has the same tables, for `check`."""
    flags = ["--store", url, *coordinator_flags]
    cluster = Cluster([None] * workers, flags, worker_flags, environment, settings=settings)
    cluster.oracle = oracle
    return cluster
