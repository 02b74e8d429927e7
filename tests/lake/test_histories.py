"""Tables that pyiceberg and delta-rs wrote through random histories give the rows that were put in."""
import json
import os
import random

import psycopg
import pytest

from harness import Cluster, Dataset
from harness.lake import holds, run_writer
from harness.oracle import Oracle, literal
from harness.store_cluster import store_cluster
from harness.store_proxy import StoreProxy

pytestmark = pytest.mark.full

SEEDS = [int(seed) for seed in os.environ.get("SKEIN_LAKE_SEEDS", "1 2").split()]
FILTERED = ["id", "n", "s", "d", "t", "z", "m", "f", "b"]


@pytest.fixture(scope="module", params=["iceberg", "delta"])
def written(request, tmp_path_factory):
    root = tmp_path_factory.mktemp(request.param)
    library = {"iceberg": "pyiceberg", "delta": "deltalake"}[request.param]
    run_writer(library, f"{request.param}_history.py", root / "tables", root / "expected", *SEEDS)
    return root


def random_condition(chance, oracle, rows):
    column = chance.choice(FILTERED)
    values = oracle.query(f"select distinct {column}::varchar, typeof({column}) from ({rows}) "
                          f"where {column} is not null order by all").rows
    if not values or chance.random() < 0.15:
        return f"{column} is {chance.choice(['', 'not '])}null"
    first, second = (f"{literal(text)}::{type}" for text, type in chance.choices(values, k=2))
    if chance.random() < 0.2:
        return f"{column} {chance.choice([f'in ({first}, {second})', f'between {first} and {second}'])}"
    condition = f"{column} {chance.choice(['=', '=', '<', '<=', '>', '>=', '<>'])} {first}"
    if chance.random() < 0.25:
        return f"({condition} {chance.choice(['and', 'or'])} {random_condition(chance, oracle, rows)})"
    return condition


def check_histories(cluster, root, conditions):
    for expected in sorted((root / "expected").iterdir()):
        chance, versions = random.Random(expected.name), json.loads((expected / "versions.json").read_text())
        for version in versions:
            if version["version"] is not None:
                holds(cluster, f"{expected.name} at (version => {version['version']})",
                      f"from {literal(version['rows'])}")
        rows = f"from read_parquet({literal(versions[-1]['rows'])}, can_have_nan = true)"
        holds(cluster, expected.name, rows)
        for _ in range(conditions):
            holds(cluster, expected.name, rows,
                  f"select id from {{}} where {random_condition(chance, cluster.oracle, rows)}")


@pytest.mark.parametrize("workers", [1, 3])
def test_in_a_folder(written, workers):
    with Cluster(Dataset.over(written / "tables", workers)) as cluster:
        check_histories(cluster, written, 60 if workers == 1 else 5)


@pytest.mark.parametrize("workers, server", [(1, "seaweedfs"), (3, "minio")])
def test_in_a_store(written, workers, server, request):
    store = request.getfixturevalue(server)
    url = store.bucket() + "/lake"
    store.upload(written / "tables", url)
    with store_cluster(url, store.environment, Oracle(), workers) as cluster:
        check_histories(cluster, written, 5)


def test_a_store_that_misbehaves_gives_the_right_rows_or_an_error(written, minio):
    url, chance, answered = minio.bucket(), random.Random(1), 0
    expected = sorted((written / "expected").iterdir())[0]
    minio.upload(written / "tables" / expected.name, f"{url}/{expected.name}")
    versions = [v for v in json.loads((expected / "versions.json").read_text()) if v["version"] is not None]
    with StoreProxy(minio) as proxy, store_cluster(url, proxy.environment, Oracle()) as cluster:
        cluster.rows(f"describe {expected.name}")
        for rate in (0.05, 0):
            proxy.fault = lambda _: chance.choice(["throttle", "reset", "cut", "short",
                                                   "expired"]) if chance.random() < rate else None
            for version in versions[:6]:
                try:
                    holds(cluster, f"{expected.name} at (version => {version['version']})",
                          f"from {literal(version['rows'])}")
                    answered += rate > 0
                except psycopg.Error:
                    if rate == 0:
                        raise
    assert answered > 0
