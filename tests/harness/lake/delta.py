"""Writes a Delta table in a folder, a commit at a time."""
import json
import os
import uuid
from pathlib import Path
from typing import Any, Mapping, Sequence
from urllib.parse import quote

from ..oracle import Oracle, literal
from .encodings import bitmap, framed, z85

FIRST_COMMIT = 1_700_000_000  # in seconds; each later one is an hour on

Json = dict[str, Any]

CHECKPOINT_COLUMNS = {
    "add": "struct(path text, partitionValues map(text, text), size bigint, stats text, deletionVector struct("
           "storageType text, pathOrInlineDv text, \"offset\" int, sizeInBytes int, cardinality bigint))",
    "metaData": "struct(id text, format struct(provider text), schemaString text, partitionColumns text[], "
                "configuration map(text, text))",
    "protocol": "struct(minReaderVersion int, minWriterVersion int, readerFeatures text[], writerFeatures text[])",
    "sidecar": "struct(path text)",
}


def column(name: str, type: Any, id: int | None = None, physical: str = "") -> Json:
    """A list of columns stands for a struct."""
    type = {"type": "struct", "fields": type} if isinstance(type, list) else type
    mapping = {"delta.columnMapping.id": id, "delta.columnMapping.physicalName": physical or f"col-{id}"}
    return {"name": name, "type": type, "nullable": True, "metadata": mapping if id else {}}


class DeltaTable:
    """Each method that gives actions leaves it to `commit` to write them."""

    def __init__(self, folder: Path, oracle: Oracle) -> None:
        self.folder, self.oracle, self.log = folder, oracle, folder / "_delta_log"
        self.id, self.version = str(uuid.uuid4()), -1
        self.state: dict[str, Json] = {}
        self.log.mkdir(parents=True)

    def define(self, *columns: Json, partition: Sequence[str] = (), features: Sequence[str] = (),
               settings: Mapping[str, str] = {}) -> list[Json]:
        protocol = {"minReaderVersion": 3, "minWriterVersion": 7, "readerFeatures": features,
                    "writerFeatures": features}
        metadata = {"id": self.id, "format": {"provider": "parquet", "options": {}}, "partitionColumns": partition,
                    "schemaString": json.dumps({"type": "struct", "fields": columns}), "configuration": settings}
        return [{"protocol": protocol}, {"metaData": metadata}]

    def add(self, select: str, partition: Mapping[str, str | None] = {}, name: str = "", options: str = "",
            **statistics: Any) -> Json:
        path = self.folder / f"{name or uuid.uuid4()}.parquet"
        path.parent.mkdir(exist_ok=True)
        self.oracle.execute(f"copy ({select}) to {literal(path)} (format parquet {options})")
        return {"add": {"path": quote(str(path.relative_to(self.folder))), "partitionValues": partition,
                        "size": path.stat().st_size, "modificationTime": 0, "dataChange": True,
                        "stats": json.dumps(statistics) if statistics else None}}

    @staticmethod
    def remove(added: Json) -> Json:
        return {"remove": {key: added["add"].get(key) for key in ("path", "deletionVector", "dataChange")}}

    def delete(self, added: Json, positions: Sequence[int], storage: str = "u") -> list[Json]:
        """Gives the file a new deletion vector. The second action then stands for the file."""
        content, name = bitmap(positions), uuid.uuid4()
        vector = {"storageType": storage, "sizeInBytes": len(content), "cardinality": len(positions),
                  "pathOrInlineDv": z85(content)}
        if storage != "i":
            path = self.folder / f"ab/deletion_vector_{name}.bin"
            path.parent.mkdir(exist_ok=True)
            other = b"\1" + framed(bitmap([0]))
            path.write_bytes(other + framed(content))
            where = "ab" + z85(name.bytes) if storage == "u" else path.as_uri()
            vector |= {"offset": len(other), "pathOrInlineDv": where}
        return [self.remove(added), {"add": {**added["add"], "deletionVector": vector}}]

    def commit(self, *actions: Json) -> int:
        self.version += 1
        for action in actions:
            (kind, content), = action.items()
            if kind == "remove":
                del self.state[content["path"]]
            elif kind in CHECKPOINT_COLUMNS:
                self.state[content.get("path", kind)] = action
        path = self._lines(self.log / ".new", actions)
        os.utime(path, (FIRST_COMMIT + self.version * 3600,) * 2)
        path.rename(self.log / f"{self.version:020}.json")
        return self.version

    def checkpoint(self, parts: int = 1, sidecars: bool = False) -> list[Path]:
        """With `sidecars` it is of the second kind, and the parts are those."""
        actions, stem = list(self.state.values()), f"{self.version:020}.checkpoint"
        if not sidecars:
            names = [f"{stem}.{part + 1:010}.{parts:010}" if parts > 1 else stem for part in range(parts)]
            return [self._parquet(self.log / f"{name}.parquet", actions[part::parts])
                    for part, name in enumerate(names)]
        (self.log / "_sidecars").mkdir(exist_ok=True)
        files = [action for action in actions if "add" in action]
        paths = [self._parquet(self.log / f"_sidecars/{uuid.uuid4()}.parquet", files[part::parts])
                 for part in range(parts)]
        rest = [action for action in actions if "add" not in action] + [{"sidecar": {"path": path.name}}
                                                                        for path in paths]
        return [*paths, self._lines(self.log / f"{stem}.{uuid.uuid4()}.json", rest)]

    def expire(self) -> None:
        """Removes the commits before the newest, as a writer may once it has a checkpoint."""
        for version in range(self.version):
            (self.log / f"{version:020}.json").unlink(missing_ok=True)

    @staticmethod
    def _lines(path: Path, actions: Sequence[Json]) -> Path:
        path.write_text("".join(json.dumps(action) + "\n" for action in actions))
        return path

    def _parquet(self, path: Path, actions: Sequence[Json]) -> Path:
        lines, new = self._lines(self.log / ".lines", actions), self.log / ".checkpoint"
        rows = f"read_json({literal(lines)}, format = 'newline_delimited', columns = {CHECKPOINT_COLUMNS})"
        self.oracle.execute(f"copy (from {rows}) to {literal(new)} (format parquet)")
        lines.unlink()
        return new.rename(path)
