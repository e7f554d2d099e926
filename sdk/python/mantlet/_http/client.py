"""Requests to one server, repeated only where that cannot make anything happen twice."""

from __future__ import annotations

import json
import os
import random
import ssl
from typing import Any

from mantlet._http.connection import Connection, ConnectionLostError, Head
from mantlet._http.endpoint import Endpoint, LocalServer
from mantlet._http.io import ASYNCIO, BLOCKING, Io, finish
from mantlet._http.pool import Pool
from mantlet._http.reply import FOREIGN_CODE, error_of, read_reply
from mantlet._http.request import Request
from mantlet._http.stream import open_stream
from mantlet.errors import MantletError, ServerConnectionError

# Before the second attempt, and each later one.
_PAUSES = (0.05, 0.25, 1.0)
_MAX_RETRY_AFTER_SECONDS = 10
_GATEWAY_STATUSES = (502, 503, 504)

_encode = json.JSONEncoder(allow_nan=False, separators=(",", ":")).encode
# Neither seeded by the application, nor the same in its forks.
_random = random.SystemRandom()


class _TransientError(Exception):
    """An attempt has failed, and another would be safe."""

    def __init__(self, error: MantletError, pause: float = 0) -> None:
        self.error = error
        self.pause = pause


class Client:
    """It can be shared among threads, event loops and forked processes."""

    def __init__(self, server: Endpoint | LocalServer) -> None:
        self._server = server
        self._pool = Pool()

    def request(self, request: Request) -> Any:
        return finish(self.send(BLOCKING, request))

    async def request_async(self, request: Request) -> Any:
        return await self.send(ASYNCIO, request)

    def close(self) -> None:
        """Closes its idle connections. A later request opens another."""
        self._pool.close()

    async def send(self, io: Io, request: Request) -> Any:
        body = b"" if request.body is None else _encode(request.body).encode()
        key = os.urandom(16).hex() if request.keyed else None
        pauses = iter(_PAUSES)
        while True:
            try:
                return await self._attempt(io, request, body, key)
            except _TransientError as failure:
                pause = next(pauses, None)
                if pause is None or (request.upload is not None and not request.upload.rewind()):
                    raise failure.error from None
                pause = max(pause, failure.pause)
            await io.sleep(pause * _random.uniform(1, 1.5))

    async def _attempt(self, io: Io, request: Request, body: bytes, key: str | None) -> Any:
        endpoint, connection = await self._connect(io)
        can_repeat = request.method != "POST" or key is not None
        try:
            await connection.send(_head_of(request, endpoint, key), request.upload or body)
            head = await connection.read_head()
            if head.status >= 300:
                raise _refusal(head, await connection.read_body(), can_repeat)
            # The caller cannot give back the bytes that it is about to get.
            can_repeat = can_repeat and request.on_bytes is None
            reply = await read_reply(io, connection, head, request)
        except ConnectionLostError as cause:
            connection.close()
            message = f"The connection to {endpoint.url} was lost: {cause}."
            if request.method != "GET":
                message += " The request may have taken effect."
            error = ServerConnectionError(message, "connection.lost")
            raise (_TransientError(error) if can_repeat else error) from None
        except BaseException:
            connection.close()
            raise
        self._pool.give_back(io, connection)
        return reply

    async def _connect(self, io: Io) -> tuple[Endpoint, Connection]:
        server = self._server
        if isinstance(server, Endpoint):
            return server, self._pool.take(io) or await _open(io, server)

        endpoint = await server.locate(io)
        try:
            return endpoint, self._pool.take(io) or await _open(io, endpoint)
        except _TransientError:
            endpoint = await server.locate(io, missed=endpoint)
        return endpoint, await _open(io, endpoint)


async def _open(io: Io, endpoint: Endpoint) -> Connection:
    try:
        return Connection(await open_stream(io, endpoint))
    except OSError as cause:
        error = ServerConnectionError(f"Cannot reach {endpoint.url}: {cause.strerror or cause}.")
        is_final = isinstance(cause, ssl.SSLError | TimeoutError)
        raise (error if is_final else _TransientError(error)) from None


def _head_of(request: Request, endpoint: Endpoint, key: str | None) -> str:
    """All but the body's length, and the empty line."""
    head = (
        f"{request.method} {endpoint.prefix}{request.target} HTTP/1.1\r\n"
        f"Host: {endpoint.authority}\r\n"
        f"Authorization: Bearer {endpoint.token}\r\n"
    )
    if request.body is not None:
        head += "Content-Type: application/json\r\n"
    if request.on_event is not None:
        head += "Accept: text/event-stream\r\n"
    if key is not None:
        head += f"Idempotency-Key: {key}\r\n"
    return head


def _refusal(head: Head, body: bytearray, can_repeat: bool) -> Exception:
    error = error_of(head.status, body)
    asked = head.headers.get("retry-after", "")
    pause = int(asked) if asked.isdecimal() else 0
    is_gateways = error.code == FOREIGN_CODE and head.status in _GATEWAY_STATUSES
    # A 429 has had no effect.
    is_transient = head.status == 429 or (is_gateways and can_repeat)
    if is_transient and pause <= _MAX_RETRY_AFTER_SECONDS:
        return _TransientError(error, pause)
    return error


def client_for(url: str, token: str) -> Client:
    return Client(Endpoint.parse(url, token))


_default_clients: dict[tuple[str | None, ...], Client] = {}


def default_client() -> Client:
    """For MANTLET_URL, or else for the local server, which the first request starts."""
    url, token = os.environ.get("MANTLET_URL"), os.environ.get("MANTLET_TOKEN")
    settings = (url, token) if url else (os.environ.get("MANTLET_STATE_DIR"),)
    if (known := _default_clients.get(settings)) is not None:
        return known
    if not url:
        return _default_clients.setdefault(settings, Client(LocalServer()))
    if not token:
        raise MantletError("MANTLET_URL is set, so set MANTLET_TOKEN too.", "auth.unauthenticated")
    return _default_clients.setdefault(settings, client_for(url, token))
