"""Writes an Iceberg table in a folder, a commit at a time."""
import dataclasses
import json
import struct
import uuid
from pathlib import Path
from typing import Any, Iterable, Mapping, Sequence

from ..oracle import Oracle, literal
from .encodings import avro_file, bitmap, framed

DATA, POSITIONS, EQUALITY = 0, 1, 2
FIRST_COMMIT = 1_700_000_000_000  # in milliseconds; each later one is an hour on

Json = dict[str, Any]


def field(id: int, name: str, type: Any, **more: Any) -> Json:
    """A list of fields stands for a struct. An underscore in a keyword stands for a dash."""
    type = {"type": "struct", "fields": type} if isinstance(type, list) else type
    return {"id": id, "name": name, "type": type, "required": False,
            **{k.replace("_", "-"): v for k, v in more.items()}}


def field_ids(fields: Sequence[Json]) -> str:
    def ids(id: int, type: Any) -> str:
        if isinstance(type, str):
            return str(id)
        parts = [field(type[f"{part}-id"], part, type[part]) for part in ("element", "key", "value") if part in type]
        return f"{{__duckdb_field_id: {id}, {field_ids(type.get('fields', parts))[1:]}"

    return "{" + ", ".join(f"{literal(f['name'])}: {ids(f['id'], f['type'])}" for f in fields) + "}"


def record(name: str, *members: tuple[int, str, Any]) -> Json:
    """A member whose name ends with a question mark is optional."""
    return {"type": "record", "name": name, "fields": [
        {"field-id": id, "name": label.rstrip("?"), "type": ["null", type] if label.endswith("?") else type}
        for id, label, type in members]}


def by_field(key: int, type: str) -> Json:
    return {"type": "array", "logicalType": "map",
            "items": record(f"k{key}", (key, "key", "int"), (key + 1, "value", type))}


def entry_schema(spec: Sequence[Json]) -> Json:
    partition = record("r102", *((part["field-id"], part["name"] + "?", part["avro"]) for part in spec))
    return record(
        "manifest_entry", (0, "status", "int"), (1, "snapshot_id?", "long"), (3, "sequence_number?", "long"),
        (4, "file_sequence_number?", "long"),
        (2, "data_file", record(
            "r2", (134, "content", "int"), (100, "file_path", "string"), (101, "file_format", "string"),
            (102, "partition", partition), (103, "record_count", "long"), (104, "file_size_in_bytes", "long"),
            (110, "null_value_counts?", by_field(121, "long")), (125, "lower_bounds?", by_field(126, "bytes")),
            (128, "upper_bounds?", by_field(129, "bytes")), (131, "key_metadata?", "bytes"),
            (135, "equality_ids?", {"type": "array", "items": "int", "element-id": 136}),
            (143, "referenced_data_file?", "string"), (144, "content_offset?", "long"),
            (145, "content_size_in_bytes?", "long"))))


LIST_SCHEMA = record(
    "manifest_file", (500, "manifest_path", "string"), (501, "manifest_length", "long"),
    (502, "partition_spec_id", "int"), (517, "content", "int"), (515, "sequence_number", "long"),
    (516, "min_sequence_number", "long"), (503, "added_snapshot_id", "long"), (504, "added_files_count", "int"),
    (505, "existing_files_count", "int"), (506, "deleted_files_count", "int"), (512, "added_rows_count", "long"),
    (513, "existing_rows_count", "long"), (514, "deleted_rows_count", "long"),
    (507, "partitions?", {"type": "array", "element-id": 508, "items": record(
        "r508", (509, "contains_null", "boolean"), (510, "lower_bound?", "bytes"), (511, "upper_bound?", "bytes"))}))


def bound(type: str, value: Any) -> bytes:
    return value.encode() if type == "string" else struct.pack({"int": "<i", "long": "<q", "double": "<d"}[type], value)


@dataclasses.dataclass(eq=False)
class File:
    """`entry` is its data_file record, which a test may change before the commit."""

    entry: Json
    spec: int
    sequence: int | None = None

    @property
    def path(self) -> str:
        return self.entry["file_path"]


class IcebergTable:
    """Its metadata says that it is at `location`, which need not be so."""

    def __init__(self, folder: Path, oracle: Oracle, *fields: Json, version: int = 2, location: str = "") -> None:
        self.folder, self.oracle, self.location = folder, oracle, location or f"file://{folder}"
        self.specs: list[list[Json]] = [[]]
        self.manifests: list[tuple[Json, list[File]]] = []
        self.saves = 0
        self.metadata: Json = {
            "format-version": version, "table-uuid": str(uuid.uuid4()), "location": self.location,
            "last-sequence-number": 0, "last-updated-ms": FIRST_COMMIT, "last-column-id": 999, "schemas": [],
            "last-partition-id": 1999, "properties": {}, "snapshots": [], "snapshot-log": [], "refs": {},
            "sort-orders": [{"order-id": 0, "fields": []}], "default-sort-order-id": 0,
        }
        (folder / "data").mkdir(parents=True)
        (folder / "metadata").mkdir()
        self.evolve(*fields)
        self.save()

    def evolve(self, *fields: Json) -> None:
        self.fields = list(fields)
        self.metadata["current-schema-id"] = number = len(self.metadata["schemas"])
        self.metadata["schemas"].append({"type": "struct", "schema-id": number, "fields": self.fields})

    def partition_by(self, *parts: tuple[int, str, str]) -> None:
        """Each is a source's id, a transform, and the Avro type of its values."""
        first = 1000 + sum(map(len, self.specs))
        self.specs.append([
            {"source-id": source, "field-id": id, "name": f"p{id}", "transform": transform, "avro": avro}
            for id, (source, transform, avro) in enumerate(parts, first)])

    def describe(self, path: str, rows: int, size: int, partition: Sequence[Any] = (), **more: Any) -> File:
        values = {part["name"]: value for part, value in zip(self.specs[-1], partition)}
        entry = {"content": DATA, "file_path": f"{self.location}/{path}", "file_format": "PARQUET", "partition": values,
                 "record_count": rows, "file_size_in_bytes": size, **more}
        return File(entry, len(self.specs) - 1)

    def write(self, select: str, partition: Sequence[Any] = (), fields: Sequence[Json] | None = None,
              name: str = "", options: str = "", **more: Any) -> File:
        """A Parquet file whose columns get the ids of `fields`, or of the table's columns, by name."""
        path = f"data/{name or uuid.uuid4()}.parquet"
        columns = self.oracle.query(f"select 1 as one, * from ({select}) limit 0").names[1:]
        known = [item for item in (self.fields if fields is None else fields) if item["name"] in columns]
        options += f", field_ids {field_ids(known)}" if known else ""
        (self.folder / path).parent.mkdir(exist_ok=True)
        self.oracle.execute(f"copy ({select}) to {literal(self.folder / path)} (format parquet {options})")
        rows = self.oracle.value(f"select count(*) from ({select})")
        return self.describe(path, rows, (self.folder / path).stat().st_size, partition, **more)

    def delete_equal(self, select: str, ids: Sequence[int], partition: Sequence[Any] = (), **more: Any) -> File:
        return self.write(select, partition, content=EQUALITY, equality_ids=list(ids), **more)

    def delete_positions(self, positions: Mapping[File, Iterable[int]], **more: Any) -> File:
        lists = " union all ".join(f"select {literal(file.path)} as file_path, unnest({list(rows)})::bigint as pos"
                                   for file, rows in positions.items())
        fields = [field(2147483546, "file_path", "string"), field(2147483545, "pos", "long")]
        deletes = self.write(f"from ({lists}) order by all", fields=fields, content=POSITIONS, **more)
        target = next(iter(positions))
        return File({**deletes.entry, "partition": target.entry["partition"]}, target.spec)

    def delete_by_vector(self, file: File, positions: Sequence[int]) -> File:
        """The Puffin file has no footer, which a reader has no need of."""
        path, blob = f"data/{uuid.uuid4()}.puffin", framed(bitmap(positions))
        (self.folder / path).write_bytes(b"PFA1" + blob)
        vector = self.describe(path, len(positions), 4 + len(blob), content=POSITIONS, file_format="PUFFIN",
                               referenced_data_file=file.path, content_offset=4, content_size_in_bytes=len(blob))
        return File({**vector.entry, "partition": file.entry["partition"]}, file.spec)

    def commit(self, *added: File, removed: Sequence[File] = (), per_manifest: int = 1 << 30) -> int:
        """Returns the snapshot's id."""
        self.metadata["last-sequence-number"] = sequence = self.metadata["last-sequence-number"] + 1
        snapshot, time = (1 << 60) + sequence, FIRST_COMMIT + (sequence - 1) * 3_600_000
        self.manifests = [self._manifest(files, snapshot, removed) if set(files) & set(removed) else (listed, files)
                          for listed, files in self.manifests]
        groups: dict[tuple[int, bool], list[File]] = {}
        for file in added:
            groups.setdefault((file.spec, file.entry["content"] != DATA), []).append(file)
        self.manifests += [self._manifest(files[first:first + per_manifest], snapshot)
                           for files in groups.values() for first in range(0, len(files), per_manifest)]
        for file in added:
            file.sequence = file.sequence or sequence
        path = f"metadata/snap-{snapshot}.avro"
        (self.folder / path).write_bytes(avro_file(LIST_SCHEMA, [listed for listed, _ in self.manifests]))
        self.metadata["snapshots"].append({
            "snapshot-id": snapshot, "sequence-number": sequence, "timestamp-ms": time,
            "summary": {"operation": "overwrite"},
            "manifest-list": f"{self.location}/{path}", "schema-id": self.metadata["current-schema-id"]})
        self.metadata["snapshot-log"].append({"snapshot-id": snapshot, "timestamp-ms": time})
        self.metadata["current-snapshot-id"] = snapshot
        self.metadata["refs"]["main"] = {"snapshot-id": snapshot, "type": "branch"}
        self.save()
        return snapshot

    def save(self) -> Path:
        self.metadata["partition-specs"] = [
            {"spec-id": id, "fields": [{key: part[key] for key in part if key != "avro"} for part in spec]}
            for id, spec in enumerate(self.specs)]
        self.metadata["default-spec-id"] = len(self.specs) - 1
        path = self.folder / f"metadata/{self.saves:05}-{uuid.uuid4()}.metadata.json"
        self.saves += 1
        path.with_suffix(".new").write_text(json.dumps(self.metadata))
        return path.with_suffix(".new").rename(path)

    def _manifest(self, files: list[File], snapshot: int, removed: Sequence[File] = ()) -> tuple[Json, list[File]]:
        """A new file inherits its sequence number, and one that is carried over keeps its own."""
        spec, path = self.specs[files[0].spec], f"metadata/{uuid.uuid4()}-m0.avro"
        entries = [{"status": 2 if file in removed else 0 if file.sequence else 1, "snapshot_id": snapshot,
                    "sequence_number": file.sequence, "file_sequence_number": file.sequence, "data_file": file.entry}
                   for file in files]
        size = (self.folder / path).write_bytes(avro_file(entry_schema(spec), entries))
        sequence = self.metadata["last-sequence-number"]
        listed = {"manifest_path": f"{self.location}/{path}", "manifest_length": size,
                  "partition_spec_id": files[0].spec,
                  "content": int(files[0].entry["content"] != DATA), "sequence_number": sequence,
                  "min_sequence_number": min(file.sequence or sequence for file in files),
                  "added_snapshot_id": snapshot,
                  "partitions": [self._summary(part, files) for part in spec]}
        for status, word in enumerate(("existing", "added", "deleted")):
            rows = [file.entry["record_count"] for file, entry in zip(files, entries) if entry["status"] == status]
            listed |= {f"{word}_files_count": len(rows), f"{word}_rows_count": sum(rows)}
        return listed, [file for file in files if file not in removed]

    @staticmethod
    def _summary(part: Json, files: list[File]) -> Json:
        values = [value for file in files if (value := file.entry["partition"].get(part["name"])) is not None]
        ends = {"lower_bound": min(values), "upper_bound": max(values)} if values else {}
        return {"contains_null": len(values) < len(files),
                **{key: bound(part["avro"], end) for key, end in ends.items()}}
