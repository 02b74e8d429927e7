"""Parquet files that pyarrow wrote with drifting types answer as one DuckDB table of the same values does."""
import pytest

from harness import Cluster, Oracle
from harness.lake import run_writer
from harness.oracle import literal

pytestmark = pytest.mark.full

ZONE = "set timezone = 'America/Los_Angeles'"
VALUE = {"plain": "x", "struct": "x.v", "list": "x[1]"}
QUERIES = [
    "select id, {value}::varchar from {table} order by id",
    "select min({value})::varchar, max({value})::varchar, count({value}), count(distinct {value}) from {table}",
    "select count(*) from {table} where {value} is null",
    "select id from {table} order by {value} desc nulls last, id limit 1",
    "select count(*) from {table} a join {table} b on a.{value} = b.{value}",
]


def load(oracle, files, value):
    """The table `merged`, in the type that DuckDB gives to the union of the files that have values."""
    selects = [f"select id, {value} v from {literal(file)}" for file in files]
    filled = [select for select in selects if oracle.query(f"select count(v) from ({select})").rows[0][0]]
    empty = [f"select id, null from ({select})" for select in selects if select not in filled]
    types = {oracle.query(select).types[1] for select in filled}
    if "FLOAT" in types and len(types) > 1:  # DuckDB's FLOAT would lose the other type's digits
        filled = [f"select id, v::double v from ({select})" for select in filled]
    oracle.execute("create or replace table merged as " + " union all ".join(filled + empty))
    return bool(filled)


@pytest.mark.parametrize("seed", [1, 2])
def test_filters_and_aggregates_agree_with_the_values(tmp_path, seed):
    run_writer("pyiceberg", "drifting_types.py", tmp_path, seed)
    oracle, compared = Oracle(), 0
    oracle.execute(ZONE)
    with Cluster([tmp_path / "w0", tmp_path / "w1"]) as cluster, cluster.new_session() as session:
        session.execute(ZONE)
        for table in sorted({folder.name for folder in tmp_path.glob("w?/t*")}):
            value = VALUE[table.split("_")[1]]
            if not load(oracle, sorted(tmp_path.glob(f"w?/{table}/*")), value):
                assert session.rows(f"select count({value}) from {table}") == [(0,)]
                continue
            constants = oracle.query("select distinct v::varchar, typeof(v) from merged where v not null").rows
            filters = [
                f"select count(*) from {{table}} where {{value}} {operator} {literal(text)}::{type}"
                for text, type in constants
                for operator in ("=", "<", ">=")
            ]
            for query in QUERIES + filters:
                sql = query.format(table=table, value=value)
                assert session.rows(sql) == oracle.query(query.format(table="merged", value="v")).rows, sql
            compared += 1
    assert compared > 100
