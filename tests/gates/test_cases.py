"""Small queries that other distributed engines have answered wrongly; cases.json names each fault."""
import itertools
import json
from pathlib import Path

import psycopg
import pytest

from harness import Cluster, Dataset, OracleError

CASES = {case["name"]: case for case in json.loads(Path(__file__).with_name("cases.json").read_text())}
SETTINGS = [
    {"join_strategy": strategy, "partitions": partitions, "adaptive": adaptive}
    for strategy, partitions, adaptive in itertools.product(["auto", "broadcast", "shuffle"], [1, 16], ["on", "off"])
]


@pytest.mark.parametrize("placement", ["ranges", pytest.param("replicated", marks=pytest.mark.full)])
@pytest.mark.parametrize("name", CASES)
def test_case(tmp_path, name, placement):
    case, data = CASES[name], Dataset.create(tmp_path)
    for table, select in case["tables"].items():
        data.add(table, select, placement)
    with Cluster(data) as cluster:
        for settings in SETTINGS:
            print(settings)
            if "error" not in case:
                cluster.check(case["sql"], case["ordered"], **settings)
                continue
            with pytest.raises(OracleError, match=case["error"]):
                data.oracle.query(case["sql"])
            with pytest.raises(psycopg.Error, match=case["error"]):
                cluster.rows(case["sql"], **settings)
