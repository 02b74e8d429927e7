"""What the HTTP port says of work that has not finished, and of tables' copies."""
import json
import urllib.request
from concurrent.futures import ThreadPoolExecutor

import psycopg
import pytest

from harness import Cluster, Dataset, wait_until

pytestmark = pytest.mark.sanitize


def api(cluster, path):
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with opener.open(f"http://127.0.0.1:{cluster.http_port}/api/{path}", timeout=60) as response:
        return json.load(response)


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    data = Dataset.create(tmp_path_factory.mktemp("progress"), workers=2)
    data.add("t", "select i as a from range(1000) r(i)")
    data.add("twice", "select 1 as a", "replicated")
    with Cluster(data) as running:
        yield running


def test_a_running_task_reports_its_rows_so_far(cluster):
    def so_far():
        for query in api(cluster, "queries"):
            plan = query["state"] == "running" and api(cluster, f"queries/{query['id']}")["plan"]
            for task in (task for fragment in (plan or {}).get("fragments", []) for task in fragment["tasks"]):
                if task.get("so_far", {}).get("rows_out") and task["so_far"]["rows_in"]:
                    return query, task

    with cluster.new_session() as session, ThreadPoolExecutor(1) as pool:
        answer = pool.submit(session.rows, "select i from t, range(1000000000000) r(i) where hash(i, a) % 200 = 1")
        try:
            query, task = wait_until(so_far, "rows from a running task")
        finally:
            session.connection.cancel()
        with pytest.raises(psycopg.errors.QueryCanceled):
            answer.result()
    assert 0 < task["so_far"]["rows_in"] <= 1000 and task["so_far"]["batches_done"] < task["so_far"]["batches"]
    assert "ended_ms" not in task and 0 <= query["progress"] < 1


def test_tables_have_schemas_and_copies(cluster):
    cluster.rows("create schema sales")
    cluster.rows("create table sales.t as select 1 as a")
    assert [(each["schema"], each["name"], each["copies"], each["workers"]) for each in api(cluster, "tables")] == [
        ("public", "t", 1, ["w0", "w1"]), ("public", "twice", 2, ["w0", "w1"]), ("sales", "t", 2, ["w0", "w1"])]
