"""What the server answers: JSON, events, bytes or an error."""

from __future__ import annotations

import json
from collections.abc import Callable
from typing import Any

from mantlet import errors
from mantlet._http.connection import Connection, ConnectionLostError, Head
from mantlet._http.io import Io
from mantlet._http.request import Request

# For a reply that Mantlet did not write, such as a proxy's.
FOREIGN_CODE = "server.unexpected_reply"

_ERRORS_BY_STATUS: dict[int, type[errors.ServerError]] = {
    400: errors.InvalidRequestError,
    401: errors.AuthenticationError,
    403: errors.ForbiddenError,
    404: errors.NotFoundError,
    409: errors.ConflictError,
    413: errors.InvalidRequestError,
    429: errors.OverloadedError,
}


async def read_reply(io: Io, connection: Connection, head: Head, request: Request) -> Any:
    """Of a request that has succeeded, at least so far."""
    if request.on_bytes is not None:
        while piece := await connection.read_piece():
            await request.on_bytes(piece, head.length)
        return None
    if request.on_event is not None and "event-stream" in head.headers.get("content-type", ""):
        return await _read_events(io, connection, request.on_event)
    if head.status == 204:
        return None
    body = await connection.read_body()
    try:
        return json.loads(body)
    except ValueError:
        raise _foreign(head.status, body) from None


async def _read_events(io: Io, connection: Connection, listener: Callable[..., object]) -> Any:
    unread = bytearray()
    while piece := await connection.read_piece():
        # Only what is new is searched, since one event may be 100 MB.
        searched = max(len(unread) - 1, 0)
        unread += piece
        while (end := unread.find(b"\n\n", searched)) >= 0:
            name, _, data = unread[:end].removeprefix(b"event: ").partition(b"\ndata: ")
            del unread[: end + 2]
            searched = 0
            if name == b"error":
                raise error_of(None, data)
            if name == b"result":
                await connection.read_body()
                return json.loads(data)
            if data:
                await io.settle(listener(name.decode(), json.loads(data)))
    raise ConnectionLostError("its events ended before the result")


def error_of(status: int | None, body: bytearray) -> errors.ServerError:
    try:
        error = json.loads(body)["error"]
        message, code = error["message"], error["code"]
    except (ValueError, KeyError, TypeError):
        return _foreign(status, body)
    # An error among events comes after the status has been sent.
    if status is None and code.endswith("not_found"):
        status = 404
    status = status or 500
    return _ERRORS_BY_STATUS.get(status, errors.ServerError)(message, code, status)


def _foreign(status: int | None, body: bytearray) -> errors.ServerError:
    start = body[:200].decode(errors="replace")
    message = f"The reply is not a Mantlet server's. It has the status {status}, and says {start!r}"
    return errors.ServerError(message, FOREIGN_CODE, status or 500)
