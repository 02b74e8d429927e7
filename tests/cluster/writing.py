"""What the tests of written tables share."""
import psycopg
import pytest

from harness import Cluster, Dataset

ROWS = 3000


def start(root, workers=2, flags=(), **options):
    """Files are merged only when a test asks, so that it can count them."""
    data = Dataset.create(root, workers)
    data.add("numbers", f"select i::int as a, 'v' || i % 10 as b from range({ROWS}) r(i)", "even")
    return Cluster(data, ["--merge-seconds", 3600, *flags], **options)


def both(cluster, *statements):
    """Runs each statement here and in DuckDB. Row counts must agree."""
    for statement in statements:
        result, expected = cluster.session.execute(statement), cluster.oracle.changed_rows(statement)
        if result.command_status.split()[0] in (b"INSERT", b"UPDATE", b"DELETE", b"MERGE"):
            assert result.command_tuples == expected, statement


def failure(session, statement):
    with pytest.raises(psycopg.Error) as caught:
        session.execute(statement)
    return caught.value


def files(cluster, table):
    return {name for name, in cluster.rows(f"select file from skein.written_files where table_name = '{table}'")}
