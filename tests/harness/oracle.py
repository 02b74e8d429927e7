"""Single-process DuckDB: the library that Skein embeds, with none of Skein's code in between."""
import contextlib
import hashlib
import os
import pickle
import threading
from ctypes import byref, c_void_p
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Iterator, Mapping

from . import libduckdb

Row = tuple[Any, ...]


class OracleError(Exception):
    """DuckDB refused or failed a statement."""


@dataclass
class Answer:
    """Booleans, numbers and strings are Python values; any other value is DuckDB's text for it."""

    names: list[str]
    types: list[str]
    rows: list[Row]

    @property
    def trivial(self) -> bool:
        """No rows, or nothing but NULLs and zeros."""
        return not any(value for row in self.rows for value in row)


def literal(value: object) -> str:
    return "'" + str(value).replace("'", "''") + "'"


def identifier(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def read_as(column: int, type_name: str) -> str:
    with contextlib.suppress(libduckdb.NeedsText):
        if type_name != "DATE" and libduckdb.layout(type_name):
            return f"#{column + 1}"
    return f"#{column + 1}::varchar"


class Oracle:
    """One in-memory database. With `cache`, answers are kept in that folder, so the data must not change."""

    def __init__(self, threads: int = 1, cache: Path | None = None, options: Mapping[str, str] = {}) -> None:
        self.cache = cache
        self._api = libduckdb.api()
        self._database, self.connection, config = c_void_p(), c_void_p(), c_void_p()
        self._api.duckdb_create_config(byref(config))
        # Or one query's internal error would fail all later ones.
        for name, value in {"disable_database_invalidation": "true", **options}.items():
            self._api.duckdb_set_config(config, name.encode(), value.encode())
        failed = self._api.duckdb_open_ext(None, byref(self._database), config, None)
        self._api.duckdb_destroy_config(byref(config))
        if failed:
            raise OracleError("cannot open a database")
        self._api.duckdb_connect(self._database, byref(self.connection))
        self.execute(
            f"set autoinstall_known_extensions = false; set threads = {threads}; set TimeZone = 'UTC';"
            "set parquet_metadata_cache = true"
        )

    def close(self) -> None:
        self._api.duckdb_disconnect(byref(self.connection))
        self._api.duckdb_close(byref(self._database))

    def __del__(self) -> None:
        self.close()

    def add_views(self, folder: Path) -> None:
        """Makes each NAME.parquet in the folder the table NAME."""
        for file in sorted(folder.glob("*.parquet")):
            self.execute(f"create or replace view {identifier(file.stem)} as from {literal(file)}")

    def execute(self, sql: str) -> None:
        """Runs statements to the end and drops their result."""
        with self._run(sql):
            pass

    def changed_rows(self, sql: str) -> int:
        """Runs a statement, and gives how many rows it has inserted, updated or deleted."""
        with self._run(sql) as result:
            return int(self._api.duckdb_rows_changed(result))

    def query(self, sql: str) -> Answer:
        if not self.cache:
            return self._query(sql)
        entry = self.cache / hashlib.sha256(f"{libduckdb.library_path()}\n{sql}".encode()).hexdigest()
        if not entry.exists():
            self.cache.mkdir(parents=True, exist_ok=True)
            partial = entry.with_suffix(f".{os.getpid()}")
            partial.write_bytes(pickle.dumps(self._query(sql)))
            partial.replace(entry)
        answer: Answer = pickle.loads(entry.read_bytes())
        return answer

    @contextlib.contextmanager
    def time_limit(self, seconds: float) -> Iterator[None]:
        """A statement that still runs when the time is up raises OracleError."""
        timer = threading.Timer(seconds, self._api.duckdb_interrupt, [self.connection])
        timer.start()
        try:
            yield
        finally:
            timer.cancel()
            timer.join()

    def value(self, sql: str) -> Any:
        [(value,)] = self._query(sql).rows
        return value

    def _query(self, sql: str) -> Answer:
        with self._run(sql) as result:
            names, types = self._columns(result)
            with contextlib.suppress(libduckdb.NeedsText):
                return Answer(names, types, libduckdb.read_rows(result, types))
        columns = ", ".join(read_as(column, name) for column, name in enumerate(types))
        with self._run(f"select {columns} from ({sql.strip().rstrip(';')}\n)") as result:
            return Answer(names, types, libduckdb.read_rows(result, self._columns(result)[1]))

    def _columns(self, result: libduckdb.Result) -> tuple[list[str], list[str]]:
        columns = range(self._api.duckdb_column_count(result))
        return (
            [self._api.duckdb_column_name(result, column).decode() for column in columns],
            [libduckdb.take_type_name(self._api.duckdb_column_logical_type(result, c)) for c in columns],
        )

    @contextlib.contextmanager
    def _run(self, sql: str) -> Iterator[libduckdb.Result]:
        result = libduckdb.Result()
        try:
            if self._api.duckdb_query(self.connection, sql.encode(), result):
                raise OracleError(self._api.duckdb_result_error(result).decode(errors="replace"))
            yield result
        finally:
            self._api.duckdb_destroy_result(result)
