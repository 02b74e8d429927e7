import pytest

from .changes import run_seed
from .transfers import run_transfers


@pytest.mark.parametrize("seed, steps",
                         [(0, 40), *(pytest.param(seed, 100, marks=pytest.mark.full) for seed in (1, 2, 5))])
def test_random_changes_agree_with_duckdb(seed, steps):
    assert not run_seed(seed, steps)


@pytest.mark.full
def test_transfers_survive_kills_and_a_wiped_disk():
    outcome = run_transfers(0, ["worker", "coordinator", "wipe", "worker"])
    assert not outcome.failures
    assert outcome.audits and outcome.conflicts


@pytest.mark.full
def test_a_lost_update_is_caught():
    """Under READ COMMITTED, a client that writes back what it read loses updates, as it would in PostgreSQL."""
    assert any("was lost" in failure or "audit" in failure
               for seed in range(10) for failure in run_transfers(seed, [], 60, "read committed").failures)
