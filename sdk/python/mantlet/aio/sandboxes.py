"""Sandboxes for asyncio. `mantlet.Sandbox` describes each method."""

from __future__ import annotations

from collections.abc import Coroutine, Generator
from typing import TYPE_CHECKING, Any, TypeVar, overload

from mantlet._http import ASYNCIO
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
    """As `mantlet.Sandbox`. Cancelling a task interrupts its execution, and keeps the state.

    Host functions and listeners may be coroutine functions. Other host functions run in a thread.
    """

    _io = ASYNCIO

    @classmethod
    def create(cls, **options: Unpack[SandboxOptions]) -> _Opening[Self]:
        return _Opening(cls._create(options))

    @classmethod
    def get(cls, sandbox_id: str) -> _Opening[Self]:
        return _Opening(cls._get(sandbox_id))

    @classmethod
    def get_or_create(cls, name: str, **options: Unpack[NamedSandboxOptions]) -> _Opening[Self]:
        return _Opening(cls._get_or_create(name, options))

    @classmethod
    async def list(cls, **query: Unpack[SandboxQuery]) -> Page[Self]:
        return await cls._list(query)

    @classmethod
    async def list_snapshots(cls, **query: Unpack[SnapshotQuery]) -> Page[Snapshot]:
        return await cls._list_snapshots(query)

    @classmethod
    async def get_snapshot(cls, snapshot_id: str) -> Snapshot:
        return await cls._get_snapshot(snapshot_id)

    @classmethod
    async def delete_snapshot(cls, snapshot: Snapshot | str) -> None:
        await cls._delete_snapshot(snapshot)

    async def execute(self, code: str, **options: Unpack[ExecuteOptions]) -> Execution:
        return await self._executions.execute(code, options)

    async def resume(
        self, execution: Execution | int, **options: Unpack[ResumeOptions]
    ) -> Execution:
        return await self._executions.resume(execution, options)

    async def approve(self, approval: Interruption, reason: str | None = None) -> None:
        await self._decide(approval, "approve", reason)

    async def deny(self, approval: Interruption, reason: str | None = None) -> None:
        await self._decide(approval, "deny", reason)

    async def interrupt(self) -> None:
        await self._change("POST", "/interrupt")

    async def upload(self, path: str, source: Source, *, progress: Listener | bool = True) -> None:
        await self._files.upload(path, source, progress)

    @overload
    async def download(self, path: str, *, progress: Listener | bool = True) -> bytes: ...

    @overload
    async def download(
        self, path: str, to: Destination, *, progress: Listener | bool = True
    ) -> None: ...

    async def download(
        self, path: str, to: Destination | None = None, *, progress: Listener | bool = True
    ) -> bytes | None:
        return await self._files.download(path, to, progress)

    async def delete_file(self, path: str) -> None:
        await self._files.delete(path)

    async def refresh(self) -> None:
        await self._change("GET")

    async def update(self, **terms: Unpack[Terms]) -> None:
        await self._update(terms)

    async def hibernate(self) -> None:
        await self._change("POST", "/hibernate")

    async def snapshot(self, **terms: Unpack[Terms]) -> Snapshot:
        return await self._snapshot(terms)

    def fork(self, **terms: Unpack[Terms]) -> _Opening[Self]:
        return _Opening(self._fork(terms))

    async def delete(self) -> None:
        await self._delete()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *exception: object) -> None:
        await self.delete()


S = TypeVar("S", bound=Sandbox)


class _Opening(Coroutine[Any, Any, S]):
    """A coroutine that gives a sandbox, and that `async with` takes with no `await`."""

    def __init__(self, work: Coroutine[Any, Any, S]) -> None:
        self._work = work

    def __await__(self) -> Generator[Any, None, S]:
        return self._work.__await__()

    def send(self, value: Any) -> Any:
        return self._work.send(value)

    def throw(self, *exception: Any) -> Any:
        return self._work.throw(*exception)

    def close(self) -> None:
        self._work.close()

    async def __aenter__(self) -> S:
        self._sandbox = await self._work
        return self._sandbox

    async def __aexit__(self, *exception: object) -> None:
        await self._sandbox.delete()
