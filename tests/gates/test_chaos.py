import pytest

from harness.tpc import Suite

from .chaos import WEIGHTS, run_chaos

pytestmark = pytest.mark.full


def test_every_kind_of_fault_leaves_the_answer_right():
    outcome = run_chaos(Suite("tpch", 0.01), range(20), [*WEIGHTS, "kill", "hook", "hook", "hook"])
    assert not outcome.tally.failures
    assert outcome.remedies, "no fault struck a running query"


@pytest.mark.parametrize("layout", ["replicated", "node-local"])
def test_faults_while_work_moves_between_workers_that_hold_different_files(layout):
    kinds = ["kill", "hook", "cut peers", "slow"]
    outcome = run_chaos(Suite("tpch", 0.01), range(100, 108), kinds, layout, {"scheduling": "restless"})
    assert not outcome.tally.failures
    assert outcome.tally.matched >= 2
