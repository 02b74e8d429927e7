"""`skein user`."""
import subprocess
from pathlib import Path

from .project import BINARY


def set_user(state: Path | str, name: str, password: str | None = None) -> None:
    """Without a password, removes the user."""
    command = [str(BINARY), "user", "remove" if password is None else "add", name, "--state", str(state)]
    subprocess.run(command, input=password or "", text=True, check=True)
