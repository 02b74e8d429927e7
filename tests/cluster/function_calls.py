"""Finds calls that work for the overloads in duckdb_functions(), by trying arguments on single-process DuckDB."""
import itertools
from typing import Iterator

from harness import Oracle
from harness.oracle import OracleError, identifier

# Every value but the NULLs is distinct, so that no aggregate has a tie to break.
TABLE = """select i::int as id, n, n / 16 as f, 'ab ' || n as s, date '2020-02-25' + n::int as day,
                  timestamp '2020-03-01 01:02:03.456' + to_hours(n * 7) as moment, [i + 1, 1, i + 3] as l,
                  json_object('a', n, 'b', [n])::varchar as j
           from (select i, nullif(i, 5) as n from range(1, 13) r(i))"""

TEXTS = ["s", "j", "'a'", "'day'", "'$.a'", "'%Y'", "'UTC'", "'sum'", "'DESC'", "'NULLS FIRST'", "'de'", "'g'",
         "'{\"a\": \"int\"}'", "n::varchar", "year(day)::varchar", "'ASC NULLS LAST'", "bin(n)", "to_base64(s::blob)"]
STRUCTS = ["{'a': n, 'b': s}", "{'c': f}", "(n, s)"]
ANYTHING = ["n", "s", "l", *STRUCTS, "map {id: s}", "union_value(a := n)", "(id % 2)::varchar::enum('0', '1')",
            "j::json", "'a'", "moment", "2", "[2, 4]", "[l, l]", "k := n"]
ARGUMENTS = {
    "VARCHAR": TEXTS, "JSON": ["j::json", "'{\"a\": \"int\"}'::json"], "BLOB": ["s::blob"],
    "BOOLEAN": ["n > 3", "true"],
    "DOUBLE": ["f", "0.5::double"], "FLOAT": ["f::float", "0.5::float"], "DECIMAL": ["f::decimal(9, 4)"],
    "DATE": ["day"], "TIMESTAMP": ["moment"], "TIME": ["moment::time"], "INTERVAL": ["to_days(id)"],
    "TIME WITH TIME ZONE": ["(moment::time || '+02:30')::timetz"], "TIME_NS": ["moment::time::varchar::time_ns"],
    "UUID": ["('01900000-0000-7000-8000-0000000000' || 10 + n)::uuid"], "STRUCT": STRUCTS, "LAMBDA": [
        "lambda x: x + id", "lambda x, y: x + y"], "GEOMETRY": ["('POINT(1 ' || n || ')')::geometry"],
    "VARCHAR[]": ["[s, 'a']", "['year', 'month']", "['$.a']"], "T[][]": ["[l, l]"], "DOUBLE[]": ["[f, 1]", "[0.5]"],
    "FLOAT[]": ["[f::float, 1]", "[0.5::float]"], "BOOLEAN[]": ["[n > 3, true, false]"], "MAP(K, V)": ["map {id: s}"],
    "STRUCT(K, V)[]": ["[(id, s)]"], "UNION": ["union_value(a := n)"], "ANY[]": ["l", "[l]"], "K[]": ["[id]"],
    "V[]": ["[s]"], "T[]": ["l"], **dict.fromkeys(["ANY", "T", "K", "V"], ANYTHING),
}
MOST_ATTEMPTS = 40

# Arguments for functions that are too particular for the search to find any.
PARTICULAR = {
    **dict.fromkeys(["aggregate", "array_aggr", "array_aggregate", "list_aggr", "list_aggregate"], "l, 'sum'"),
    **dict.fromkeys(["array_select", "list_select"], "l, [2, 1]"),
    **dict.fromkeys(["array_where", "list_where"], "l, [true, false, id > 3]"),
    **dict.fromkeys(["struct_insert", "struct_update"], "{'a': n}, b := s"),
    "bitstring": "bin(n), 9", "cardinality": "map {id: s}", "constant_or_null": "7, n", "json_object": "'k', s",
    "create_sort_key": "s, 'DESC NULLS FIRST'", "current_setting": "'TimeZone'", "set_bit": "n::bit, 1, 1",
    "enum_range_boundary": "null, '1'::enum('0', '1')", "map_concat": "map {id: s}, map {0: s}",
    "parse_formatted_bytes": "n || ' KiB'", "switch": "n, map {1: 'one'}", "bitstring_agg": "n, 0, 20",
}


def candidates(type_name: str) -> list[str]:
    if type_name in ARGUMENTS:
        return ARGUMENTS[type_name]
    if type_name.startswith("TIMESTAMP") and not type_name.endswith("]"):
        return [f"moment::{type_name}"]
    if type_name.endswith("]"):
        return [f"l::{type_name.replace('ANY', '3')}"]
    return [f"n::{type_name}", f"2::{type_name}", f"(n + 30)::{type_name}"]


def argument_lists(types: list[str]) -> Iterator[str]:
    """Those made of the earliest candidates come first."""
    choices = [list(enumerate(candidates(name))) for name in types]
    combinations = itertools.islice(itertools.product(*choices), 5000)
    for combination in sorted(combinations, key=lambda picks: sum(rank for rank, _ in picks))[:MOST_ATTEMPTS]:
        yield ", ".join(argument for _, argument in combination)


def query(kind: str, calls: list[str]) -> str:
    columns = ", ".join(f"{call} as value{index}" for index, call in enumerate(calls))
    return f"select id, {columns} from t" if kind == "scalar" else f"select id % 2, {columns} from t group by 1"


def works(oracle: Oracle, kind: str, call: str) -> bool:
    try:
        oracle.query(query(kind, [call]))
    except OracleError:
        return False
    return True


def working_calls(oracle: Oracle, kind: str, skipped: set[str]) -> dict[str, list[str]]:
    """For each function of the kind, a call of each overload that some arguments fit."""
    overloads = oracle.query(f"""
        select distinct function_name,
               array_to_string(parameter_types || if(varargs is null, [], [varargs]), ';') as types
        from duckdb_functions() where function_type = '{kind}' order by all""").rows
    calls: dict[str, list[str]] = {}
    for name, types in overloads:
        if name in skipped or name.startswith("__internal"):
            continue
        order = " order by id" if kind == "aggregate" and types else ""
        lists = [PARTICULAR[name]] if name in PARTICULAR else argument_lists(types.split(";") if types else [])
        attempts = (f"{identifier(name)}({arguments}{order})" for arguments in lists)
        call = next((attempt for attempt in attempts if works(oracle, kind, attempt)), None)
        calls.setdefault(name, []).extend([call] if call else [])
    return calls
