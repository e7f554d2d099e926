"""A Mantlet server in a temporary folder, with this Python as its runtime."""

from __future__ import annotations

import json
import os
import secrets
import subprocess
import sys
import tempfile
from pathlib import Path

_PROGRAM = Path(__file__).parents[2] / "build/release/bin/mantlet"


class Server:
    """While it runs, `mantlet.Sandbox` leads to it."""

    def __init__(self, *, preloads: bool = True) -> None:
        self._temporary = tempfile.TemporaryDirectory(prefix="mantlet-bench-")
        self._folder = Path(self._temporary.name)
        self.state_folder = self._folder / "state"
        settings = {"python": sys.executable, **({} if preloads else {"preload": []})}
        (self._folder / "mantlet.yaml").write_text(json.dumps({"sandbox": settings}))

    @property
    def pid(self) -> int:
        return self._process.pid

    def start(self) -> None:
        os.environ["MANTLET_TOKEN"] = secrets.token_hex()
        command = [str(_PROGRAM), "--state-dir", str(self.state_folder), "serve", "--json"]
        self._process = subprocess.Popen(
            [*command, "--listen", "127.0.0.1:0"], cwd=self._folder, stdout=subprocess.PIPE
        )
        assert self._process.stdout is not None
        os.environ["MANTLET_URL"] = json.loads(self._process.stdout.readline())["url"]

    def stop(self) -> None:
        self._process.terminate()
        self._process.communicate()

    def __enter__(self) -> Server:
        self.start()
        return self

    def __exit__(self, *exception: object) -> None:
        self.stop()
        self._temporary.cleanup()
