"""Decides whether rows are a right answer to a query.

A query may have several: without ORDER BY any order is right, rows that tie may come in any order, and
a LIMIT that cuts through a tie may keep any of its rows. Exactly those freedoms are allowed, and a
tolerance if the query aggregates floating-point values, since the result then depends on their order.
"""
import json
import math
import re
from collections import Counter, defaultdict
from dataclasses import dataclass
from typing import Any

from . import values
from .oracle import Answer, Oracle, Row, literal

TOLERANCE = 1e-9
PICKING_AGGREGATES = {"count", "min", "max", "first", "arg_min", "arg_max", "median", "quantile_cont", "quantile_disc"}


class Mismatch(AssertionError):
    """An answer that single-process DuckDB could not have given."""


@dataclass
class Ties:
    """The answer without its LIMIT, as runs of rows with equal sort keys, and how many OFFSET skips."""

    runs: list[list[Row]]
    offset: int


def close(left: Any, right: Any) -> bool:
    if isinstance(left, float) and isinstance(right, float):
        return left is right or math.isclose(left, right, rel_tol=TOLERANCE, abs_tol=TOLERANCE)
    if isinstance(left, tuple) and isinstance(right, tuple):
        return left == right or len(left) == len(right) and all(map(close, left, right))
    return bool(left == right)


def exact_part(value: Any) -> Any:
    if isinstance(value, tuple):
        return tuple(map(exact_part, value))
    return float if isinstance(value, float) else value


def surplus(rows: list[Row], allowed: list[Row]) -> list[Row]:
    """The rows that are left when each is paired with its own row of `allowed`."""
    have, spare = Counter(rows), Counter(allowed)
    candidates = defaultdict(list)
    for row in sorted((spare - have).elements(), key=repr):
        candidates[exact_part(row)].append(row)
    left = []
    for row in sorted((have - spare).elements(), key=repr):
        alike = candidates[exact_part(row)]
        partner = next((index for index, other in enumerate(alike) if close(row, other)), None)
        if partner is None:
            left.append(row)
        else:
            del alike[partner]
    return left


def key_columns(node: dict[str, Any], orders: list[dict[str, Any]], names: list[str]) -> list[int]:
    """Finds each sort key among the output columns, or appends it to the node's select list."""
    lowered = [name.lower() for name in names]
    columns: list[int] = []
    width = len(names)
    for expression in (order["expression"] for order in orders):
        path = [name.lower() for name in expression.get("column_names", [])]
        if expression["class"] == "STAR":
            columns += range(len(names))
        elif expression["class"] == "CONSTANT":
            columns.append(expression["value"]["value"] - 1)
        elif path and lowered.count(path[-1]) == 1 and (len(path) == 1 or "select_list" not in node):
            columns.append(lowered.index(path[-1]))
        else:
            node["select_list"].append(expression)
            columns.append(width)
            width += 1
    return columns


def find_ties(oracle: Oracle, sql: str, names: list[str]) -> Ties | None:
    """None when the outermost query has neither ORDER BY nor LIMIT."""
    if not re.search(r"(?i)\b(order|limit|offset|fetch)\b", sql):
        return None
    tree = json.loads(oracle.value(f"select json_serialize_sql({literal(sql)})"))
    node = tree["statements"][0]["node"]
    modifiers = {modifier["type"]: modifier for modifier in node["modifiers"]}
    order, limit = modifiers.get("ORDER_MODIFIER"), modifiers.get("LIMIT_MODIFIER")
    if not order and not limit:
        return None
    node["modifiers"] = [modifier for modifier in node["modifiers"] if modifier is not limit]
    keys = key_columns(node, order["orders"] if order else [], names)
    whole = oracle.query(oracle.value(f"select json_deserialize_sql({literal(json.dumps(tree))})"))

    runs: list[list[Row]] = []
    previous = None
    for row in values.from_duckdb(whole.rows, whole.types):
        key = tuple(row[column] for column in keys)
        if not close(key, previous):
            runs.append([])
        runs[-1].append(row[:len(names)])
        previous = key
    return Ties(runs, limit["offset"]["value"]["value"] if limit and limit["offset"] else 0)


def misplaced(rows: list[Row], ties: Ties) -> list[Row]:
    """The rows that do not belong to the run of ties that covers their position."""
    wrong = []
    start = -ties.offset
    for run in ties.runs:
        end = start + len(run)
        if end > 0 and start < len(rows):
            wrong += surplus(rows[max(start, 0):end], run)
        start = end
    return wrong


def describe(actual: list[Row], expected: list[Row]) -> str:
    lines = [f"{len(actual)} rows, and DuckDB has {len(expected)}"]
    for label, rows in ("unexpected", surplus(actual, expected)), ("missing", surplus(expected, actual)):
        lines += [f"  {label}: {row}" for row in rows[:5]] + [f"  ... {len(rows)} {label}"] * (len(rows) > 5)
    if len(lines) == 1:
        at = next(index for index, pair in enumerate(zip(actual, expected)) if not close(*pair))
        lines.append(f"  the order differs from row {at}: {actual[at]} instead of {expected[at]}")
    return "\n".join(lines)


def aggregates_floats(node: Any) -> bool:
    if isinstance(node, list):
        return any(map(aggregates_floats, node))
    if not isinstance(node, dict):
        return False
    if node.get("type") in ("BOUND_AGGREGATE", "WINDOW_AGGREGATE") and node["name"] not in PICKING_AGGREGATES:
        if any(argument["id"] in ("FLOAT", "DOUBLE") for argument in node.get("arguments", [])):
            return True
    return aggregates_floats(list(node.values()))


def may_round(oracle: Oracle, sql: str) -> bool:
    """DuckDB exports no plan for a PIVOT without IN, so that gets the benefit of the doubt."""
    plan = json.loads(oracle.value(f"select json_serialize_plan({literal(sql)})"))
    return aggregates_floats(plan["plans"]) if not plan["error"] else "pivot" in sql.lower()


def check_rows(oracle: Oracle, sql: str, answer: Answer, actual: list[Row], ordered: bool = False) -> None:
    """`actual` is in the form of the values module. `ordered` demands DuckDB's very order."""
    expected = values.from_duckdb(answer.rows, answer.types)
    if len(actual) == len(expected):
        if actual == expected:
            return
        in_order = all(map(close, actual, expected))
        ties = None if ordered or in_order else find_ties(oracle, sql, answer.names) or Ties([expected], 0)
        if in_order or ties and not misplaced(actual, ties):
            allowed = Counter(row for run in ties.runs for row in run) if ties else Counter(expected)
            rounded = list((Counter(actual) - allowed).elements())
            if not rounded or may_round(oracle, sql):
                return
            raise Mismatch(f"no floating-point values are added up, yet these differ in their last bits: "
                           f"{rounded[:3]}\n{sql}")
    raise Mismatch(f"{describe(actual, expected)}\n{sql}")
