"""Every function in duckdb_functions() gives DuckDB's answer on three workers, or is listed as an exception."""
import re

import function_calls
import psycopg
import pytest

from harness import ROOT, Cluster, Dataset
from harness.session import texts

REFUSED = {"currval", "json_deserialize_sql", "json_serialize_plan", "json_serialize_sql", "nextval", "setseed",
           "write_log"}
# Their values differ from one run to the next, or from one process to another.
VARYING = {"current_connection_id", "current_date", "current_localtime", "current_localtimestamp", "current_query",
           "current_query_id", "current_transaction_id", "gen_random_uuid", "get_current_time", "get_current_timestamp",
           "now", "random", "stats", "today", "transaction_timestamp", "txid_current", "uuid", "uuidv4", "uuidv7",
           "vector_type"}
# They describe the client's connection, and not the engine's.
CONNECTION = {"current_database": "skein", "current_schema": "public", "version": r"PostgreSQL .* \(Skein .*\)",
              "current_schemas": r"{(pg_catalog,)?public}"}
# Some call of each takes the fallback.
FALLING_BACK = {
    "scalar": {"&&", "age", "alias", "current_connection_id", "current_query", "current_query_id",
               "current_transaction_id", "get_type", "st_asbinary", "st_astext", "st_aswkb", "st_aswkt",
               "st_intersects_extent", "st_setcrs", "stats", "variant_to_parquet_variant", "vector_type"},
    "aggregate": {"approx_quantile"},
}
# Internal, always failing, or window functions, which test_sql.py covers.
UNCALLED = {
    "scalar": {"combine", "error", "finalize", "make_type", "parse_duckdb_log_message", "remap_struct",
               "st_geomfromwkb", "variant_bytes_to_variant"},
    "aggregate": {"cume_dist", "dense_rank", "fill", "first_value", "lag", "last_value", "lead", "nth_value", "ntile",
                  "percent_rank", "rank", "rank_dense", "row_number", "sum_no_overflow"},
}


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    data = Dataset.create(tmp_path_factory.mktemp("functions"))
    data.add("t", function_calls.TABLE, "even")
    with Cluster(data) as running:
        yield running


def falls_back(cluster, kind, name, calls):
    """Checks the calls together, and one by one if any of them needs the fallback."""
    sql = function_calls.query(kind, calls)
    if name in CONNECTION:
        values = {value for row in texts(cluster.session.execute(sql)) for value in row[1:] if value is not None}
        assert values and all(re.fullmatch(CONNECTION[name], value) for value in values), values
        return False
    run = cluster.session.execute if name in VARYING else cluster.check
    try:
        run(sql)
        return False
    except psycopg.errors.FeatureNotSupported:
        if len(calls) > 1:
            return any([falls_back(cluster, kind, name, [call]) for call in calls])
    run(sql, fallback="allow")
    assert cluster.session.notices, f"no notice announces the fallback of {sql}"
    return True


@pytest.mark.parametrize("kind", ["scalar", "aggregate"])
def test_every_function_matches_or_falls_back(cluster, kind):
    calls = function_calls.working_calls(cluster.oracle, kind, skipped=REFUSED)
    assert {name for name in calls if not calls[name]} == UNCALLED[kind]
    fallen = {name for name in calls if calls[name] and falls_back(cluster, kind, name, calls[name])}
    assert fallen == FALLING_BACK[kind]


def test_the_manual_lists_the_exceptions():
    manual = (ROOT / "docs" / "sql.md").read_text()
    assert [name for name in REFUSED.union(*FALLING_BACK.values()) if f"`{name}`" not in manual] == []
