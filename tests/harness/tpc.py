"""TPC-H and TPC-DS data, generated on first use and kept outside the checkout."""
import itertools
import os
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path
from typing import Sequence

from .dataset import Dataset, deal
from .oracle import Oracle, literal
from .project import CACHE, ROOT, locked

QUERY_COUNTS = {"tpch": 22, "tpcds": 99}


@dataclass(frozen=True)
class Suite:
    name: str
    scale: float

    @property
    def directory(self) -> Path:
        directory = Path(os.environ.get("SKEIN_TPC_DATA", CACHE / "data")) / f"{self.name}-{self.scale:g}"
        with locked(directory):
            if not (directory / f"queries/{QUERY_COUNTS[self.name]}.sql").exists():
                subprocess.run([ROOT / "scripts/tpc-data", self.name, str(self.scale), directory], check=True)
        return directory

    def queries(self) -> dict[int, str]:
        return {int(file.stem): file.read_text() for file in sorted(self.directory.glob("queries/*.sql"))}

    def oracle(self, threads: int = 2) -> Oracle:
        """Its answers are cached beside the data, for as long as the files stay the same."""
        data = self.directory / "data"
        stamp = max(file.stat().st_mtime_ns for file in data.iterdir())
        oracle = Oracle(threads, cache=self.directory / f"answers-v1-{stamp}")
        oracle.add_views(data)
        return oracle

    def shared(self, workers: int) -> Dataset:
        """Every worker reads the same folder."""
        return Dataset([self.directory / "data"] * workers, self.oracle())

    def node_local(self, weights: Sequence[int]) -> Dataset:
        """Each worker has its own random part of every table, in proportion to its weight."""
        root = self.directory / "-".join(["parts", *map(str, weights)])
        with locked(root):
            if not root.exists():
                self._split(root, weights)
        return Dataset([root / f"w{share}" for share in range(len(weights))], self.oracle())

    def replicated(self, workers: int) -> Dataset:
        """Each random part of every table is on two neighbouring workers."""
        parts = self.node_local([1] * workers).folders
        root = self.directory / f"replicas-{workers}"
        with locked(root):
            for worker, folder in enumerate(parts):
                for file, holder in itertools.product(folder.glob("*/*.parquet"), [worker, (worker + 1) % workers]):
                    link = root / f"w{holder}" / file.relative_to(folder)
                    if not link.exists():
                        link.parent.mkdir(parents=True, exist_ok=True)
                        link.hardlink_to(file)
        return Dataset([root / f"w{worker}" for worker in range(workers)], self.oracle())

    def _split(self, root: Path, weights: Sequence[int]) -> None:
        partial = root.with_suffix(".partial")
        shutil.rmtree(partial, ignore_errors=True)
        writer = Oracle(threads=os.cpu_count() or 1)
        for file in self.directory.glob("data/*.parquet"):
            for share in range(len(weights)):
                target = partial / f"w{share}" / file.stem / f"part-{share}.parquet"
                target.parent.mkdir(parents=True)
                # Salted with the table's name, so that rows of two tables do not line up by number.
                condition = deal(weights, share, f"file_row_number, {literal(file.stem)}")
                writer.execute(f"copy (select * from {literal(file)} where {condition}) to {literal(target)}")
        partial.rename(root)
