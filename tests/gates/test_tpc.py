"""TPC-H and TPC-DS at scale factor 1; `scripts/gate tpcds` runs the whole matrix."""
import pytest

from harness.tpc import QUERY_COUNTS, Suite

from .tpc_gate import run_suite

pytestmark = pytest.mark.full


@pytest.mark.parametrize("suite, workers, layout, partitions, adaptive", [
    ("tpch", 2, "shared", 0, "on"),
    ("tpch", 2, "shared", 0, "off"),
    ("tpch", 2, "uneven", 0, "on"),
    ("tpch", 2, "uneven", 0, "off"),
    ("tpcds", 2, "shared", 1, "off"),
    ("tpcds", 3, "uneven", 16, "on"),
])
def test_every_query_matches(suite, workers, layout, partitions, adaptive):
    tally = run_suite(Suite(suite, 1), workers, layout, {"partitions": partitions, "adaptive": adaptive})
    print(tally)
    assert not tally.failures, "\n".join(tally.failures)
    assert tally.matched == QUERY_COUNTS[suite]
    assert tally.empty <= 2
