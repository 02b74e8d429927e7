"""Tables laid out as Parquet files over the data folders of several workers."""
import os
from pathlib import Path
from typing import Sequence

from .oracle import Oracle, identifier, literal

COPIED = ("replicated", "clustered", "shared")
PLACEMENTS = ("uneven", "even", "ranges", *COPIED)


def deal(weights: Sequence[int], share: int, row: str) -> str:
    """A condition that keeps a random part of the rows, numbered by `row`, in proportion to its weight."""
    low = sum(weights[:share])
    return f"hash({row}) % {sum(weights)} between {low} and {low + weights[share] - 1}"


class Dataset:
    """One folder for each worker, and an oracle that sees every table whole."""

    def __init__(self, folders: Sequence[Path], oracle: Oracle) -> None:
        self.folders = list(folders)
        self.oracle = oracle

    @classmethod
    def create(cls, root: Path, workers: int = 3) -> "Dataset":
        """Empty folders root/w0, root/w1 and so on."""
        folders = [root / f"w{index}" for index in range(workers)]
        for folder in folders:
            folder.mkdir(parents=True)
        return cls(folders, Oracle())

    @classmethod
    def over(cls, folder: Path, workers: int = 2) -> "Dataset":
        """One existing folder of NAME.parquet files, given to every worker."""
        oracle = Oracle()
        oracle.add_views(folder)
        return cls([folder] * workers, oracle)

    def add(self, name: str, select: str, placement: str = "uneven", on: Sequence[int] | None = None) -> None:
        """Writes the rows of `select` as a table, held by the workers `on` (all, unless given).

        uneven      each has a file of its own, with random rows; the shares are as 1 : 3 : 9
        even        the same, with equal shares
        ranges      each has a file of its own, with consecutive rows
        replicated  each has a copy of the same three files
        clustered   each has a copy of the same eight files, with consecutive rows
        shared      each has a copy of one file with small row groups
        """
        assert placement in PLACEMENTS, placement
        holders = list(range(len(self.folders)) if on is None else on)
        self.oracle.execute(f"create or replace temp table staged as {select}")
        files = []
        for part, condition in enumerate(self._parts(placement, len(holders))):
            copies = holders if placement in COPIED else [holders[part]]
            paths = [self.folders[holder] / name / f"part-{part}.parquet" for holder in copies]
            self._write(condition, paths)
            files.append(literal(paths[0]))
        # Read back, because Parquet changes some types and the workers see only the files.
        source = f"read_parquet([{', '.join(files)}], hive_partitioning = false)"
        self.oracle.execute(f"drop table staged; create or replace table {identifier(name)} as from {source}")

    def _parts(self, placement: str, holders: int) -> list[str]:
        if placement in ("ranges", "clustered"):
            parts = holders if placement == "ranges" else 8
            count = self.oracle.value("select greatest(count(*), 1) from staged")
            return [f"rowid * {parts} // {count} = {part}" for part in range(parts)]
        weights = {
            "uneven": [3 ** part for part in range(holders)],
            "even": [1] * holders,
            "replicated": [1] * 3,
            "shared": [1],
        }[placement]
        return [deal(weights, part, "rowid") for part in range(len(weights))]

    def _write(self, condition: str, paths: list[Path]) -> None:
        for path in paths:
            path.parent.mkdir(exist_ok=True)
        self.oracle.execute(f"copy (from staged where {condition}) to {literal(paths[0])} (row_group_size 2048)")
        for path in paths[1:]:
            os.link(paths[0], path)
