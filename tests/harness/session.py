"""A client connection whose every statement has a deadline."""
import json
import os
import select
import time
from typing import Any

import psycopg
from psycopg import pq
from psycopg.adapt import Transformer
from psycopg.pq.abc import PGresult

from . import values
from .compare import Mismatch, check_rows
from .libduckdb import decimal_shape
from .oracle import Answer, Oracle, Row, literal

# Only a hang should reach this, even under a sanitizer on a loaded machine.
HANG_SECONDS = float(os.environ.get("SKEIN_HANG_SECONDS", 120))


class Hang(AssertionError):
    """A statement gave no answer in time."""


def parse_setting(text: str) -> tuple[str, str]:
    """Reads NAME=VALUE from a command line; the prefix `skein.` is optional."""
    name, value = text.removeprefix("skein.").split("=", 1)
    return name, value


def texts(result: PGresult) -> list[Row]:
    columns = range(result.nfields)
    cells = ((result.get_value(row, column) for column in columns) for row in range(result.ntuples))
    return [tuple(None if cell is None else cell.decode() for cell in row) for row in cells]


def check_columns(result: PGresult, answer: Answer, sql: str) -> None:
    names = [(result.fname(column) or b"").decode() for column in range(result.nfields)]
    if names != answer.names:
        raise Mismatch(f"the columns are {names}, and DuckDB's are {answer.names}\n{sql}")
    for column, duckdb_type in enumerate(answer.types):
        actual, expected = values.wire_type_of_oid(result.ftype(column)), values.wire_type(duckdb_type)
        if duckdb_type.startswith("DECIMAL") and expected == "numeric":
            actual += str(divmod(result.fmod(column) - 4, 1 << 16))
            expected += str(decimal_shape(duckdb_type))
        if actual != expected:
            raise Mismatch(f"{names[column]} is {actual}, and DuckDB's {duckdb_type} is {expected}\n{sql}")


class Session:
    """Keyword arguments are `skein.` settings for that one statement, on top of the session's defaults."""

    def __init__(self, conninfo: str, oracle: Oracle | None = None, **defaults: object) -> None:
        self.connection = psycopg.connect(conninfo, autocommit=True)
        self.oracle = oracle
        self.defaults = defaults
        self.timeout = HANG_SECONDS
        self.notices: list[str] = []
        self._settings: dict[str, object] = {}
        self.connection.add_notice_handler(lambda notice: self.notices.append(notice.message_primary or ""))

    def close(self) -> None:
        self.connection.close()

    def __enter__(self) -> "Session":
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def execute(self, sql: str, **settings: object) -> PGresult:
        """Uses the simple protocol, and raises psycopg's errors. `notices` holds this statement's."""
        self._apply({**self.defaults, **settings})
        self.notices.clear()
        return self._send(sql)

    def rows(self, sql: str, **settings: object) -> list[Row]:
        """The rows as psycopg's Python values."""
        result = self.execute(sql, **settings)
        transformer = Transformer(self.connection)
        transformer.set_pgresult(result)
        return transformer.load_rows(0, result.ntuples, tuple) if result.nfields else []

    def value(self, sql: str, **settings: object) -> Any:
        [(value,)] = self.rows(sql, **settings)
        return value

    def explain(self, sql: str, analyze: bool = False, **settings: object) -> Any:
        options = "analyze, format json" if analyze else "format json"
        [(plan,)] = texts(self.execute(f"explain ({options}) {sql}", **settings))
        return json.loads(plan)

    def check(self, sql: str, ordered: bool = False, **settings: object) -> Answer:
        """Raises Mismatch unless names, types and rows are DuckDB's. Returns DuckDB's answer."""
        assert self.oracle, "this session has no oracle"
        answer = self.oracle.query(sql)
        self.verify(sql, answer, self.execute(sql, **settings), ordered)
        return answer

    def verify(self, sql: str, answer: Answer, result: PGresult, ordered: bool = False) -> None:
        assert self.oracle, "this session has no oracle"
        check_columns(result, answer, sql)
        check_rows(self.oracle, sql, answer, values.from_postgres(texts(result), answer.types), ordered)

    def _apply(self, settings: dict[str, object]) -> None:
        for name in self._settings.keys() - settings.keys():
            self._send(f"reset skein.{name}")
            del self._settings[name]
        for name, value in settings.items():
            if self._settings.get(name) != value:
                self._send(f"set skein.{name} = {literal(value)}")
                self._settings[name] = value

    def _send(self, sql: str) -> PGresult:
        link = self.connection.pgconn
        deadline = time.monotonic() + self.timeout
        link.send_query(sql.encode())
        while link.flush():
            self._wait(select.POLLOUT, deadline, sql)
        results = []
        while True:
            while link.is_busy():
                self._wait(select.POLLIN, deadline, sql)
                link.consume_input()
            if (result := link.get_result()) is None:
                break
            results.append(result)
        for result in results:
            if result.status == pq.ExecStatus.FATAL_ERROR:
                raise psycopg.errors.error_from_result(result)
        return results[-1]

    def _wait(self, event: int, deadline: float, sql: str) -> None:
        poller = select.poll()
        poller.register(self.connection.pgconn.socket, event)
        if not poller.poll(max(deadline - time.monotonic(), 0) * 1000):
            self.close()
            raise Hang(f"no answer within {self.timeout:g} s\n{sql}")
