"""What is asked of the server."""

from __future__ import annotations

from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass
from typing import Any, Protocol
from urllib.parse import quote, urlencode


class Upload(Protocol):
    """A body that is read while it is sent."""

    @property
    def length(self) -> int | None: ...

    async def read(self) -> bytes:
        """The next piece, which is empty at the end."""

    def rewind(self) -> bool:
        """Goes back to the start for another attempt, if it can."""


@dataclass(slots=True)
class Request:
    """A request, whose reply is JSON unless it has `on_bytes`.

    A caller that is interrupted or cancelled hangs up, at which the server cancels the work.
    """

    method: str
    path: str
    # Members that are None are left out.
    query: Mapping[str, str | int | None] | None = None
    # Sent as JSON.
    body: Any = None
    upload: Upload | None = None
    # Sends an Idempotency-Key, so that a POST is repeated if its reply is lost. The price is that
    # the server stores the reply, and finishes the work even if the caller hangs up.
    keyed: bool = False
    # Asks for an event stream, and gets each event's name and data. `result` is the reply and
    # `error` is raised, so it sees neither. With asyncio, it may be a coroutine function.
    on_event: Callable[[str, Any], object] | None = None
    # Gets each piece of a successful reply, and the length of the whole if that is known.
    on_bytes: Callable[[bytes, int | None], Awaitable[None]] | None = None

    @property
    def target(self) -> str:
        given = {name: value for name, value in (self.query or {}).items() if value is not None}
        return f"{self.path}?{urlencode(given)}" if given else self.path


def route(*steps: str) -> str:
    """The path under /v1, in which each step stays one step whatever it holds."""
    for step in steps:
        if not isinstance(step, str):
            raise TypeError(f"An id is a str, not {type(step).__name__}.")
        # These would name another route, here or in a proxy.
        if step in ("", ".", ".."):
            raise ValueError(f"{step!r} is not an id.")
    return "/v1/" + "/".join([quote(step, safe="") for step in steps])
