"""What a blocking and an asyncio Sandbox have in common: every request but executions and files."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any, TypeVar

from mantlet._bindable import Bindable
from mantlet._http import Client, Io, Request, default_client, route
from mantlet._options import check_names, to_wire
from mantlet._plain import to_data
from mantlet.errors import ConflictError, NotFoundError
from mantlet.guard.context import context_for, merged
from mantlet.sandboxes.execution import Interruption
from mantlet.sandboxes.following import Executions
from mantlet.sandboxes.options import (
    NamedSandboxOptions,
    SandboxLimits,
    SandboxOptions,
    SandboxQuery,
    SnapshotQuery,
    State,
    Terms,
)
from mantlet.sandboxes.records import Page, Record, Snapshot, id_of
from mantlet.sandboxes.transfers import Files

if TYPE_CHECKING:
    from typing_extensions import Self

T = TypeVar("T")

_MAX_PAGE_SIZE = 1000


class Handle(Record, Bindable):
    state: State

    def __init__(self, client: Client | None = None, view: Any = None, **_: object) -> None:
        if not isinstance(client, Client):
            raise TypeError("Use Sandbox.create(), Sandbox.get(id) or Sandbox.get_or_create(name).")
        super().__init__(view)
        self._client = client
        self._path = route("sandboxes", self.id)
        self._executions = Executions(client, self._io, self.id)
        self._files = Files(client, self._io, self.id)

    def _read(self, view: dict[str, Any]) -> None:
        super()._read(view)
        self.state = view["state"]

    @classmethod
    def _server(cls) -> Client:
        return cls._bound_client or default_client()

    @classmethod
    async def _create(cls, options: Mapping[str, Any]) -> Self:
        client = cls._server()
        request = Request("POST", route("sandboxes"), body=_new_sandbox(options), keyed=True)
        return cls(client, await client.send(cls._io, request))

    @classmethod
    async def _get(cls, sandbox_id: str) -> Self:
        client = cls._server()
        return cls(
            client, await client.send(cls._io, Request("GET", route("sandboxes", sandbox_id)))
        )

    @classmethod
    async def _get_or_create(cls, name: str, options: Mapping[str, Any]) -> Self:
        check_names(options, NamedSandboxOptions)
        # No name would be no filter, and give somebody else's sandbox.
        if not isinstance(name, str) or not name:
            raise ValueError(f"A sandbox's name is a string that is not empty, and not {name!r}.")
        if found := await cls._list({"name": name}):
            return found[0]
        try:
            return await cls._create({**options, "name": name})
        except ConflictError:
            if found := await cls._list({"name": name}):
                return found[0]
            raise

    @classmethod
    async def _list(cls, query: Mapping[str, Any]) -> Page[Self]:
        client = cls._server()
        wanted = to_wire(query, SandboxQuery)
        return await _pages(client, cls._io, "sandboxes", wanted, lambda view: cls(client, view))

    @classmethod
    async def _list_snapshots(cls, query: Mapping[str, Any]) -> Page[Snapshot]:
        wanted = to_wire(query, SnapshotQuery)
        return await _pages(cls._server(), cls._io, "snapshots", wanted, Snapshot)

    @classmethod
    async def _get_snapshot(cls, snapshot_id: str) -> Snapshot:
        request = Request("GET", route("snapshots", snapshot_id))
        return Snapshot(await cls._server().send(cls._io, request))

    @classmethod
    async def _delete_snapshot(cls, snapshot: Snapshot | str) -> None:
        with contextlib.suppress(NotFoundError):
            await cls._server().send(
                cls._io, Request("DELETE", route("snapshots", id_of(snapshot)))
            )

    async def _change(self, method: str, action: str = "", body: Any = None) -> None:
        self._read(
            await self._client.send(self._io, Request(method, self._path + action, body=body))
        )

    async def _update(self, terms: Mapping[str, Any]) -> None:
        await self._change("PATCH", body=to_wire(terms, Terms))

    async def _fork(self, terms: Mapping[str, Any]) -> Self:
        return type(self)(self._client, await self._copy("/fork", terms))

    async def _snapshot(self, terms: Mapping[str, Any]) -> Snapshot:
        return Snapshot(await self._copy("/snapshots", terms))

    async def _copy(self, action: str, terms: Mapping[str, Any]) -> Any:
        request = Request("POST", self._path + action, body=to_wire(terms, Terms), keyed=True)
        return await self._client.send(self._io, request)

    async def _decide(self, approval: Interruption, verdict: str, reason: str | None) -> None:
        if not isinstance(approval, Interruption) or approval.approval_id is None:
            raise TypeError("Give one of an execution's interruptions, of the kind approval.")
        path = route("approvals", approval.approval_id, verdict)
        body = {} if reason is None else {"reason": reason}
        await self._client.send(self._io, Request("POST", path, body=body, keyed=True))

    async def _delete(self) -> None:
        with contextlib.suppress(NotFoundError):
            await self._client.send(self._io, Request("DELETE", self._path))


def _new_sandbox(options: Mapping[str, Any]) -> dict[str, Any]:
    body = to_wire(options, SandboxOptions)
    if isinstance(body.get("limits"), Mapping):
        body["limits"] = to_wire(body["limits"], SandboxLimits)
    if context := merged(context_for(), body.pop("context", None)):
        body["context"] = to_data(context)
    if "snapshot" in body:
        body["snapshot"] = id_of(body["snapshot"])
    return body


async def _pages(
    client: Client, io: Io, kind: str, query: dict[str, Any], make: Callable[[Any], T]
) -> Page[T]:
    """One page if its size is given, and otherwise all that there is."""
    items: list[T] = []
    asked = {"pageSize": _MAX_PAGE_SIZE, **query}
    while True:
        page = await client.send(io, Request("GET", route(kind), query=asked))
        items.extend(map(make, page["items"]))
        token = asked["pageToken"] = page.get("nextPageToken")
        if token is None or "pageSize" in query:
            return Page(items, token)
