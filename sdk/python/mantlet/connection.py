"""The API of `mantlet`, against one server."""

from __future__ import annotations

from typing import TYPE_CHECKING

from mantlet._http import client_for, finish
from mantlet.guard.guard import Guard
from mantlet.runs.options import OneOffOptions
from mantlet.runs.results import RunResult
from mantlet.runs.runner import Runner
from mantlet.sandboxes import Sandbox

if TYPE_CHECKING:
    from typing_extensions import Self, Unpack


class Connection:
    """Has `run`, `Runner`, `Guard`, `Sandbox`, `approvals` and `runs`, all the server's."""

    def __init__(self, url: str, token: str) -> None:
        self._client = client_for(url, token)
        self.Runner = Runner.bound_to(self._client)
        self.Guard = Guard.bound_to(self._client)
        self.Sandbox = Sandbox.bound_to(self._client)
        guard = self.Guard()
        self.approvals = guard.approvals
        self.runs = guard.runs

    def run(self, source: str, **options: Unpack[OneOffOptions]) -> RunResult:
        return finish(self.Runner._run_once(source, options))

    def close(self) -> None:
        """Closes its idle sockets. Nothing on the server ends."""
        self._client.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


def connect(url: str, token: str) -> Connection:
    """`url` is http://, https:// or unix:PATH. Nothing is sent until the first request."""
    return Connection(url, token)
