"""Makes each Parquet file of a folder an Iceberg or a Delta table, without copying it."""
import json
import re
from pathlib import Path

from ..oracle import Oracle, identifier, literal
from .delta import DeltaTable, column
from .iceberg import IcebergTable, bound, field

# DuckDB's type: Iceberg's and Delta's.
TYPES = {"INTEGER": ("int", "integer"), "BIGINT": ("long", "long"), "VARCHAR": ("string",) * 2, "DATE": ("date",) * 2}


def convert(source: Path, target: Path, format: str, oracle: Oracle) -> None:
    """Integers and dates get their bounds, as a writer would give them."""
    for file in sorted(source.glob("*.parquet")):
        described = oracle.query(f"select column_name, column_type from (describe from {literal(file)})").rows
        types = {name: TYPES.get(type, (type.lower(),) * 2)[format == "delta"] for name, type in described}
        rows, size = oracle.value(f"select count(*) from {literal(file)}"), file.stat().st_size
        ends: list[dict[str, object]] = [{}, {}]
        for name in (name for name, type in types.items() if re.match("int|long|date", type)):
            value = identifier(name) + " - date '1970-01-01'" * (types[name] == "date" and format == "iceberg")
            [(ends[0][name],
              ends[1][name])] = oracle.query(f"select min({value}), max({value}) from {literal(file)}").rows
        folder = target / file.stem
        if format == "delta":
            log = DeltaTable(folder, oracle)
            statistics = {"numRecords": rows, "minValues": ends[0], "maxValues": ends[1],
                          "nullCount": dict.fromkeys(ends[0], 0)}
            log.commit(*log.define(*map(column, types, types.values())),
                       {"add": {"path": file.name, "size": size, "partitionValues": {},
                                "stats": json.dumps(statistics)}})
        else:
            ids = {name: id for id, name in enumerate(types, 1)}
            table = IcebergTable(folder, oracle, *(field(ids[name], name, type) for name, type in types.items()))
            mapping = [{"field-id": id, "names": [name]} for name, id in ids.items()]
            table.metadata["properties"]["schema.name-mapping.default"] = json.dumps(mapping)
            lower, upper = ({ids[n]: bound(types[n].replace("date", "int"), v) for n, v in end.items()} for end in ends)
            table.commit(table.describe(file.name, rows, size, lower_bounds=lower, upper_bounds=upper,
                                        null_value_counts=dict.fromkeys(lower, 0)))
        (folder / file.name).symlink_to(file)
