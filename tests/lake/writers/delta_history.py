"""Usage: delta_history.py WAREHOUSE EXPECTED SEED...

Has delta-rs write the table WAREHOUSE/delta_SEED through a random history, for each seed.
"""
import sys
from pathlib import Path
from typing import Any

import pyarrow as pa
from deltalake import DeltaTable, write_deltalake
from histories import History, Row

POINT = pa.struct([("x", pa.int32()), ("y", pa.string())])
SCHEMA = pa.schema([
    ("id", pa.int64()), ("n", pa.int16()), ("s", pa.string()), ("d", pa.date32()), ("t", pa.timestamp("us")),
    ("z", pa.timestamp("us", "UTC")), ("m", pa.decimal128(9, 2)), ("f", pa.float32()), ("b", pa.bool_()),
    ("y", pa.binary()), ("point", POINT), ("points", pa.list_(POINT)), ("tags", pa.map_(pa.string(), pa.int32())),
])


class DeltaHistory(History):
    def __init__(self, warehouse: Path, expected: Path, seed: int) -> None:
        name = f"delta_{seed}"
        super().__init__(seed, expected / name)
        self.folder, self.schema = warehouse / name, SCHEMA
        self.partition = self.chance.sample(["n", "s", "d", "t", "z", "b"], self.chance.randrange(3))
        self.earlier: list[tuple[int, list[Row], pa.Schema]] = []

    @property
    def table(self) -> DeltaTable:
        return DeltaTable(self.folder)

    def run(self) -> None:
        changes = [self.append] * 3 + [self.delete, self.update, self.add_column, self.compact, self.checkpoint,
                                       self.checkpoint, self.overwrite, self.restore]
        for step in [self.append, self.append, *self.chance.choices(changes, k=10), self.append]:
            step()
            self.earlier.append((self.table.version(), self.rows, self.schema))
            self.note(step.__name__, self.table.version(), self.schema)

    def write(self, **options: Any) -> list[Row]:
        """In a partition value, the protocol takes an empty string for NULL."""
        rows = self.new_rows(self.schema)
        write_deltalake(self.folder, pa.Table.from_pylist(rows, self.schema), partition_by=self.partition, **options)
        return [{**row, "s": row["s"] or None} for row in rows] if "s" in self.partition else rows

    def append(self) -> None:
        self.rows = self.rows + self.write(mode="append")

    def overwrite(self) -> None:
        self.rows = self.write(mode="overwrite")

    def add_column(self) -> None:
        self.schema = self.schema.append(pa.field(f"added{len(self.versions)}", pa.int32()))
        self.rows = self.rows + self.write(mode="append", schema_mode="merge")

    def some_ids(self) -> range:
        first = self.chance.randrange(self.last_id)
        return range(first, first + self.chance.choice([1, 5, 40]))

    def delete(self) -> None:
        ids = self.some_ids()
        self.table.delete(f"id >= {ids.start} and id < {ids.stop}")
        self.rows = [row for row in self.rows if row["id"] not in ids]

    def update(self) -> None:
        ids = self.some_ids()
        self.table.update(new_values={"n": 11}, predicate=f"id >= {ids.start} and id < {ids.stop}")
        self.rows = [{**row, "n": 11} if row["id"] in ids else row for row in self.rows]

    def compact(self) -> None:
        self.table.optimize.compact()

    def checkpoint(self) -> None:
        self.table.create_checkpoint()

    def restore(self) -> None:
        version, rows, schema = self.chance.choice(self.earlier)
        if version < self.table.version():
            self.table.restore(version)
            self.rows, self.schema = rows, schema


if __name__ == "__main__":
    for argument in sys.argv[3:]:
        DeltaHistory(Path(sys.argv[1]), Path(sys.argv[2]), int(argument)).run()
