"""Real PostgreSQL servers on loopback, each in a temporary folder."""
import os
import pwd
import shutil
import signal
import subprocess
import tempfile
from pathlib import Path
from typing import Any

import psycopg

from .oracle import Oracle, literal
from .process import EXIT_SECONDS, free_port, wait_until


def unprivileged() -> dict[str, Any]:
    """Arguments for `subprocess` that run a program as someone other than root."""
    if os.getuid() != 0:
        return {}
    nobody = pwd.getpwnam("nobody")
    return {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}


def unprivileged_folder() -> Path:
    """A new temporary folder that such a program owns. The caller removes it."""
    folder = Path(tempfile.mkdtemp(prefix="skein-test-"))
    if identity := unprivileged():
        os.chown(folder, identity["user"], identity["group"])
    return folder


def program(name: str) -> str:
    """Debian keeps the server's programs off the PATH."""
    found = sorted(Path("/usr/lib/postgresql").glob(f"*/bin/{name}"), key=lambda path: float(path.parts[-3]))
    return str(found[-1]) if found else name


class Postgres:
    """Use it in a `with`. The superuser `postgres` needs no password, and every other role does."""

    def __init__(self, copy_of: "Postgres | None" = None) -> None:
        self.folder = unprivileged_folder()
        self.port = free_port()
        self._copy_of = copy_of

    def __enter__(self) -> "Postgres":
        data = self.folder / "data"
        if self._copy_of:
            self._run("pg_basebackup", "--no-sync", "--checkpoint=fast", "-d", self._copy_of.conninfo(), "-D", data)
        else:
            self._run("initdb", "--no-sync", "--username=postgres", "--encoding=UTF8", "--locale=C", data)
            rules = ["all postgres 127.0.0.1/32 trust", "replication postgres 127.0.0.1/32 trust",
                     "all all 127.0.0.1/32 scram-sha-256"]
            (data / "pg_hba.conf").write_text("".join(f"host {rule}\n" for rule in rules))
        self.start()
        return self

    def __exit__(self, *exception: object) -> None:
        self.stop(signal.SIGQUIT)
        shutil.rmtree(self.folder)

    def conninfo(self, database: str = "postgres", user: str = "postgres") -> str:
        return f"host=127.0.0.1 port={self.port} dbname={database} user={user}"

    def connect(self, database: str = "postgres") -> psycopg.Connection[Any]:
        return psycopg.connect(self.conninfo(database), autocommit=True)

    def execute(self, sql: str, database: str = "postgres") -> list[Any]:
        with self.connect(database) as connection:
            cursor = connection.execute(sql.encode())
            return cursor.fetchall() if cursor.description else []

    def load(self, table: str, oracle: Oracle, condition: str = "true") -> None:
        """Makes a table from those rows of the oracle's table of that name."""
        shape, rows = oracle.query(f"from {table} limit 0"), self.folder / "rows.csv"
        oracle.execute(f"copy (from {table} where {condition}) to {literal(rows)}")
        rows.chmod(0o644)
        self.execute(f"create table {table} ({', '.join(map(' '.join, zip(shape.names, shape.types)))});"
                     f"copy {table} from {literal(rows)} (format csv, header, freeze); analyze {table}")
        rows.unlink()

    def log(self) -> str:
        return (self.folder / "log").read_text(errors="replace")

    def start(self) -> None:
        settings = ["listen_addresses=127.0.0.1", f"port={self.port}", "unix_socket_directories=", "fsync=off",
                    "autovacuum=off", "shared_buffers=64MB", "max_wal_size=4GB"]
        with open(self.folder / "log", "ab") as log:
            self._server = subprocess.Popen([program("postgres"), "-D", "data", *(f"--{each}" for each in settings)],
                                            cwd=self.folder, stdout=log, stderr=log, **unprivileged())
        wait_until(self._accepts, "PostgreSQL to accept connections")

    def stop(self, how: signal.Signals = signal.SIGINT) -> None:
        self._server.send_signal(how)
        self._server.wait(EXIT_SECONDS)

    def _accepts(self) -> bool:
        assert self._server.poll() is None, self.log()
        try:
            return bool(self.execute("select 1"))
        except psycopg.OperationalError:
            return False

    def _run(self, name: str, *arguments: object) -> None:
        done = subprocess.run([program(name), *map(str, arguments)], cwd=self.folder, capture_output=True, text=True,
                              **unprivileged())
        assert done.returncode == 0, done.stderr
