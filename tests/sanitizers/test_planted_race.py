import pytest

from harness import BINARY, Process
from harness.project import build_option


@pytest.mark.sanitize
@pytest.mark.skipif("thread" not in build_option("b_sanitize"), reason="needs the TSan build")
def test_a_race_inside_a_duckdb_callback_is_reported(tmp_path):
    process = Process("planted race", [BINARY.parent / "tests/planted_race"], tmp_path / "log", {})
    process.start()
    assert process.wait() != 0
    assert "data race" in process.sanitizer_report()
    assert "unguarded" in process.sanitizer_report()
