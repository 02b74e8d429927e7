import psutil
import pytest

from harness import Cluster, faults

from .soak import FAILING, expect_error, make_data, run_soak

pytestmark = pytest.mark.full


def test_many_clients_leave_nothing_behind():
    # Only a long run can tell a leak from caches that are still filling: see `scripts/stress soak`.
    run_soak(clients=64, seconds=5, check_memory=False)


def test_tasks_that_are_stopped_close_their_files(tmp_path):
    with Cluster(make_data(tmp_path)) as cluster:
        # The first task to fail stops the others, each time at another point of their lives.
        for _ in range(100):
            expect_error(cluster.session, FAILING, "22")
        faults.wait_stopped(cluster)
        files = [file.path for worker in cluster.workers for file in psutil.Process(worker.pid).open_files()]
        assert not [path for path in files if path.endswith(".parquet")]
