"""Who is calling."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator, Mapping
from contextvars import ContextVar
from typing import Any, TypedDict

from mantlet._options import check_names


class Context(TypedDict, total=False):
    principal: Mapping[str, Any]
    agent: Mapping[str, Any]
    environment: str
    tenant: Mapping[str, Any]
    session: Mapping[str, Any]
    task: Mapping[str, Any]
    resources: list[Mapping[str, Any]]
    destination: Mapping[str, Any]
    trace: Mapping[str, Any]
    metadata: Mapping[str, Any]
    usage: Mapping[str, Any]


_ambient: ContextVar[Mapping[str, Any] | None] = ContextVar("mantlet.context", default=None)


@contextlib.contextmanager
def acting_as(context: Mapping[str, Any]) -> Iterator[None]:
    """Within the block, each member overrides the guard's and the runner's own.

    It holds for this thread or task, and for the tasks that it starts.
    """
    token = _ambient.set(merged(_ambient.get(), context))
    try:
        yield
    finally:
        _ambient.reset(token)


def context_for(*defaults: Mapping[str, Any] | None) -> dict[str, Any]:
    return merged(*defaults, _ambient.get())


def merged(*layers: Mapping[str, Any] | None) -> dict[str, Any]:
    """Later ones win, member by member, and so too within `metadata`."""
    context: dict[str, Any] = {}
    for layer in filter(None, layers):
        _check(layer)
        metadata = {**context.get("metadata", {}), **layer.get("metadata", {})}
        context |= layer
        if metadata:
            context["metadata"] = metadata
    return context


def _check(context: Mapping[str, Any]) -> None:
    """A session given as bare text would count as none, and share its labels and quotas."""
    check_names(context, Context)
    for name in ("principal", "agent", "tenant", "session", "task"):
        party = context.get(name, {"id": ""})
        if not isinstance(party, Mapping) or not isinstance(party.get("id"), str):
            raise TypeError(f'The context\'s {name} is a dict with an id, such as {{"id": "7"}}.')
