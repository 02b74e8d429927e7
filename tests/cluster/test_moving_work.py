"""Work moves to idle workers, and exactly one attempt at each piece of it counts."""
from collections import Counter

import psycopg
import pytest

from harness import Cluster, Dataset, faults, wait_until

SHARED = ("with c as materialized (select a, b from t where a % 3 > 0) "
          "select x.b, count(*) from c x join c y on x.a = y.b group by all")
RESTLESS = {"scheduling": "restless", "cte_mode": "colocated", "join_strategy": "shuffle"}


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    """One folder for three workers, with a table of twelve files."""
    folder = tmp_path_factory.mktemp("data")
    (folder / "t").mkdir()
    data = Dataset.over(folder, 3)
    for part in range(12):
        data.oracle.execute(f"copy (select i as a, i % 100 as b from range({part}, 24000, 12) r(i)) "
                            f"to '{folder}/t/part-{part}.parquet'")
    data.oracle.execute(f"create view t as from '{folder}/t/*.parquet'")
    return data


@pytest.fixture(scope="module")
def cluster(data):
    with Cluster(data) as cluster:
        yield cluster


def tasks_of(plan):
    return [task for fragment in plan["fragments"] for task in fragment["tasks"]]


@pytest.mark.sanitize
@pytest.mark.parametrize("adaptive", ["on", "off"])
def test_cte_counts_follow_work_that_is_stolen_and_copied(cluster, adaptive):
    moved = 0
    for _ in range(5):
        cluster.check(SHARED, adaptive=adaptive, **RESTLESS)
        tasks = tasks_of(cluster.explain(SHARED, analyze=True, adaptive=adaptive, **RESTLESS))
        uses = [(task["worker"], cte) for task in tasks for cte in task["cte"]]
        recount = Counter((worker, cte["role"]) for worker, cte in uses)
        assert all((cte["sink_num"], cte["source_num"]) == (recount[worker, "sink"], recount[worker, "source"])
                   for worker, cte in uses)
        assert sum(task["splits"] for task in tasks) == 12
        moved += sum(task["moved_batches"] for task in tasks if task["cte"])
    assert moved


@pytest.mark.sanitize
@pytest.mark.parametrize("sql, ordered", [
    ("select a, repeat('x', 400 + b) from t", False),
    ("select a, repeat('x', 400 + b) from t order by a", True),
    ("with c as materialized (select a, random() as r from t) select count(*) from (from c except all from c)", False),
])
def test_rows_reach_the_client_once_wherever_they_are_made(cluster, sql, ordered):
    cluster.check(sql, ordered, **RESTLESS)


def test_a_skewed_key_is_divided_exactly_when_reports_list_only_their_largest_partitions(cluster):
    sql = ("select count(*), sum(x.a * y.a) from (select if(b < 60, 7, a) as k, a from t, range(8)) x "
           "left join t y on x.k = y.a")
    settings = {"partitions": 200, "join_strategy": "shuffle"}
    assert "skew" in {adaptation["rule"] for adaptation in cluster.explain(sql, True, **settings)["adaptations"]}
    for scheduling in "auto", "restless":
        cluster.check(sql, scheduling=scheduling, **settings)


def test_a_second_copy_overtakes_a_worker_that_has_stopped(cluster):
    faults.restart(cluster, cluster.workers[1], "task.start=stop")
    try:
        plan = cluster.explain("select sum(a) from t", analyze=True)
        assert sum(task["second_copies"] for task in tasks_of(plan)) >= 1
        assert "w1" not in {task["worker"] for task in plan["fragments"][0]["tasks"]}
    finally:
        cluster.workers[1].thaw()
    cluster.wait_ready()
    cluster.assert_idle()


def test_a_lost_workers_part_of_a_cte_is_written_again_in_the_same_run(cluster):
    faults.restart(cluster, cluster.workers[1], "cte.source_ready=kill")
    cluster.check(SHARED, **RESTLESS | {"scheduling": "fixed"})
    remedies = faults.last_retries(cluster)
    assert "moving tasks to other workers" in remedies and "starting again" not in remedies
    faults.restart(cluster, cluster.workers[1])


@pytest.mark.full
def test_a_worker_that_joins_takes_over_from_one_that_is_lost(data):
    """Without the newcomer's help, the run would have no worker left and would start again."""
    with Cluster(Dataset(data.folders[:1], data.oracle), environment={"SKEIN_FAULTS": "task.start=stop"}) as cluster:
        with faults.in_background(cluster, "select sum(a) from t") as (_, result):
            wait_until(lambda: faults.queries(cluster, "running"), "the query to run")
            newcomer = cluster.add_worker(data.folders[0])
            newcomer.environment["SKEIN_FAULTS"] = ""
            newcomer.start()
            cluster.wait_state("w1", "up")
            assert result.result().get_value(0, 0) == b"287988000"
        [query] = [query for query in faults.api(cluster, "queries") if "sum(a)" in query["sql"]]
        assert [reason.split(":")[0] for reason in faults.api(cluster, f"queries/{query['id']}")["retry_reasons"]] == [
            "moving tasks to other workers"
        ]
        cluster.workers[0].kill()


def test_a_task_that_is_too_large_to_send_fails_only_its_query(data):
    with Cluster(data, environment={"SKEIN_FAULTS": "scheduler.too_large=fail@2"}) as cluster:
        with pytest.raises(psycopg.errors.ProgramLimitExceeded, match="to send, and the limit is 256MB"):
            cluster.rows(SHARED)
        cluster.check(SHARED)
        assert set(cluster.states().values()) == {"up"} and not faults.last_retries(cluster)


def test_a_doubled_batch_is_caught(data):
    """Every reader gets one, since a single reader may be an attempt that does not count."""
    with Cluster(data, environment={"SKEIN_FAULTS": "scheduler.doubled_batch=fail@*"}) as cluster:
        with pytest.raises(AssertionError, match="rows"):
            cluster.check(SHARED, **RESTLESS)


def test_a_stale_cte_count_is_caught(data):
    with Cluster(data, environment={"SKEIN_FAULTS": "scheduler.stale_count=fail@*"}) as cluster:
        with pytest.raises(psycopg.InternalError, match='CTE "c" on worker'):
            for _ in range(20):
                cluster.check(SHARED, **RESTLESS)
