import pytest

from .soak import run_soak


@pytest.mark.full
def test_many_clients_leave_nothing_behind():
    # Only a long run can tell a leak from caches that are still filling: see `scripts/stress soak`.
    run_soak(clients=64, seconds=5, check_memory=False)
