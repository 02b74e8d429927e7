import pytest

from .history import FAULTS, run_history

pytestmark = pytest.mark.full


def test_every_acknowledged_row_is_there_once_and_no_read_is_short(tmp_path):
    history = run_history(tmp_path, range(3 * len(FAULTS)))
    assert not history.failures
    assert history.counts["inserts"] and history.counts["reads"] and history.counts["failed counts"]
