"""Drives tests/tools/object_tool.c, which is Skein's store client in a process of its own."""
import json
import os
import subprocess
import tempfile
from pathlib import Path
from typing import Any, Mapping

from .process import EXIT_SECONDS, SANITIZER_OPTIONS
from .project import BINARY


class ObjectError(Exception):
    def __init__(self, outcome: Mapping[str, Any]) -> None:
        super().__init__(f"{outcome['error']} [{outcome['sqlstate']}] {outcome['hint']}")
        self.stale = outcome["stale"]


class ObjectTool:
    """Use it in a `with`, and call it with a command's words."""

    def __init__(self, environment: Mapping[str, str] = {}, **more: object) -> None:
        variables = {**SANITIZER_OPTIONS, **os.environ, **environment, **{k: str(v) for k, v in more.items()}}
        self._child = subprocess.Popen([BINARY.parent / "tests/object_tool"], env=variables, text=True,
                                       stdin=subprocess.PIPE, stdout=subprocess.PIPE)

    def __enter__(self) -> "ObjectTool":
        return self

    def __exit__(self, *exception: object) -> None:
        self._child.communicate(timeout=EXIT_SECONDS)
        assert self._child.returncode == 0

    def __call__(self, *words: object) -> Any:
        assert self._child.stdin and self._child.stdout
        print(json.dumps([str(word) for word in words]), file=self._child.stdin, flush=True)
        outcome = json.loads(self._child.stdout.readline())
        if "error" in outcome:
            raise ObjectError(outcome)
        return outcome["result"]

    def read(self, url: str, limit: int = 1 << 30) -> bytes:
        return self._fetch("read", url, limit)

    def range(self, url: str, offset: int, size: int, *etag: str) -> bytes:
        return self._fetch("range", url, offset, size, *etag)

    def urls(self, folder: str, *after: str) -> list[str]:
        return [entry["url"] for entry in self("walk", folder, *after)["objects"]]

    def _fetch(self, verb: str, url: str, *words: object) -> bytes:
        with tempfile.TemporaryDirectory() as folder:
            self(verb, url, f"{folder}/content", *words)
            return Path(folder, "content").read_bytes()
