"""What the two random writers share: the rows that were put in, and a record of them at each version.

These programs run in the writers' own Python environments, which have pyarrow and not the harness.
"""
import datetime
import decimal
import json
import random
from pathlib import Path
from typing import Any, Callable

import pyarrow as pa
import pyarrow.parquet as pq

Row = dict[str, Any]

WORDS = ["", "a", "ab", "abc", "b c", "é", "éa", "日本語", "100%", "a/b", "k=v", "it's", "a+b", "z" * 70, "z" * 70 + "y"]
MIDNIGHT = datetime.datetime(1970, 1, 1)


def random_value(chance: random.Random, type: pa.DataType) -> Any:
    """Few distinct values, around the edges of days, months and zero, so that filters and partitions meet."""
    if chance.random() < 0.12:
        return None
    if pa.types.is_struct(type):
        return {member.name: random_value(chance, member.type) for member in type}
    if pa.types.is_map(type):
        return [(key, random_value(chance, type.item_type)) for key in chance.sample(WORDS, chance.randrange(3))]
    if pa.types.is_list(type) or pa.types.is_large_list(type):
        return [random_value(chance, type.value_type) for _ in range(chance.randrange(3))]
    moment = MIDNIGHT + datetime.timedelta(days=chance.choice([-400, -1, 0, 1, 31, 19000]),
                                           microseconds=chance.choice([-1, 0, 1, 999, 1500, 3_600_000_000]))
    if pa.types.is_timestamp(type):
        return moment.replace(tzinfo=datetime.timezone.utc) if type.tz else moment
    makers: list[tuple[Callable[[pa.DataType], bool], Any]] = [
        (pa.types.is_boolean, chance.random() < 0.5),
        (pa.types.is_integer, chance.randint(-12, 12)),
        (pa.types.is_floating, chance.choice([float("nan"), -2.5, 0.0, 0.25, 1.5, 100.0, 1024.0])),
        (pa.types.is_decimal, decimal.Decimal(chance.choice([-12901, -128, -1, 0, 110, 128, 32768])).scaleb(-2)),
        (pa.types.is_date, moment.date()),
        (lambda other: "binary" in str(other), chance.choice(WORDS).encode()),
    ]
    return next((value for fits, value in makers if fits(type)), chance.choice(WORDS))


class History:
    """`rows` is the model. A writer changes it in step with the table, and notes each version."""

    def __init__(self, seed: int, expected: Path) -> None:
        self.chance, self.expected = random.Random(seed), expected
        self.rows: list[Row] = []
        self.versions: list[dict[str, Any]] = []
        self.last_id = 0
        expected.mkdir(parents=True)

    def new_rows(self, schema: pa.Schema) -> list[Row]:
        """A column holds few values in one batch, so that its bounds differ from file to file."""
        pools = {f.name: [random_value(self.chance, f.type) for _ in range(self.chance.randint(1, 3))] for f in schema}
        first, self.last_id = self.last_id, self.last_id + self.chance.randint(1, 25)
        return [{**{name: self.chance.choice(pool) for name, pool in pools.items()}, "id": id}
                for id in range(first, self.last_id)]

    def note(self, step: str, version: int | None, schema: pa.Schema) -> None:
        path = self.expected / f"{len(self.versions)}.parquet"
        pq.write_table(pa.Table.from_pylist(self.rows, schema), path)
        self.versions.append({"step": step, "version": version, "rows": str(path)})
        (self.expected / "versions.json").write_text(json.dumps(self.versions))
