"""The first release, built from this repository's history and kept outside the checkout."""
import shutil
import subprocess
from pathlib import Path

import pytest

from .project import CACHE, ROOT, locked

FIRST_RELEASE = "3b4c65a"


def first_release() -> Path:
    """The program. Its source is in the folder above its own."""
    source = CACHE / f"release-{FIRST_RELEASE}"
    with locked(source):
        if not (source / "build/skein").exists():
            archive = subprocess.run(["git", "-C", ROOT, "archive", FIRST_RELEASE], capture_output=True)
            if archive.returncode:
                pytest.skip(f"this copy of the repository lacks commit {FIRST_RELEASE}")
            shutil.rmtree(source, ignore_errors=True)
            source.mkdir()
            subprocess.run(["tar", "-x", "-C", source], input=archive.stdout, check=True)
            subprocess.run([source / "scripts/build", "-Doptimization=0", "skein"], check=True, capture_output=True)
    return source / "build/skein"
