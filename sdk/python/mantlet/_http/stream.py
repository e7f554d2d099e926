"""The bytes of one connection, with or without TLS."""

from __future__ import annotations

import contextlib
import os
import socket
import ssl
from typing import Any

from mantlet._http.endpoint import Endpoint
from mantlet._http.io import Io

_CONNECT_SECONDS = 10
# A larger buffer would be mapped and unmapped for each small reply.
_PIECE_BYTES = 96 * 1024


class Stream:
    """Raises OSError when the connection fails."""

    def __init__(self, io: Io, sock: socket.socket) -> None:
        self._io = io
        self._socket = sock
        self._process = os.getpid()

    async def send(self, data: bytes) -> None:
        await self._io.send(self._socket, data)

    async def receive(self) -> bytes:
        """Waits for some bytes. There are none at the end."""
        return await self._io.receive(self._socket, _PIECE_BYTES)

    def poll(self) -> bytes | None:
        """As `receive`, but None if that would wait."""
        timeout = self._socket.gettimeout()
        self._socket.setblocking(False)
        try:
            return self._socket.recv(_PIECE_BYTES)
        except BlockingIOError:
            return None
        finally:
            self._socket.settimeout(timeout)

    def close(self) -> None:
        # The server must notice even if a forked child has a copy, and not if this is that copy.
        if self._process == os.getpid():
            with contextlib.suppress(OSError):
                self._socket.shutdown(socket.SHUT_RDWR)
        self._socket.close()


class _TlsStream(Stream):
    """TLS in memory, because asyncio cannot wait on an SSLSocket."""

    def __init__(self, io: Io, sock: socket.socket, context: ssl.SSLContext, host: str) -> None:
        super().__init__(io, sock)
        self._incoming = ssl.MemoryBIO()
        self._outgoing = ssl.MemoryBIO()
        self._tls = context.wrap_bio(self._incoming, self._outgoing, server_hostname=host)

    async def shake_hands(self) -> None:
        while True:
            with contextlib.suppress(ssl.SSLWantReadError):
                return self._tls.do_handshake()
            await super().send(self._outgoing.read())
            self._take(await super().receive())

    async def send(self, data: bytes) -> None:
        self._tls.write(data)
        await super().send(self._outgoing.read())

    async def receive(self) -> bytes:
        while (plain := self._decrypt()) is None:
            self._take(await super().receive())
        return plain

    def poll(self) -> bytes | None:
        if (sealed := super().poll()) is not None:
            self._take(sealed)
        return self._decrypt()

    def _take(self, sealed: bytes) -> None:
        if sealed:
            self._incoming.write(sealed)
        else:
            self._incoming.write_eof()

    def _decrypt(self) -> bytes | None:
        try:
            return self._tls.read(_PIECE_BYTES)
        except ssl.SSLWantReadError:
            return None


async def open_stream(io: Io, endpoint: Endpoint) -> Stream:
    if isinstance(endpoint.address, str):
        return Stream(io, await _connect(io, socket.AF_UNIX, endpoint.address))

    host, port = endpoint.address
    context = endpoint.tls
    sock = await _connect_to_any(io, host, port)
    if context is None:
        return Stream(io, sock)
    try:
        stream = _TlsStream(io, sock, context, host)
        await stream.shake_hands()
    except BaseException:
        sock.close()
        raise
    return stream


async def _connect_to_any(io: Io, host: str, port: int) -> socket.socket:
    *others, last = await io.offload(socket.getaddrinfo, host, port, 0, socket.SOCK_STREAM)
    for family, _, _, _, address in others:
        with contextlib.suppress(OSError):
            return await _connect(io, family, address)
    return await _connect(io, last[0], last[4])


async def _connect(io: Io, family: socket.AddressFamily, address: Any) -> socket.socket:
    sock = socket.socket(family)
    try:
        if not isinstance(address, str):
            sock.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            # A reply may take any time, so only the kernel can tell that the server is gone.
            sock.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)
        await io.connect(sock, address, _CONNECT_SECONDS)
    except BaseException:
        sock.close()
        raise
    return sock
