"""Where the checkout, the program under test and the caches are."""
import contextlib
import fcntl
import json
import os
from pathlib import Path
from typing import Iterator

ROOT = Path(__file__).resolve().parents[2]
BINARY = Path(os.environ.get("SKEIN", ROOT / "build/skein")).resolve()
CACHE = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")) / "skein"


def build_option(name: str) -> str:
    """A meson option of the program under test; empty when it does not lie in its build folder."""
    options = BINARY.parent / "meson-info/intro-buildoptions.json"
    if not options.exists():
        return ""
    return next(str(option["value"]) for option in json.loads(options.read_text()) if option["name"] == name)


@contextlib.contextmanager
def locked(path: Path) -> Iterator[None]:
    """Keeps parallel test processes from making the same cached thing twice."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with open(path.with_name(f".{path.name}.lock"), "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield
