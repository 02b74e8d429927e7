"""What tests of lake tables ask of a cluster."""
import os
import subprocess
from pathlib import Path
from typing import Any, Mapping

import psycopg
import pytest

from ..cluster import Cluster
from ..conda import conda_environment
from ..project import ROOT

WRITERS = {
    "pyiceberg": ("python=3.13", "pyiceberg=0.11.1", "pyarrow", "sqlalchemy"),
    "deltalake": ("python=3.12", "deltalake=1.5.0", "pyarrow"),
}


def run_writer(environment: str, program: str, *arguments: object, variables: Mapping[str, str] = {}) -> str:
    """Runs one of tests/lake/writers in the Python that has its library, and returns what it prints."""
    python = conda_environment(environment, *WRITERS[environment]) / "python"
    command = [str(word) for word in (python, "-B", ROOT / "tests/lake/writers" / program, *arguments)]
    return subprocess.run(command, check=True, text=True, env={**os.environ, **variables},
                          stdout=subprocess.PIPE).stdout


def holds(cluster: Cluster, table: str | Path, expected: str, query: str = "from {}", **settings: object) -> None:
    """The query gives on the table what DuckDB gives on the rows of `expected`."""
    assert cluster.oracle
    reference = query.format(f"({expected})")
    result = cluster.session.execute(query.format(table.name if isinstance(table, Path) else table), **settings)
    cluster.session.verify(reference, cluster.oracle.query(reference), result)


def refused(cluster: Cluster, sql: str, reason: str) -> Any:
    with pytest.raises(psycopg.Error, match=reason) as caught:
        cluster.rows(sql)
    return caught.value
