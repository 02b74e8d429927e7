"""Data files that appear and change under a running cluster, and what its queries then say."""
import contextlib
import ctypes
import tempfile
from pathlib import Path
from typing import Iterable

import psycopg

from .cluster import Cluster
from .oracle import Oracle, literal
from .process import wait_until


def write(path: Path, select: str, options: str = "") -> None:
    """Writes Parquet. Other processes see the file appear whole."""
    path.parent.mkdir(parents=True, exist_ok=True)
    hidden = path.parent / ".partial"
    Oracle().execute(f"copy ({select}) to {literal(hidden)} (format parquet, row_group_size 2048 {options})")
    hidden.replace(path)


def numbers(start: int, end: int) -> str:
    return f"select i::int as a from range({start}, {end}) r(i)"


def written_files(folders: Iterable[Path]) -> set[Path]:
    while True:
        with contextlib.suppress(FileNotFoundError):  # removed while we looked
            return {file for folder in folders for file in folder.glob("_skein/[!.]*/*/*")}


def swap(first: Path, second: Path) -> None:
    """In one step, as a mount is made, so that nobody finds the path absent."""
    working_folder, exchange = -100, 2
    libc = ctypes.CDLL(None, use_errno=True)
    if libc.renameat2(working_folder, bytes(first), working_folder, bytes(second), exchange):
        raise OSError(ctypes.get_errno(), f"cannot swap {first} and {second}")


def unmount(folder: Path) -> None:
    """Leaves an empty folder in its place, as a mount that has failed does."""
    folder.with_suffix(".disk").mkdir()
    swap(folder, folder.with_suffix(".disk"))


def mount(folder: Path) -> None:
    """Whatever was put in the empty folder is hidden for good."""
    swap(folder, folder.with_suffix(".disk"))
    folder.with_suffix(".disk").rename(tempfile.mkdtemp(dir=folder.parent))


def failure(cluster: Cluster, sql: str) -> str:
    try:
        rows = cluster.rows(sql)
    except psycopg.Error as error:
        return str(error)
    raise AssertionError(f"{sql} gave {rows[:5]}, and no error")


def eventually(cluster: Cluster, sql: str, expected: object) -> None:
    """Waits for a value, or for an error that holds the given text."""

    def outcome() -> bool:
        try:
            return bool(cluster.value(sql) == expected)
        except psycopg.Error as error:
            return isinstance(expected, str) and expected in str(error)

    wait_until(outcome, f"{sql} to give {expected}")


def without_state(cluster: Cluster) -> Cluster:
    position = cluster.coordinator.command.index("--state")
    del cluster.coordinator.command[position:position + 2]
    return cluster
