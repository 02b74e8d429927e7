"""A loss during a query gives the right answer or a clear error, and never anything else."""
import signal

import psutil
import psycopg
import pytest

from harness import Cluster, Dataset, faults, free_port, wait_until

JOIN = "select x.b, count(*), sum(y.a) from t x join t y on x.a = y.b group by all"
SHARED = ("with c as materialized (select a, b from t where a % 3 > 0) "
          "select x.b, count(*) from c x join c y on x.a = y.b group by all")
# Both readers must see one draw, so the answer is 0 however often the producer runs.
VOLATILE = ("with c as materialized (select a, random() as r from t) "
            "select count(*) from ((from c except all from c) union all (select a, 0 from t where a < 0))")
LARGE = "select a, repeat('x', 2000 + b) from t"


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    data = Dataset.create(tmp_path_factory.mktemp("data"), workers=3)
    data.add("t", "select i as a, i % 100 as b from range(60000) r(i)", "replicated")
    data.add("parts", "select i as a from range(3000) r(i)", "even")
    return data


@pytest.fixture(scope="module")
def shared_cluster(data):
    """Work moves only after a loss, so that each hook is reached. test_moving_work.py has the rest."""
    settings = {"fallback": "error", "small_query_rows": 0, "join_strategy": "shuffle", "scheduling": "fixed"}
    with Cluster(data, settings=settings) as cluster:
        yield cluster


@pytest.fixture
def cluster(shared_cluster):
    """Only w1 comes to harm."""
    yield shared_cluster
    faults.restart(shared_cluster, shared_cluster.workers[1])
    shared_cluster.assert_idle()


@pytest.mark.parametrize("sql", [JOIN, SHARED, VOLATILE], ids=["join", "shared", "volatile"])
@pytest.mark.parametrize("hook", ["task.start=kill", "task.finish=kill@2", "task.start=kill@3"])
def test_a_killed_worker_is_made_good(cluster, sql, hook):
    faults.restart(cluster, cluster.workers[1], hook)
    cluster.check(sql, cte_mode="colocated")
    assert "w1" in faults.last_retries(cluster)


def test_only_the_lost_tasks_run_again(cluster):
    faults.restart(cluster, cluster.workers[1], "task.start=kill")
    cluster.check("select b, sum(a) from t group by b")
    assert [line.split(":")[0] for line in faults.last_retries(cluster).splitlines()] == [
        "moving tasks to other workers"
    ]


@pytest.mark.sanitize
def test_a_frozen_worker_is_noticed_and_comes_back_clean(cluster):
    faults.restart(cluster, cluster.workers[1], "task.finish=stop@2")
    cluster.check(SHARED)
    assert "has not answered" in faults.last_retries(cluster)
    cluster.wait_state("w1", "down")
    cluster.workers[1].thaw()
    cluster.wait_state("w1", "up")
    cluster.assert_idle()
    cluster.check(SHARED)


def test_losing_the_only_copy_names_the_table_and_the_worker(cluster):
    faults.restart(cluster, cluster.workers[1], "task.start=kill")
    with pytest.raises(psycopg.Error) as failure:
        cluster.rows("select count(*), sum(a) from parts")
    assert "parts" in str(failure.value) and "w1" in str(failure.value)


def test_a_small_result_is_never_half_sent(cluster):
    faults.restart(cluster, cluster.workers[1], "task.finish=kill")
    cluster.check("select a, b from t")
    assert "w1" in faults.last_retries(cluster)


@pytest.mark.sanitize
def test_a_loss_after_rows_were_sent_fails_the_query(cluster, data):
    with cluster.new_session() as session:
        session.execute("select 1")
        rows = session.connection.cursor().stream(LARGE)
        # Each worker reads one file, which is far more than all the buffers on the way can hold. Until a row
        # of w1's has come, another worker could still take its place.
        file_of = dict(cluster.oracle.query(f"select a, filename from '{data.folders[1]}/t/*.parquet'").rows)
        unseen = set(file_of.values())
        while unseen:
            unseen.discard(file_of[next(rows)[0]])
        cluster.workers[1].kill()
        with pytest.raises(psycopg.OperationalError, match="the result is incomplete.*w1"):
            for _ in rows:
                pass


def test_a_worker_that_its_peers_cannot_reach_is_worked_around(data):
    cluster = Cluster(data)
    faults.set_flag(cluster.workers[1], "--advertise", f"127.0.0.1:{free_port()}")
    with cluster:
        cluster.check(JOIN, join_strategy="shuffle")
        assert "w1" in faults.last_retries(cluster)
        assert cluster.states()["w1"] == "up"
        with pytest.raises(psycopg.OperationalError, match="gave up after 5 runs.*w1"):
            cluster.rows("select count(*) from parts x join parts y on x.a = y.a + 1", join_strategy="shuffle")


@pytest.mark.full
def test_a_worker_that_is_silent_to_its_peers_is_worked_around(data):
    cluster = Cluster(data)
    with faults.relay_from_peers(cluster.workers[1]) as relay, cluster:
        cluster.check(SHARED, join_strategy="shuffle")
        relay.blocked = True
        cluster.check(SHARED, join_strategy="shuffle")
        assert "has not answered" in faults.last_retries(cluster)


def test_a_coordinator_that_dies_in_mid_result_leaves_an_error(data):
    with Cluster(data, environment={"SKEIN_FAULTS": "scheduler.rows=kill@3"}) as cluster:
        with pytest.raises(psycopg.Error):
            cluster.rows(LARGE)
        assert cluster.coordinator.wait() == -signal.SIGKILL
        faults.restart(cluster, cluster.coordinator)
        cluster.check(JOIN)


def test_a_query_with_nothing_left_to_run_fails_instead_of_hanging(data):
    with Cluster(data, environment={"SKEIN_FAULTS": "scheduler.send=fail"}) as cluster:
        with pytest.raises(psycopg.InternalError, match="none of its tasks is running"):
            cluster.rows(JOIN)
        cluster.check(JOIN)


def test_workers_drop_the_work_of_a_coordinator_that_died(data):
    with Cluster(data) as cluster:
        with faults.in_background(cluster, "select sum(hash(x.a, y.a, z.a)) from t x, t y, t z") as (_, result):
            wait_until(lambda: faults.busy_workers(cluster), "the query to run")
            cluster.coordinator.kill()
            assert isinstance(result.exception(), psycopg.OperationalError)
        faults.restart(cluster, cluster.coordinator)
        cluster.check(JOIN)
        faults.wait_stopped(cluster)


def test_a_file_that_changed_before_the_query_is_read_anew(tmp_path):
    data = Dataset.create(tmp_path, workers=2)
    data.add("t", "select i as a from range(100) r(i)", "even")
    with Cluster(data) as cluster:
        for rows in 200, 300, 400:
            data.add("t", f"select i as a from range({rows}) r(i)", "even")
            cluster.check("select count(*), sum(a) from t")


def test_a_file_that_changes_while_it_is_read_fails_the_query(tmp_path):
    data = Dataset.create(tmp_path, workers=1)
    data.add("t", "select i as a from range(100) r(i)")
    with Cluster(data, environment={"SKEIN_FAULTS": "task.rows=stop"}) as cluster:
        with faults.in_background(cluster, "select a, repeat('x', 1000) from t, range(100)") as (_, result):
            wait_until(lambda: psutil.Process(cluster.workers[0].pid).status() == "stopped", "the task to pause")
            data.add("t", "select i as a from range(200) r(i)")
            cluster.workers[0].thaw()
            assert "changed" in str(result.exception())
