"""Each fault that common/workarounds.c works around is still in DuckDB. When one of these fails, delete its cure."""
import subprocess
import sys

import pytest

from harness import ROOT, Cluster, Dataset, Oracle

# The rows of a file, and a query of {t} that DuckDB answers wrongly from the file and rightly from a table.
WRONG_ANSWERS = {
    "Bloom filter and zero": ("select -0.0::double * (i % 2 + 1) as x from range(99) r(i) union all select 5 - 9 * "
                              "(i % 2) from range(99) r(i)", "select count(*) from {t} where x = 0"),
    "Bloom filter and BLOB": ("select '\\xAA'::blob as x from range(99)",
                              "select count(*) from {t} where x = '\\xAA'::blob"),
}


def write(oracle, rows, path):
    oracle.execute(f"copy ({rows}) to '{path}' (row_group_size 2048); create table t as from '{path}'")


@pytest.mark.parametrize("name", WRONG_ANSWERS)
def test_duckdb_misreads_a_file(tmp_path, name):
    rows, sql = WRONG_ANSWERS[name]
    oracle = Oracle()
    write(oracle, rows, tmp_path / "t.parquet")
    assert oracle.query(sql.format(t=f"'{tmp_path}/t.parquet'")).rows != oracle.query(sql.format(t="t")).rows
    with Cluster(Dataset([tmp_path], oracle)) as cluster:
        cluster.check(sql.format(t="t"))


def test_duckdb_takes_the_greatest_float_from_statistics(tmp_path):
    oracle = Oracle()
    write(oracle, "select i / 2 as x from range(9) r(i)", tmp_path / "t.parquet")
    assert oracle.value(f"select isnan(max(x)) from read_parquet('{tmp_path}/t.parquet', can_have_nan = true)")
    with Cluster(Dataset([tmp_path], oracle)) as cluster:
        cluster.check("select max(x) from t")


def test_duckdb_filters_the_padded_side_of_a_top_n(tmp_path):
    oracle = Oracle()
    write(oracle, "select i as k from range(9000) r(i)", tmp_path / "t.parquet")
    sql = "select a.k from {0} a right join {0} b on a.k = b.k order by a.k nulls first limit 3"
    oracle.execute("set disabled_optimizers = 'join_order,build_side_probe_side'")
    assert oracle.query(sql.format(f"'{tmp_path}/t.parquet'")).rows != [(0,), (1,), (2,)]
    with Cluster(Dataset([tmp_path], oracle)) as cluster:
        assert cluster.rows(sql.format("t")) == [(0,), (1,), (2,)]


# Blocks enter a task through a table function of the C API, such as this one that has no rows.
ASOF = """
from ctypes import CFUNCTYPE, c_void_p
from harness import Oracle, libduckdb
api, oracle = libduckdb.api(), Oracle()
api.duckdb_create_table_function.restype = api.duckdb_create_logical_type.restype = c_void_p
function, bigint = c_void_p(api.duckdb_create_table_function()), c_void_p(api.duckdb_create_logical_type(5))
bind = CFUNCTYPE(None, c_void_p)(lambda info: api.duckdb_bind_add_result_column(c_void_p(info), b"k", bigint))
nothing = CFUNCTYPE(None, c_void_p)(lambda info: None)
for part, value in ("name", b"blocks"), ("bind", bind), ("init", nothing), ("function", nothing):
    getattr(api, "duckdb_table_function_set_" + part)(function, value)
assert not api.duckdb_register_table_function(oracle.connection, function)
oracle.execute("set disabled_optimizers = 'join_order,build_side_probe_side'")
oracle.execute("select count(*) from {0} a asof join {0} b on a.k >= b.k and a.k + b.k > 2")
"""


@pytest.mark.full
def test_duckdb_crashes_on_an_asof_join_of_bare_scans():
    def status(side):
        command = [sys.executable, "-c", ASOF.format(side)]
        return subprocess.run(command, cwd=ROOT / "tests", capture_output=True).returncode

    assert status("(from blocks() offset 0)") == 0 and status("blocks()") != 0
