"""Usage: iceberg_history.py WAREHOUSE EXPECTED SEED...

Has pyiceberg write the table WAREHOUSE/iceberg_SEED through a random history, for each seed.
"""
import sys
from pathlib import Path
from typing import Any

import pyarrow as pa
from histories import History
from pyiceberg import transforms, types
from pyiceberg.catalog.sql import SqlCatalog
from pyiceberg.io.pyarrow import schema_to_pyarrow

POINT = pa.struct([("x", pa.int32()), ("y", pa.string())])
SCHEMA = pa.schema([
    ("id", pa.int64()), ("n", pa.int32()), ("s", pa.string()), ("d", pa.date32()), ("t", pa.timestamp("us")),
    ("z", pa.timestamp("us", "UTC")), ("m", pa.decimal128(9, 2)), ("f", pa.float32()), ("b", pa.bool_()),
    ("y", pa.binary()), ("point", POINT), ("points", pa.list_(POINT)), ("tags", pa.map_(pa.string(), POINT)),
])
PARTITIONS = [
    ("n", "identity"), ("n", "bucket[3]"), ("n", "truncate[5]"), ("id", "bucket[2]"), ("s", "identity"),
    ("s", "bucket[4]"), ("s", "truncate[1]"), ("d", "identity"), ("d", "month"), ("d", "bucket[3]"), ("t", "day"),
    ("t", "year"), ("z", "hour"), ("z", "identity"), ("m", "bucket[3]"), ("m", "identity"), ("b", "identity"),
]


def transform_in_python(transform: Any, source: types.IcebergType) -> Any:
    """pyiceberg leaves this to a Rust package that conda-forge lacks. Its own Python transforms give the same."""
    function, result = transform.transform(source), schema_to_pyarrow(transform.result_type(source))
    numbers = pa.int32() if isinstance(transform, transforms.TimeTransform) else result
    return lambda column: pa.array([function(value) for value in column.to_pylist()], numbers)


for kind in ("Bucket", "Truncate", "Year", "Month", "Day", "Hour"):
    getattr(transforms, f"{kind}Transform").pyarrow_transform = transform_in_python


class IcebergHistory(History):
    def __init__(self, catalog: SqlCatalog, warehouse: Path, expected: Path, seed: int) -> None:
        name = f"iceberg_{seed}"
        super().__init__(seed, expected / name)
        properties = {"format-version": self.chance.choice("122"),
                      "write.avro.compression-codec": self.chance.choice(["gzip", "zstd", "snappy", "null"]),
                      "commit.manifest-merge.enabled": self.chance.choice(["true", "false"]),
                      "commit.manifest.min-count-to-merge": "2"}
        self.table = catalog.create_table(f"test.{name}", SCHEMA, f"file://{warehouse / name}", properties=properties)
        self.widened: set[str] = set()

    def run(self) -> None:
        changes = [self.append] * 3 + [self.delete, self.repartition, self.rename_nested, self.replace_column,
                                       self.widen]
        for step in [self.repartition, self.append, *self.chance.choices(changes, k=9), self.append,
                     self.rename_nested]:
            before = self.table.metadata.current_snapshot_id
            step()
            after = self.table.metadata.current_snapshot_id
            self.note(step.__name__, after if after != before else None, self.table.schema().as_arrow())

    def append(self) -> None:
        schema = self.table.schema().as_arrow()
        # pyiceberg writes a null list of structs as an empty one.
        rows = [{**row, "points": row["points"] or []} for row in self.new_rows(schema)]
        self.table.append(pa.Table.from_pylist(rows, schema))
        self.rows += rows

    def delete(self) -> None:
        first = self.chance.randrange(self.last_id)
        last = first + self.chance.choice([1, 5, 40])
        self.table.delete(f"id >= {first} and id < {last}")
        self.rows = [row for row in self.rows if not first <= row["id"] < last]

    def repartition(self) -> None:
        source, transform = self.chance.choice(PARTITIONS)
        current = self.table.spec().fields
        if source in self.widened or any(f.source_id == self.table.schema().find_field(source).field_id
                                         for f in current):
            return
        with self.table.update_spec() as update:
            if len(current) > 1 and self.table.format_version > 1:
                update.remove_field(current[0].name)
            update.add_field(source, transforms.parse_transform(transform), f"p{len(self.versions)}")

    def rename_nested(self) -> None:
        """Swaps the names of a struct's two fields, so that a reader which goes by name is wrong."""
        name, part = self.chance.choice([("point", ()), ("points", ("element",)), ("tags", ("value",))])
        for old, new in (("x", "w"), ("y", "x"), ("w", "y")):
            with self.table.update_schema() as update:
                update.rename_column((name, *part, old), new)

        def swap(value: Any) -> Any:
            if isinstance(value, dict):
                return {"x": value["y"], "y": value["x"]}
            return type(value)(map(swap, value)) if isinstance(value, (list, tuple)) else value

        self.rows = [{**row, name: swap(row[name])} for row in self.rows]

    def replace_column(self) -> None:
        with self.table.update_schema() as update:
            update.delete_column("y")
        with self.table.update_schema() as update:
            update.add_column("y", self.chance.choice([types.BinaryType(), types.IntegerType(), types.StringType()]))
            update.move_first(self.chance.choice(["s", "t", "point"]))
        self.rows = [{**row, "y": None} for row in self.rows]

    def widen(self) -> None:
        name, wider = self.chance.choice(
            [("n", types.LongType()), ("f", types.DoubleType()), ("m", types.DecimalType(20, 2))])
        id = self.table.schema().find_field(name).field_id
        if not any(f.source_id == id for spec in self.table.specs().values() for f in spec.fields):
            with self.table.update_schema() as update:
                update.update_column(name, wider)
            self.widened.add(name)


def main(warehouse: str, expected: str, *seeds: str) -> None:
    catalog = SqlCatalog("test", uri="sqlite:///:memory:", warehouse=f"file://{warehouse}")
    catalog.create_namespace("test")
    for seed in seeds:
        IcebergHistory(catalog, Path(warehouse), Path(expected), int(seed)).run()


if __name__ == "__main__":
    main(*sys.argv[1:])
