"""What the tests of written tables share."""
from pathlib import Path
from typing import Any, Sequence

import psycopg
import pytest

from harness import Cluster, Dataset
from harness.session import Session

ROWS = 3000


def start(root: Path, workers: int = 2, flags: Sequence[object] = (), **options: Any) -> Cluster:
    """Files are merged only when a test asks, so that it can count them."""
    data = Dataset.create(root, workers)
    data.add("numbers", f"select i::int as a, 'v' || i % 10 as b from range({ROWS}) r(i)", "even")
    return Cluster(data, ["--merge-seconds", 3600, *flags], **options)


def both(cluster: Cluster, *statements: str) -> None:
    """Runs each statement here and in DuckDB. Row counts must agree."""
    assert cluster.oracle
    for statement in statements:
        result, expected = cluster.session.execute(statement), cluster.oracle.changed_rows(statement)
        if (result.command_status or b"").split()[0] in (b"INSERT", b"UPDATE", b"DELETE", b"MERGE"):
            assert result.command_tuples == expected, statement


def failure(session: Session, statement: str) -> psycopg.Error:
    with pytest.raises(psycopg.Error) as caught:
        session.execute(statement)
    return caught.value


def files(cluster: Cluster, table: str) -> set[str]:
    return {name for name, in cluster.rows(f"select file from skein.written_files where table_name = '{table}'")}
