"""The engines under test, behind one interface."""
import abc
import json
import os
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path
from typing import Any

import psutil

from harness import CACHE, ROOT, Cluster, Dataset, Oracle, free_port
from harness.oracle import Answer, literal
from harness.process import memory

PEERS = Path(os.environ.get("SKEIN_PEERS", CACHE / "peers"))
DATAFUSION = CACHE / "datafusion"
# The conda environment that each peer is in, and a file that shows it to be there.
PEER_HOMES = {
    "datafusion": (DATAFUSION, "bin/python"), "trino": (PEERS, "opt/trino-server"), "spark": (PEERS, "bin/pyspark"),
}


class Rejected(Exception):
    """A peer failed a query, or gave another number of rows than DuckDB."""


def installed_peers() -> list[str]:
    return ["duckdb", *(peer for peer, (home, file) in PEER_HOMES.items() if (home / file).exists())]


class Engine(abc.ABC):
    name: str
    # An engine on the JVM goes on compiling after a query, which would slow whichever ran next. And one that
    # takes seconds over a query would leave Skein's workers idle, and they would empty their caches.
    restless = False

    @abc.abstractmethod
    def pids(self) -> list[int]:
        """Every process that works for the engine."""

    @abc.abstractmethod
    def run(self, sql: str, answer: Answer) -> float:
        """Returns the seconds until the whole result had arrived, after checking it."""

    def cpu_by_process(self) -> list[float]:
        # The id that clock_getcpuclockid gives; /proc would round to 10 ms.
        return [time.clock_gettime(~pid << 3 | 2) for pid in self.pids()]

    def cpu_seconds(self) -> float:
        return sum(self.cpu_by_process())

    def peak_memory(self) -> int:
        return sum(memory(pid, "VmHWM") for pid in self.pids())

    def warm(self, sql: str, answer: Answer) -> dict[str, int]:
        """Runs a query untimed, and returns the bytes that it wrote to each kind of exchange."""
        self.run(sql, answer)
        return {}


class Skein(Engine):
    """A session of a running cluster, timed at its client port."""

    def __init__(self, name: str, cluster: Cluster, **settings: object) -> None:
        self.name = name
        self.cluster = cluster
        self.session = cluster.new_session(**settings)

    def pids(self) -> list[int]:
        return [process.pid for process in self.cluster.processes]

    def run(self, sql: str, answer: Answer) -> float:
        began = time.perf_counter()
        result = self.session.execute(sql)
        seconds = time.perf_counter() - began
        self.session.verify(sql, answer, result)
        return seconds

    def warm(self, sql: str, answer: Answer) -> dict[str, int]:
        sizes: Counter[str] = Counter()
        for exchange in self.session.explain(sql, analyze=True)["exchanges"]:
            sizes[exchange["kind"]] += exchange["bytes"]
        return dict(sizes)


class Peer(Engine):
    """Another engine in a process of its own, over the workers' own files. Use it in a `with`."""

    def __init__(self, name: str, data: Dataset, threads: int, **setup: object) -> None:
        self.name = name
        self.restless = name in ("trino", "spark", "datafusion")
        self._files, self._threads, self._setup = table_files(data), threads, setup

    def __enter__(self) -> "Peer":
        python, environment = sys.executable, {**os.environ, "PYTHONPATH": str(ROOT / "tests")}
        if "home" in self._setup:  # its libraries need a newer OpenSSL than the one that Python would load
            environment["LD_LIBRARY_PATH"] = f"{self._setup['home']}/lib"
        if self.name in PEER_HOMES:
            python = str(PEER_HOMES[self.name][0] / "bin/python")
            environment = {**os.environ, "PATH": f"{PEERS}/bin:{os.environ['PATH']}", "JAVA_HOME": f"{PEERS}/lib/jvm"}
        self._log = tempfile.TemporaryFile("w+")
        self._server = subprocess.Popen(
            [python, "-P", Path(__file__).with_name("peer_server.py")],
            env=environment, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=self._log, text=True,
        )
        tables = {name: ", ".join(map(" ".join, c.items())) for name, c in table_columns(self._files).items()}
        self._ask({
            "engine": self.name, "threads": self._threads, "port": free_port(), "files": self._files,
            "tables": tables, **self._setup,
        })
        server = psutil.Process(self._server.pid)
        self._family = [server, *server.children(recursive=True)]
        return self

    def __exit__(self, *exception: object) -> None:
        self._server.communicate()
        psutil.wait_procs(self._family, timeout=10)  # Spark's JVM outlives its Python
        self._log.close()

    def pids(self) -> list[int]:
        return [process.pid for process in self._family]

    def run(self, sql: str, answer: Answer) -> float:
        """Only the row count is checked, since the peers round decimals in their own ways."""
        reply = self._ask(sql)
        if "error" in reply:
            raise Rejected(reply["error"])
        if reply["rows"] not in (None, len(answer.rows)):
            raise Rejected(f"{reply['rows']} rows instead of {len(answer.rows)}")
        return float(reply["seconds"])

    def _ask(self, request: object) -> Any:
        assert self._server.stdin and self._server.stdout
        print(json.dumps(request), file=self._server.stdin, flush=True)
        if line := self._server.stdout.readline():
            return json.loads(line)
        self._log.seek(0)
        sys.exit(f"{self.name} stopped:\n{self._log.read()[-3000:]}")


def table_files(data: Dataset) -> dict[str, list[str]]:
    files: dict[str, list[str]] = {}
    for folder in dict.fromkeys(data.folders):
        for file in sorted(folder.rglob("*.parquet")):
            files.setdefault(Path(file.relative_to(folder).parts[0]).stem, []).append(str(file))
    return files


def table_columns(files: dict[str, list[str]]) -> dict[str, dict[str, str]]:
    oracle = Oracle()
    tables = {name: oracle.query(f"from {literal(paths[0])} limit 0") for name, paths in files.items()}
    return {name: dict(zip(table.names, table.types)) for name, table in tables.items()}
