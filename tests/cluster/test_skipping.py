"""Splits are skipped by the bounds of strings, decimals and timestamps, and never one that has a wanted row."""
from random import Random

import pytest

from harness import Cluster, Dataset

ROWS = """select i, printf('https://example.org/a/long/path/%05d', i) as url, (i / 8 - 100)::decimal(12, 3) as price,
                 (i + 100000000000000000000)::decimal(38, 2) as huge,
                 to_timestamp(1700000000 + i * 3600.25) as zoned,
                 make_timestamp_ns((i - 1000) * 3600000000001) as fine from range(2000) r(i)"""
LETTERS = ["", "a", "a", "b", "~", "\\", "'", "\0", "\x7f", "é", "ÿ", "中", "😀", "abcdefghij"]


def odd_strings(count):
    random = Random(count)
    return sorted({"".join(random.choices(LETTERS, k=random.randint(0, 4))) for _ in range(count)}, key=str.encode)


def as_sql(text):
    return f"decode(unhex('{text.encode().hex()}'))"


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    data = Dataset.create(tmp_path_factory.mktemp("skipping"), workers=2)
    data.add("t", ROWS, "clustered")
    rows = ", ".join(f"({i // 3}, {as_sql(text)})" for i, text in enumerate(odd_strings(200)))
    data.oracle.execute(f"create table odd as from (values {rows}) v(part, s);"
                        f"copy odd to '{data.folders[0]}/odd' (format parquet, partition_by part)")
    with Cluster(data) as cluster:
        yield cluster


@pytest.mark.sanitize
@pytest.mark.parametrize("condition", [
    "url = 'https://example.org/a/long/path/00777'", "url like 'https://example.org/a/long/path/019%'",
    "url in ('a', 'https://example.org/a/long/path/00000', 'z')", "url >= 'https://example.org/a/long/path/01999'",
    "price <= -100", "price between 3.5 and 4", "price > 149.8",
    "zoned > '2024-02-06 06:00:00+01'", "zoned = '2023-11-14 23:13:20.25+00'",
    "fine = '1970-01-01'", "fine < '1969-11-21'",
])
def test_a_narrow_filter_reads_few_splits(cluster, condition):
    sql = f"select i from t where {condition}"
    assert cluster.check(sql).rows
    tasks = cluster.explain(sql, analyze=True)["fragments"][0]["tasks"]
    assert sum(task["rows_in"] for task in tasks) < 1000


def test_decimals_that_are_one_double(cluster):
    assert len(cluster.check("select i from t where huge > 100000000000000001990::decimal(38, 2)").rows) == 9


@pytest.mark.full
@pytest.mark.parametrize("operator", ["=", "<", "<=", ">", ">=", "<>", "prefix"])
def test_odd_strings_lose_no_row(cluster, operator):
    for text in odd_strings(25):
        test = f"starts_with(s, {as_sql(text)})" if operator == "prefix" else f"s {operator} {as_sql(text)}"
        cluster.check(f"select count(*) from odd where {test}")
