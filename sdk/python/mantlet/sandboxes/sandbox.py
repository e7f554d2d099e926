"""The blocking API."""

from __future__ import annotations

from typing import TYPE_CHECKING, overload

from mantlet._http import BLOCKING, finish
from mantlet.sandboxes.execution import Execution, Interruption
from mantlet.sandboxes.handle import Handle
from mantlet.sandboxes.options import (
    ExecuteOptions,
    NamedSandboxOptions,
    ResumeOptions,
    SandboxOptions,
    SandboxQuery,
    SnapshotQuery,
    Terms,
)
from mantlet.sandboxes.progress import Listener
from mantlet.sandboxes.records import Page, Snapshot
from mantlet.sandboxes.transfers import Destination, Source

if TYPE_CHECKING:
    from typing_extensions import Self, Unpack


class Sandbox(Handle):
    """An interpreter in a kernel jail, whose variables and files last between executions.

    It lives until its time to live ends or it is deleted, as it is on leaving a `with` block.
    Its attributes are as the server last reported them; `refresh` asks again.
    """

    _io = BLOCKING

    @classmethod
    def create(cls, **options: Unpack[SandboxOptions]) -> Self:
        """Takes name, ttl_seconds, metadata, language, runtime, limits, context and snapshot."""
        return finish(cls._create(options))

    @classmethod
    def get(cls, sandbox_id: str) -> Self:
        """It is not woken. Raises NotFoundError."""
        return finish(cls._get(sandbox_id))

    @classmethod
    def get_or_create(cls, name: str, **options: Unpack[NamedSandboxOptions]) -> Self:
        """The options apply only to a new one. Callers that race get the same sandbox."""
        return finish(cls._get_or_create(name, options))

    @classmethod
    def list(cls, **query: Unpack[SandboxQuery]) -> Page[Self]:
        """Newest first, by state, language and name. All, or with page_size one page."""
        return finish(cls._list(query))

    @classmethod
    def list_snapshots(cls, **query: Unpack[SnapshotQuery]) -> Page[Snapshot]:
        return finish(cls._list_snapshots(query))

    @classmethod
    def get_snapshot(cls, snapshot_id: str) -> Snapshot:
        return finish(cls._get_snapshot(snapshot_id))

    @classmethod
    def delete_snapshot(cls, snapshot: Snapshot | str) -> None:
        finish(cls._delete_snapshot(snapshot))

    def execute(self, code: str, **options: Unpack[ExecuteOptions]) -> Execution:
        """Runs code to its end, or to a call that needs an approval. Ctrl-C interrupts it.

        Takes files, stdin, timeout_ms, host_functions, on_stdout, on_stderr, on_approval and
        wait_for_approval. If the code fails, the result says so and nothing is raised.
        """
        return finish(self._executions.execute(code, options))

    def resume(self, execution: Execution | int, **options: Unpack[ResumeOptions]) -> Execution:
        """Waits for the decision on an interrupted execution, and follows it to its end."""
        return finish(self._executions.resume(execution, options))

    def approve(self, approval: Interruption, reason: str | None = None) -> None:
        """An agent's token may not."""
        finish(self._decide(approval, "approve", reason))

    def deny(self, approval: Interruption, reason: str | None = None) -> None:
        finish(self._decide(approval, "deny", reason))

    def interrupt(self) -> None:
        """Ends the execution in progress, whoever began it."""
        finish(self._change("POST", "/interrupt"))

    def upload(self, path: str, source: Source, *, progress: Listener | bool = True) -> None:
        """Streams bytes, a pathlib.Path or a binary file to `path` in the working folder."""
        finish(self._files.upload(path, source, progress))

    @overload
    def download(self, path: str, *, progress: Listener | bool = True) -> bytes: ...

    @overload
    def download(self, path: str, to: Destination, *, progress: Listener | bool = True) -> None: ...

    def download(
        self, path: str, to: Destination | None = None, *, progress: Listener | bool = True
    ) -> bytes | None:
        """Gives a file's bytes, or streams them to a local path, a folder or a binary file."""
        return finish(self._files.download(path, to, progress))

    def delete_file(self, path: str) -> None:
        finish(self._files.delete(path))

    def refresh(self) -> None:
        finish(self._change("GET"))

    def update(self, **terms: Unpack[Terms]) -> None:
        """Takes name, ttl_seconds and metadata."""
        finish(self._update(terms))

    def hibernate(self) -> None:
        """Saves it and ends its processes. Any use of its code or files wakes it."""
        finish(self._change("POST", "/hibernate"))

    def snapshot(self, **terms: Unpack[Terms]) -> Snapshot:
        """Keeps its variables and files as they are, for `create(snapshot=…)`."""
        return finish(self._snapshot(terms))

    def fork(self, **terms: Unpack[Terms]) -> Self:
        """A new sandbox with the same variables and files."""
        return finish(self._fork(terms))

    def delete(self) -> None:
        """Erases it. It is no error if it is already gone."""
        finish(self._delete())

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.delete()
