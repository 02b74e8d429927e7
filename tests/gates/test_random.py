"""A slice of the random-query gate; `scripts/gate random` runs 20,000."""
import pytest

from . import random_gate


def check(seeds):
    tally = random_gate.run_seeds(seeds, {})
    assert not tally.failures, "\n".join(tally.failures)
    assert tally.matched == len(seeds) and tally.empty < len(seeds) / 2
    assert not tally.unsound, "these took the fallback"


@pytest.mark.sanitize
@pytest.mark.parametrize("seeds", random_gate.by_world(0, 200), ids=str)
def test_first_seeds(seeds):
    check(seeds)


@pytest.mark.full
@pytest.mark.parametrize("seeds", random_gate.by_world(200, 1300), ids=str)
def test_more_seeds(seeds):
    check(seeds)
