"""The part of DuckDB's C API that the oracle needs, through ctypes."""
import ctypes
import datetime
import functools
import struct
import subprocess
from ctypes import POINTER, byref, c_char_p, c_int, c_uint8, c_uint64, c_void_p, string_at
from decimal import Decimal
from pathlib import Path
from typing import Any, Callable

from .project import ROOT, build_option


class Result(ctypes.Structure):
    _fields_ = [(f"opaque{index}", c_void_p) for index in range(6)]


# Function name, without "duckdb_": the result type, then the parameter types.
SIGNATURES: dict[str, tuple[Any, ...]] = {
    "array_type_child_type": (c_void_p, c_void_p),
    "close": (None, c_void_p),
    "column_count": (c_uint64, POINTER(Result)),
    "column_logical_type": (c_void_p, POINTER(Result), c_uint64),
    "column_name": (c_char_p, POINTER(Result), c_uint64),
    "connect": (c_int, c_void_p, c_void_p),
    "data_chunk_get_size": (c_uint64, c_void_p),
    "data_chunk_get_vector": (c_void_p, c_void_p, c_uint64),
    "decimal_scale": (c_uint8, c_void_p),
    "decimal_width": (c_uint8, c_void_p),
    "destroy_data_chunk": (None, c_void_p),
    "destroy_logical_type": (None, c_void_p),
    "destroy_result": (None, POINTER(Result)),
    "disconnect": (None, c_void_p),
    "fetch_chunk": (c_void_p, Result),
    "free": (None, c_void_p),
    "get_type_id": (c_int, c_void_p),
    "interrupt": (None, c_void_p),
    "list_type_child_type": (c_void_p, c_void_p),
    "logical_type_get_alias": (c_void_p, c_void_p),
    "open_ext": (c_int, c_char_p, c_void_p, c_void_p, c_void_p),
    "create_config": (c_int, c_void_p),
    "set_config": (c_int, c_void_p, c_char_p, c_char_p),
    "destroy_config": (None, c_void_p),
    "query": (c_int, c_void_p, c_char_p, POINTER(Result)),
    "rows_changed": (c_uint64, POINTER(Result)),
    "result_error": (c_char_p, POINTER(Result)),
    "vector_get_data": (c_void_p, c_void_p),
    "vector_get_validity": (c_void_p, c_void_p),
}

# In the order of duckdb_type.
TYPE_NAMES = """INVALID BOOLEAN TINYINT SMALLINT INTEGER BIGINT UTINYINT USMALLINT UINTEGER UBIGINT FLOAT
    DOUBLE TIMESTAMP DATE TIME INTERVAL HUGEINT VARCHAR BLOB DECIMAL TIMESTAMP_S TIMESTAMP_MS TIMESTAMP_NS
    ENUM LIST STRUCT MAP UUID UNION BIT TIMETZ TIMESTAMPTZ UHUGEINT ARRAY ANY BIGNUM NULL STRING_LITERAL
    INTEGER_LITERAL TIME_NS GEOMETRY VARIANT""".split()

PLAIN_FORMATS = {
    "BOOLEAN": "?", "TINYINT": "b", "SMALLINT": "h", "INTEGER": "i", "BIGINT": "q", "UTINYINT": "B",
    "USMALLINT": "H", "UINTEGER": "I", "UBIGINT": "Q", "FLOAT": "f", "DOUBLE": "d", "NULL": "i",
}
EPOCH = datetime.date(1970, 1, 1).toordinal()


class NeedsText(Exception):
    """A column of this type, or with this value, can only be read after a cast to VARCHAR."""


@functools.cache
def library_path() -> Path:
    """The library that the program under test was built with."""
    fetch = ROOT / "scripts/fetch-duckdb"
    directory = build_option("duckdb_dir") or subprocess.check_output([fetch], text=True).strip()
    beside = Path(directory, "libduckdb.so")
    return beside if beside.exists() else Path(directory, "lib/libduckdb.so")


@functools.cache
def api() -> ctypes.CDLL:
    library = ctypes.CDLL(str(library_path()))
    for name, (result, *parameters) in SIGNATURES.items():
        function = getattr(library, f"duckdb_{name}")
        function.restype, function.argtypes = result, parameters
    return library


def take_type_name(logical_type: int) -> str:
    """Names a logical type, and destroys it. Members of structs, maps and unions are not spelled out."""
    duckdb = api()
    name = TYPE_NAMES[duckdb.duckdb_get_type_id(logical_type)]
    if alias := duckdb.duckdb_logical_type_get_alias(logical_type):
        name = string_at(alias).decode()
        duckdb.duckdb_free(alias)
    elif name == "DECIMAL":
        name += f"({duckdb.duckdb_decimal_width(logical_type)},{duckdb.duckdb_decimal_scale(logical_type)})"
    elif name == "LIST":
        name = take_type_name(duckdb.duckdb_list_type_child_type(logical_type)) + "[]"
    elif name == "ARRAY":
        name = take_type_name(duckdb.duckdb_array_type_child_type(logical_type)) + "[]"
    duckdb.duckdb_destroy_logical_type(byref(c_void_p(logical_type)))
    return name


def decimal_shape(type_name: str) -> tuple[int, int]:
    width, scale = type_name.removeprefix("DECIMAL(").removesuffix(")").split(",")
    return int(width), int(scale)


def string_bytes(slot: bytes) -> bytes:
    length, pointer = struct.unpack("I4xQ", slot)
    return slot[4:4 + length] if length <= 12 else string_at(pointer, length)


def date_text(days: int) -> str:
    if not 1 <= days + EPOCH <= datetime.date.max.toordinal():
        raise NeedsText
    return datetime.date.fromordinal(days + EPOCH).isoformat()


@functools.cache
def layout(type_name: str) -> tuple[str, Callable[[Any], Any] | None]:
    """The struct format of one value in a vector, and what turns it into a Python value."""
    if type_name in PLAIN_FORMATS:
        return PLAIN_FORMATS[type_name], None
    if type_name in ("VARCHAR", "JSON"):
        return "16s", lambda slot: string_bytes(slot).decode()
    if type_name in ("HUGEINT", "UHUGEINT"):
        return "16s", lambda slot: int.from_bytes(slot, "little", signed=type_name == "HUGEINT")
    if type_name == "DATE":
        return "i", date_text
    if type_name.startswith("DECIMAL") and type_name.endswith(")"):
        width, scale = decimal_shape(type_name)
        size = 2 if width <= 4 else 4 if width <= 9 else 8 if width <= 18 else 16
        return f"{size}s", lambda slot: Decimal(f"{int.from_bytes(slot, 'little', signed=True)}e-{scale}")
    raise NeedsText


def read_vector(vector: int, type_name: str, count: int) -> list[Any]:
    form, convert = layout(type_name)
    data = string_at(api().duckdb_vector_get_data(vector), count * struct.calcsize(form))
    slots = [slot for (slot,) in struct.iter_unpack(form, data)]
    if validity := api().duckdb_vector_get_validity(vector):
        mask = string_at(validity, (count + 7) // 8)
        slots = [slot if mask[row >> 3] >> (row & 7) & 1 else None for row, slot in enumerate(slots)]
    return [None if slot is None else convert(slot) for slot in slots] if convert else slots


def read_rows(result: Result, types: list[str]) -> list[tuple[Any, ...]]:
    duckdb = api()
    rows: list[tuple[Any, ...]] = []
    while chunk := duckdb.duckdb_fetch_chunk(result):
        try:
            count = duckdb.duckdb_data_chunk_get_size(chunk)
            vectors = [duckdb.duckdb_data_chunk_get_vector(chunk, index) for index in range(len(types))]
            rows += zip(*(read_vector(vector, name, count) for vector, name in zip(vectors, types)))
        finally:
            duckdb.duckdb_destroy_data_chunk(byref(c_void_p(chunk)))
    return rows
