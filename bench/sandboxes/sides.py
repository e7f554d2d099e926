"""Jupyter and Mantlet behind one interface, each through its own Python client."""

import contextlib
import os
import subprocess
import tempfile
from collections.abc import Callable, Iterator
from typing import Any, Protocol

from jupyter_client.manager import start_new_kernel  # type: ignore[import-not-found]
from server import Server

import mantlet

# Runs code in one interpreter, and gives what it printed.
Execute = Callable[[str], str]


class Side(Protocol):
    def create(self) -> Execute: ...

    def delete_all(self) -> None: ...

    def root_processes(self) -> list[int]:
        """With their descendants, these are all that the side has besides its client."""


class Jupyter:
    def __init__(self, home: str) -> None:
        # So that it has none of the user's profiles, and leaves them no history.
        self._environment = {**os.environ, "IPYTHONDIR": home}
        self._kernels: list[tuple[Any, Any]] = []

    def create(self) -> Execute:
        manager, client = start_new_kernel(env=self._environment, stderr=subprocess.DEVNULL)
        self._kernels.append((manager, client))

        def execute(code: str) -> str:
            messages: list[Any] = []
            client.execute_interactive(code, allow_stdin=False, output_hook=messages.append)
            streams = [each["content"] for each in messages if each["msg_type"] == "stream"]
            return "".join(each["text"] for each in streams if each["name"] == "stdout")

        return execute

    def delete_all(self) -> None:
        while self._kernels:
            manager, client = self._kernels.pop()
            client.stop_channels()
            manager.shutdown_kernel(now=True)

    def root_processes(self) -> list[int]:
        return [manager.provisioner.pid for manager, _ in self._kernels]


class Mantlet:
    def __init__(self, server: Server) -> None:
        self._server = server
        self._boxes: list[mantlet.Sandbox] = []

    def create(self) -> Execute:
        box = mantlet.Sandbox.create()
        self._boxes.append(box)
        return lambda code: box.execute(code).stdout

    def delete_all(self) -> None:
        while self._boxes:
            self._boxes.pop().delete()

    def root_processes(self) -> list[int]:
        return [self._server.pid]


@contextlib.contextmanager
def both_sides() -> Iterator[tuple[Side, Side]]:
    with tempfile.TemporaryDirectory(prefix="mantlet-bench-") as home, Server() as server:
        jupyter = Jupyter(home)
        try:
            yield jupyter, Mantlet(server)
        finally:
            jupyter.delete_all()
