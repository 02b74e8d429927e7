"""One server process with its log, and the ports that it may use."""
import os
import random
import re
import signal
import socket
import subprocess
import time
from pathlib import Path
from typing import Callable, Mapping, Sequence, TypeVar

T = TypeVar("T")

SANITIZER_OPTIONS = {
    "ASAN_OPTIONS": "detect_leaks=1",
    "LSAN_OPTIONS": f"print_suppressions=0:suppressions='{Path(__file__).with_name('duckdb.leaks')}'",
    "UBSAN_OPTIONS": "print_stacktrace=1:halt_on_error=1",
    # DuckDB's library is not instrumented, so its own synchronisation would show as races.
    "TSAN_OPTIONS": "ignore_noninstrumented_modules=1:second_deadlock_stack=1",
}
SANITIZER_REPORT = re.compile(r"(ERROR|WARNING): \w+Sanitizer|: runtime error: ")
EXIT_SECONDS = 60

_reservations: list[socket.socket] = []


def free_port() -> int:
    """A loopback port that stays ours for as long as this process lives.

    It lies below the kernel's ephemeral range, so no outgoing connection takes it while a server
    restarts, and a socket in the abstract namespace marks it as taken for other test processes.
    """
    while True:
        port = random.SystemRandom().randrange(12000, 32000)
        reservation = socket.socket(socket.AF_UNIX)
        try:
            reservation.bind(f"\0skein-test-port-{port}")
            socket.create_server(("127.0.0.1", port)).close()
        except OSError:
            reservation.close()
        else:
            _reservations.append(reservation)
            return port


def wait_until(condition: Callable[[], T], what: str, seconds: float = 60) -> T:
    """Returns the first true value of `condition`."""
    deadline = time.monotonic() + seconds
    pause = 0.005
    while not (value := condition()):
        assert time.monotonic() < deadline, f"waited {seconds:g} s for {what}"
        time.sleep(pause)
        pause = min(pause * 1.5, 0.2)
    return value


def memory(pid: int, field: str) -> int:
    """In bytes: VmRSS for what is resident now, VmHWM for the peak."""
    [kilobytes] = re.findall(rf"{field}:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())
    return int(kilobytes) * 1024


class Process:
    """`command` and `environment` may be changed between a stop and the next start."""

    def __init__(self, name: str, command: Sequence[object], log: Path, environment: Mapping[str, str]) -> None:
        self.name = name
        self.command = [str(word) for word in command]
        self.environment = dict(environment)
        self.log_path = log
        self._child: subprocess.Popen[bytes] | None = None

    @property
    def pid(self) -> int:
        assert self._child, f"{self.name} is not running"
        return self._child.pid

    @property
    def running(self) -> bool:
        return self._child is not None and self._child.poll() is None

    @property
    def died(self) -> bool:
        """It ended, and nobody had asked for that."""
        return self._child is not None and not self.running

    def log(self) -> str:
        return self.log_path.read_text(errors="replace") if self.log_path.exists() else ""

    def start(self) -> None:
        assert not self._child, f"{self.name} was already started"
        environment = {**SANITIZER_OPTIONS, **os.environ, **self.environment}
        with open(self.log_path, "ab") as log:
            self._child = subprocess.Popen(
                self.command, env=environment, stdin=subprocess.DEVNULL, stdout=log, stderr=log
            )

    def wait(self) -> int:
        """Waits for an exit that the test expects, and returns its status."""
        assert self._child, f"{self.name} is not running"
        status = self._child.wait(EXIT_SECONDS)
        self._child = None
        return status

    def kill(self) -> None:
        if self._child:
            self._child.kill()
            self.wait()

    def freeze(self) -> None:
        os.kill(self.pid, signal.SIGSTOP)

    def thaw(self) -> None:
        os.kill(self.pid, signal.SIGCONT)

    def stop(self) -> None:
        """Sends SIGTERM, and fails unless the process exits with status 0."""
        if not self._child:
            return
        assert self.running, f"{self.name} ended by itself, with status {self.wait()}"
        self.thaw()
        self._child.terminate()
        try:
            status = self.wait()
        except subprocess.TimeoutExpired:
            self.kill()
            raise AssertionError(f"{self.name} ignored SIGTERM for {EXIT_SECONDS} s") from None
        assert status == 0, f"{self.name} exited with status {status}"

    def restart(self) -> None:
        """Starts it again, after killing it if it still runs."""
        self.kill()
        self.start()

    def sanitizer_report(self) -> str:
        log = self.log()
        found = SANITIZER_REPORT.search(log)
        return log[log.rfind("\n", 0, found.start()) + 1:][:8000] if found else ""
