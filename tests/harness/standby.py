"""A cluster with two coordinators whose state is in PostgreSQL."""
import json
import urllib.error
import urllib.request
from typing import Sequence

from .cluster import Cluster
from .dataset import Dataset
from .faults import set_flag
from .postgres import Postgres
from .process import Process, free_port, wait_until
from .relay import Relay


def flag_of(process: Process, flag: str) -> str:
    return process.command[process.command.index(flag) + 1]


class StandbyCluster(Cluster):
    """Each coordinator reaches PostgreSQL through its own relay in `links`."""

    def __init__(self, data: Dataset, postgres: Postgres) -> None:
        super().__init__(data)
        ports = {flag: f"127.0.0.1:{free_port()}" for flag in ("--listen", "--cluster", "--http")}
        self.standby = self._process("standby", "coordinator", ports, [])
        self.coordinators = [self.coordinator, self.standby]
        self.links = {coordinator: Relay(postgres.port) for coordinator in self.coordinators}
        for coordinator, link in self.links.items():
            set_flag(coordinator, "--state", f"postgresql://postgres@{link.address}/postgres")
        for worker in self.workers:
            worker.command += ["--coordinator", ports["--cluster"]]
        self.conninfo = self.conninfo_of(*self.coordinators)

    @property
    def processes(self) -> list[Process]:
        return [*self.workers, *self.coordinators]

    def __enter__(self) -> "StandbyCluster":
        super().__enter__()
        self.standby.start()
        wait_until(lambda: self.readiness(self.standby), "the standby")
        return self

    def conninfo_of(self, *coordinators: Process) -> str:
        return f"postgresql://test@{','.join(flag_of(c, '--listen') for c in coordinators)}/skein?connect_timeout=2"

    def readiness(self, coordinator: Process) -> str:
        """What /readyz says; empty if nothing answers."""
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        try:
            with opener.open(f"http://{flag_of(coordinator, '--http')}/readyz", timeout=30) as reply:
                return str(reply.read().decode().strip())
        except urllib.error.HTTPError as error:
            text = error.read().decode().strip()
            return str(json.loads(text)["error"] if text.startswith("{") else text)
        except OSError:
            return ""

    def leaders(self, among: Sequence[Process]) -> list[Process]:
        return [coordinator for coordinator in among if self.readiness(coordinator) == "ok"]

    def leader(self) -> Process:
        [leader] = wait_until(lambda: self.leaders(self.coordinators), "a leader")
        return leader
