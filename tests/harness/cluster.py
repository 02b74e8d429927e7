"""A real coordinator and real workers on loopback."""
import contextlib
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from types import TracebackType
from typing import Any, Mapping, Sequence

import psycopg

from .dataset import Dataset
from .oracle import Answer, Row
from .process import Process, free_port, wait_until
from .project import BINARY
from .session import HANG_SECONDS, Session

# A test must not pass by way of the one-worker fallback, nor because its tables are too small to spread.
STRICT = {"fallback": "error", "small_query_rows": 0}


class Cluster:
    """Use it in a `with`. Leaving checks that the workers are idle and that every process exits cleanly.

    There is one worker, w0, w1 and so on, for each folder of `data`; None gives one with no `--data`.
    `conninfo` is added to the connection string, and `settings` are the `skein.` settings of every session that
    the cluster opens.
    """

    live: list["Cluster"] = []

    def __init__(
        self,
        data: Dataset | Sequence[Path | None],
        coordinator_flags: Sequence[object] = (),
        worker_flags: Sequence[object] = (),
        environment: Mapping[str, str] = {},
        conninfo: str = "",
        settings: Mapping[str, object] = STRICT,
    ) -> None:
        self.oracle = data.oracle if isinstance(data, Dataset) else None
        self.directory = Path(tempfile.mkdtemp(prefix="skein-test-"))
        self.port, self.cluster_port, self.http_port = free_port(), free_port(), free_port()
        self.conninfo = f"host=127.0.0.1 port={self.port} user=test dbname=skein connect_timeout=30 {conninfo}"
        self.settings = dict(settings)
        self._environment, self._worker_flags = environment, worker_flags
        self._session: Session | None = None
        defaults = {
            "--listen": f"127.0.0.1:{self.port}",
            "--cluster": f"127.0.0.1:{self.cluster_port}",
            "--http": f"127.0.0.1:{self.http_port}",
            "--state": self.directory / "state",
        }
        self.coordinator = self._process("coordinator", "coordinator", defaults, coordinator_flags)
        self.workers: list[Process] = []
        for folder in data.folders if isinstance(data, Dataset) else data:
            self.add_worker(folder)

    @property
    def processes(self) -> list[Process]:
        return [*self.workers, self.coordinator]

    def add_worker(self, folder: Path | None, flags: Sequence[object] = ()) -> Process:
        """On a cluster that already runs, the caller starts the new worker."""
        name = f"w{len(self.workers)}"
        defaults = {
            "--name": name,
            "--data": folder,
            "--coordinator": f"127.0.0.1:{self.cluster_port}",
            "--threads": 1,
            "--spill": self.spill_folder(name),
        }
        self.workers.append(self._process(name, "worker", defaults, [*self._worker_flags, *flags]))
        return self.workers[-1]

    def spill_folder(self, worker: str) -> Path:
        return self.directory / f"spill-{worker}"

    def __enter__(self) -> "Cluster":
        Cluster.live.append(self)
        try:
            self.coordinator.start()
            self.wait_for("the coordinator to accept clients", lambda: self.session)
            for worker in self.workers:
                worker.start()
            self.wait_ready()
        except BaseException:
            self.__exit__(*sys.exc_info())
            raise
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: TracebackType | None) -> None:
        clean = False
        try:
            if error is None:
                self._stop()
                clean = True
        finally:
            for process in self.processes:
                process.kill()
            if not clean:
                print(self.logs(), file=sys.stderr)
            self._drop_session()
            Cluster.live.remove(self)
            shutil.rmtree(self.directory, ignore_errors=True)

    def connect(self, autocommit: bool = True, **options: Any) -> psycopg.Connection[Any]:
        """A plain psycopg connection, with Skein's own default settings."""
        return psycopg.connect(self.conninfo, autocommit=autocommit, **options)

    def new_session(self, **settings: object) -> Session:
        return Session(self.conninfo, self.oracle, **{**self.settings, **settings})

    @property
    def session(self) -> Session:
        """The session behind `rows`, `value`, `check` and `explain`; opened again when it has broken."""
        if not self._session or self._session.connection.closed:
            self._session = self.new_session()
        return self._session

    def rows(self, sql: str, **settings: object) -> list[Row]:
        return self.session.rows(sql, **settings)

    def value(self, sql: str, **settings: object) -> Any:
        return self.session.value(sql, **settings)

    def check(self, sql: str, ordered: bool = False, **settings: object) -> Answer:
        return self.session.check(sql, ordered, **settings)

    def explain(self, sql: str, analyze: bool = False, **settings: object) -> Any:
        return self.session.explain(sql, analyze, **settings)

    def psql(self, *arguments: str, stdin: str = "") -> subprocess.CompletedProcess[str]:
        command = ["psql", "--no-psqlrc", "--no-password", "-v", "ON_ERROR_STOP=1", self.conninfo, *arguments]
        return subprocess.run(command, input=stdin, capture_output=True, text=True, timeout=HANG_SECONDS)

    def wait_for(self, what: str, condition: Any) -> None:
        """Polls through a coordinator that may be restarting, and gives up at once if a process dies."""

        def holds() -> bool:
            for process in self.processes:
                assert not process.died, f"{process.name} ended while waiting for {what}"
            try:
                return bool(condition())
            except psycopg.OperationalError as error:
                if error.sqlstate or "FATAL" in str(error):
                    raise
                self._drop_session()
                return False

        wait_until(holds, what)

    def states(self) -> dict[str, str]:
        return {name: state for name, state in self.rows("select name, state from skein.workers")}

    def wait_state(self, worker: str, state: str) -> None:
        self.wait_for(f"{worker} to be {state}", lambda: self.states().get(worker) == state)

    def wait_ready(self) -> None:
        """Waits until every worker that runs is up."""
        for worker in self.workers:
            if worker.running or worker.died:
                self.wait_state(worker.name, "up")

    def revive(self) -> str:
        """Starts again whatever has crashed, and reports it, so that a gate can go on to its next query."""
        report = ""
        for _ in self.processes:
            for dead in (process for process in self.processes if process.died):
                report += f"\n{dead.name} died: {dead.sanitizer_report() or dead.log()[-300:]}"
                dead.restart()
            with contextlib.suppress(AssertionError):  # a process that has crashed may take a moment to end
                self.wait_ready()
            if not any(process.died for process in self.processes):
                break
        self.wait_ready()
        return report

    def leftovers(self) -> list[object]:
        """What the workers that are up still hold."""
        sql = "select name, state, cte_entries, exchange_bytes, spill_bytes from skein.workers"
        running = {worker.name for worker in self.workers if worker.running}
        held: list[object] = []
        for name, state, *counts in self.rows(sql):
            if state == "up" and name in running:
                held += [(name, *counts)] * any(counts) + self._spill_files(name)
        return held

    def assert_idle(self) -> None:
        with contextlib.suppress(AssertionError):
            self.wait_for("idle workers", lambda: not self.leftovers())
        held = self.leftovers()
        assert not held, f"spill files, or (worker, cte_entries, exchange_bytes, spill_bytes), remain: {held}"

    def logs(self, lines: int = 30) -> str:
        def tail(process: Process) -> str:
            return process.sanitizer_report() or "\n".join(process.log().splitlines()[-lines:])

        return "\n".join(f"--- {process.name}\n{tail(process)}" for process in self.processes)

    def _spill_files(self, worker: str) -> list[object]:
        found: list[object] = []
        with contextlib.suppress(FileNotFoundError):  # removed while we looked
            files = self.spill_folder(worker).rglob("*")  # under "sources" are tables, which outlive queries
            found += [f for f in files if "sources" not in f.parts and f.is_file() and f.stat().st_size]
        return found

    def _process(self, name: str, role: str, defaults: Mapping[str, object], flags: Sequence[object]) -> Process:
        given = [(flag, value) for flag, value in defaults.items() if flag not in flags and value is not None]
        words = [word for option in given for word in option]
        return Process(name, [BINARY, role, *words, *flags], self.directory / f"{name}.log", self._environment)

    def _drop_session(self) -> None:
        if self._session:
            self._session.close()

    def _stop(self) -> None:
        if self.coordinator.running and not any(process.died for process in self.processes):
            self.assert_idle()
        self._drop_session()
        for process in self.processes:
            process.stop()
            assert not process.sanitizer_report(), f"a sanitizer reported on {process.name}"
