"""Programs from conda-forge that some tests need, installed into the cache when they are first asked for."""
import shutil
import subprocess
from pathlib import Path
from unittest import SkipTest

from .project import CACHE, locked


def conda_environment(name: str, *packages: str) -> Path:
    """The folder of the environment's programs. Without micromamba to install it, the test is skipped."""
    prefix = CACHE / name
    with locked(prefix):
        history = prefix / "conda-meta/history"  # written last, so an install that was cut short has none
        if not (history.exists() and history.stat().st_size):
            if not shutil.which("micromamba"):
                raise SkipTest(f"needs micromamba on the PATH, to install {' '.join(packages)}")
            shutil.rmtree(prefix, ignore_errors=True)
            create = ["micromamba", "create", "--quiet", "--yes", "--prefix", str(prefix)]
            subprocess.run([*create, "--override-channels", "-c", "conda-forge", *packages], check=True)
    return prefix / "bin"
