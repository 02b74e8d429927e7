"""Brings PostgreSQL's text and DuckDB's values to one form in which equal values compare equal."""
import math
import re
import struct
from decimal import Decimal
from typing import Any, Callable

from psycopg.postgres import types as postgres_types

Reader = Callable[[Any], Any]

# The PostgreSQL type that a client must see for each DuckDB type. Any other is text.
WIRE_TYPES = {
    "BOOLEAN": "bool", "TINYINT": "int2", "UTINYINT": "int2", "SMALLINT": "int2", "USMALLINT": "int4",
    "INTEGER": "int4", "NULL": "int4", "UINTEGER": "int8", "BIGINT": "int8", "UBIGINT": "numeric",
    "HUGEINT": "numeric", "UHUGEINT": "numeric", "BIGNUM": "numeric", "DECIMAL": "numeric",
    "FLOAT": "float4", "DOUBLE": "float8", "BLOB": "bytea", "DATE": "date", "TIME": "time", "TIME_NS": "time",
    "TIMETZ": "timetz", "TIMESTAMP": "timestamp", "TIMESTAMP_S": "timestamp", "TIMESTAMP_MS": "timestamp",
    "TIMESTAMP_NS": "timestamp", "TIMESTAMPTZ": "timestamptz", "INTERVAL": "interval", "UUID": "uuid",
    "JSON": "json", "BIT": "varbit",
}

POSTGRES_ELEMENT = re.compile(r'"((?:[^"\\]|\\.)*)"|([^,]+)', re.DOTALL)
DUCKDB_ELEMENT = re.compile(r" ?'((?:[^'\\]|\\.)*)'| ?([^,]+)", re.DOTALL)


def wire_type(duckdb_type: str) -> str:
    """Such as "int4" or, for a list of scalars, "int4[]"."""
    element = duckdb_type.removesuffix("[]")
    if element.endswith("[]") or element in ("STRUCT", "MAP", "UNION"):
        return "text"
    return WIRE_TYPES.get(element.partition("(")[0], "text") + duckdb_type[len(element):]


def wire_type_of_oid(oid: int) -> str:
    info = postgres_types.get(oid)
    return f"oid {oid}" if not info else info.name + ("[]" if oid == info.array_oid else "")


def read_double(value: Any) -> float:
    """Every NaN becomes one object, which a tuple then takes as equal to itself."""
    number = float(value)
    return math.nan if math.isnan(number) else number


def read_float(value: Any) -> float:
    return read_double(struct.unpack("f", struct.pack("f", float(value)))[0])


def read_moment(text: str) -> str:
    return text.replace(" (BC)", "") + " BC" if " (BC)" in text else text


def read_interval(text: str) -> tuple[int, int, Decimal]:
    parts = {unit: int(count) for count, unit in re.findall(r"([-+]?\d+) (year|mon|day)", text)}
    seconds = Decimal(0)
    if clock := re.search(r"(-?)(\d+):(\d+):([\d.]+)", text):
        seconds = (int(clock[2]) * 3600 + int(clock[3]) * 60 + Decimal(clock[4])) * (-1 if clock[1] else 1)
    return 12 * parts.get("year", 0) + parts.get("mon", 0), parts.get("day", 0), seconds


def read_duckdb_blob(text: str) -> bytes:
    return re.sub(rb"\\x(..)", lambda escape: bytes.fromhex(escape[1].decode()), text.encode())


READERS: dict[str, Reader] = {
    "int2": int, "int4": int, "int8": int, "numeric": Decimal, "float4": read_float, "float8": read_double,
    "date": read_moment, "timestamp": read_moment, "timestamptz": read_moment, "interval": read_interval,
}
POSTGRES_READERS: dict[str, Reader] = {
    **READERS,
    "bool": {"t": True, "f": False}.__getitem__,
    "bytea": lambda text: bytes.fromhex(text.removeprefix("\\x")),
}
DUCKDB_READERS: dict[str, Reader] = {
    **READERS,
    "bool": lambda value: value in (True, "true"),
    "bytea": read_duckdb_blob,
}


def reader(wire: str, readers: dict[str, Reader], element_pattern: re.Pattern[str]) -> Reader:
    read = readers.get(wire.removesuffix("[]"), str)

    def read_element(match: re.Match[str]) -> Any:
        if match[1] is not None:
            return read(re.sub(r"(?s)\\(.)", r"\1", match[1]))
        return None if match[2] == "NULL" else read(match[2])

    def read_list(text: str) -> tuple[Any, ...]:
        return tuple(map(read_element, element_pattern.finditer(text[1:-1])))

    return read_list if wire.endswith("[]") else read


def convert(rows: list[tuple[Any, ...]], readers: list[Reader]) -> list[tuple[Any, ...]]:
    return [tuple(None if value is None else read(value) for read, value in zip(readers, row)) for row in rows]


def from_postgres(rows: list[tuple[Any, ...]], duckdb_types: list[str]) -> list[tuple[Any, ...]]:
    return convert(rows, [reader(wire_type(name), POSTGRES_READERS, POSTGRES_ELEMENT) for name in duckdb_types])


def from_duckdb(rows: list[tuple[Any, ...]], duckdb_types: list[str]) -> list[tuple[Any, ...]]:
    return convert(rows, [reader(wire_type(name), DUCKDB_READERS, DUCKDB_ELEMENT) for name in duckdb_types])
