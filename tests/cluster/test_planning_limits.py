"""What a statement can make the coordinator spend before it runs."""
import time

import psycopg
import pytest

from harness import Cluster, Dataset, wait_until
from harness.process import memory

MEGABYTE = 1 << 20
# Each alias is replaced by its expression, so the last has 2^40 terms.
DOUBLING = "select k as a0, " + ", ".join(f"a{i} + a{i} as a{i + 1}" for i in range(40)) + " from t"
# A macro's argument is copied for each of its uses.
SWELLING = "select " + "nullif(" * 30 + "[" + "k, " * 1000 + "k]" + ", [1])" * 30 + " from t"


@pytest.fixture
def cluster(tmp_path):
    data = Dataset.create(tmp_path, workers=1)
    data.add("t", "select i as k from range(10) r(i)", "shared")
    with Cluster(data, worker_flags=["--memory", "1GB"]) as cluster:
        yield cluster


@pytest.mark.full
def test_a_huge_constant_is_left_to_the_workers(cluster):
    assert cluster.value("select count(*) from (select unnest(generate_series(1, 50000000)))") == 50000000
    assert memory(cluster.coordinator.pid, "VmHWM") < 300 * MEGABYTE


@pytest.mark.full
def test_a_plan_that_explodes_is_refused(cluster):
    with pytest.raises(psycopg.errors.OutOfMemory, match="planning the statement needs more than 512 MB"):
        cluster.rows(SWELLING)
    assert memory(cluster.coordinator.pid, "VmHWM") < 700 * MEGABYTE
    wait_until(lambda: memory(cluster.coordinator.pid, "VmRSS") < 200 * MEGABYTE, "the memory to go back")
    cluster.check("select sum(k) from t")


def test_a_timeout_stops_the_binder(cluster):
    def is_idle():
        clock = ~cluster.coordinator.pid << 3 | 2
        before = time.clock_gettime(clock)
        time.sleep(0.3)
        return time.clock_gettime(clock) - before < 0.01

    with cluster.connect() as connection:
        connection.execute("set statement_timeout = 50")
        with pytest.raises(psycopg.errors.QueryCanceled):
            connection.execute(DOUBLING)
    wait_until(is_idle, "the binder to stop")
    assert memory(cluster.coordinator.pid, "VmHWM") < 450 * MEGABYTE
    cluster.check("select sum(k) from t")
