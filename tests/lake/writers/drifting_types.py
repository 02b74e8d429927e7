"""Usage: drifting_types.py FOLDER SEED. Writes tables of plain Parquet whose column x has another type in each file.

A table is FOLDER/WORKER/NAME. Its name ends in how x holds the values: plainly, as a struct's field v, or in a list.
"""
import math
import random
import sys
from decimal import Decimal
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

Kind = tuple[pa.DataType, list[Any]]

TABLES = 150
TICKS = {"s": 1, "ms": 10**3, "us": 10**6, "ns": 10**9}
# Midnight in UTC and in Los Angeles, and the hours that daylight saving time skips and repeats there.
SECONDS = [0, 1717977600, 1718002800, 1710037800, 1730597400, 1730622600]
DATES = [(pa.date32(), [0, -1, 19884, 19885]), (pa.date64(), [0, 86400000 * 19884])]


def integers(type: pa.DataType) -> Kind:
    least = -(2 ** (type.bit_width - 1)) if pa.types.is_signed_integer(type) else 0
    return type, [least, least + 2**type.bit_width - 1, 0, 5, 100]


def timestamps(unit: str, zone: str | None) -> Kind:
    return pa.timestamp(unit, zone), [-1, 1, *(second * TICKS[unit] for second in SECONDS)]


# The types of one family go together.
FAMILIES: list[list[Kind]] = [
    [integers(type) for type in (pa.int8(), pa.uint8(), pa.int32(), pa.uint32(), pa.int64(), pa.uint64())],
    [
        integers(pa.int32()),
        (pa.float32(), [0.1, math.nan, math.inf, 5.0, 16777217.0]),
        (pa.float64(), [0.1, math.nan, -math.inf, 5.0, 2.0**53]),
        (pa.decimal128(5, 2), [Decimal("1.5"), Decimal("-999.99"), Decimal(5)]),
        (pa.decimal128(30, 10), [Decimal("0.1"), Decimal("-1.0000000001"), Decimal(5)]),
    ],
    DATES + [timestamps(unit, zone) for unit in ("s", "ms", "us") for zone in (None, "UTC", "Asia/Tokyo")],
    DATES + [timestamps(unit, None) for unit in TICKS],
    [(pa.time32("ms"), [0, 86399999]), (pa.time64("us"), [0, 1, 10**6]), (pa.time64("ns"), [0, 1001, 10**9])],
    [
        (type, ["", "a", "A", "é", "z" * 100, "\U0010ffff", "a ", "5"])
        for type in (pa.string(), pa.large_string(), pa.dictionary(pa.int8(), pa.string()))
    ],
    [(pa.binary(), [b"", b"a", b"\xff\x00"]), (pa.binary(2), [b"ab", b"\xff\x00"])],
    [integers(pa.int32())],
]


def random_column(chance: random.Random, family: list[Kind], holder: str) -> pa.Array:
    type, pool = chance.choice(family)
    values = chance.choices([*pool, None], k=chance.choice([0, 1, 4, 8, 8]))
    if chance.random() < 0.25:
        values, type = [None] * len(values), chance.choice([pa.null(), pa.null(), pa.float64(), pa.string()])
    column = pa.array(values, type)
    if holder == "struct":
        return pa.StructArray.from_arrays([column], [chance.choice("vV")])
    return pa.ListArray.from_arrays(list(range(len(values) + 1)), column) if holder == "list" else column


def main() -> None:
    chance = random.Random(sys.argv[2])
    for table in range(TABLES):
        family, holder = chance.choice(FAMILIES), chance.choice(["plain", "plain", "struct", "list"])
        for file in range(chance.randint(2, 4)):
            column = random_column(chance, family, holder)
            ids = pa.array(range(file * 10, file * 10 + len(column)), pa.int32())
            columns = chance.sample([("id", ids), (chance.choice("xxxX"), column)], 2)
            folder = Path(sys.argv[1], chance.choice(["w0", "w1"]), f"t{table}_{holder}")
            folder.mkdir(parents=True, exist_ok=True)
            pq.write_table(pa.table(dict(columns)), folder / f"{file}.parquet", row_group_size=chance.choice([2, 100]))


if __name__ == "__main__":
    main()
