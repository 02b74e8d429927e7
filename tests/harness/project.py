"""Where the checkout, the program under test and the caches are."""
import contextlib
import fcntl
import os
from pathlib import Path
from typing import Iterator

ROOT = Path(__file__).resolve().parents[2]
BINARY = Path(os.environ.get("SKEIN", ROOT / "build/skein")).resolve()
CACHE = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")) / "skein"


@contextlib.contextmanager
def locked(path: Path) -> Iterator[None]:
    """Keeps parallel test processes from making the same cached thing twice."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with open(path.with_name(f".{path.name}.lock"), "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield
