"""HTTP/1.1 on one connection. The standard library has no client of it for asyncio."""

from __future__ import annotations

import re
from dataclasses import dataclass

from mantlet._http.request import Upload
from mantlet._http.stream import Stream

_MAX_HEAD_BYTES = 64 * 1024
_MAX_JOINED_BYTES = 64 * 1024
_STATUS_LINE = re.compile(r"HTTP/1\.([01]) (\d{3})\b")


class ConnectionLostError(Exception):
    """Unlike an OSError, it cannot have come from a caller's file or callback."""


@dataclass(slots=True)
class Head:
    status: int
    # Their names are in lower case.
    headers: dict[str, str]
    length: int | None


class Connection:
    def __init__(self, stream: Stream) -> None:
        self._stream = stream
        self._unread = b""
        self._keeps_alive = True
        self._is_chunked = False
        self._has_ended = True
        # Of the body or the current chunk. None if the body ends with the connection.
        self._bytes_due: int | None = 0

    def close(self) -> None:
        self._stream.close()

    @property
    def can_be_kept(self) -> bool:
        return self._keeps_alive and self._has_ended

    def is_quiet(self) -> bool:
        """Whether the server has neither said anything nor hung up."""
        if self._unread:
            return False
        try:
            arrived = self._stream.poll()
        except OSError:
            return False
        self._unread = arrived or b""
        return arrived is None

    async def send(self, head: str, body: bytes | Upload) -> None:
        """Stops early if the server refuses the request, whose reply then says why."""
        start = head.encode("ascii")
        if isinstance(body, bytes):
            start += b"Content-Length: %d\r\n\r\n" % len(body)
            pieces = [start + body] if len(body) <= _MAX_JOINED_BYTES else [start, body]
            for piece in pieces:
                await self._send(piece)
        elif body.length is None:
            await self._send(start + b"Transfer-Encoding: chunked\r\n\r\n")
            while self._is_listened_to() and (piece := await body.read()):
                await self._send(b"%x\r\n%b\r\n" % (len(piece), piece))
            await self._send(b"0\r\n\r\n")
        else:
            await self._send(start + b"Content-Length: %d\r\n\r\n" % body.length)
            while self._is_listened_to() and (piece := await body.read()):
                await self._send(piece)

    def _is_listened_to(self) -> bool:
        self._keeps_alive = self._keeps_alive and self.is_quiet()
        return self._keeps_alive

    async def _send(self, data: bytes) -> None:
        try:
            if self._keeps_alive:
                await self._stream.send(data)
        except OSError as error:
            _pass_on_if_callers(error)
            self._keeps_alive = False

    async def read_head(self) -> Head:
        first, *lines = (await self._read_until(b"\r\n\r\n")).decode("latin-1").split("\r\n")
        status_line = _STATUS_LINE.match(first)
        if status_line is None:
            raise ConnectionLostError("what it sent is not HTTP")
        status = int(status_line[2])
        if status < 200:
            return await self.read_head()

        headers = {}
        for line in lines:
            name, _, value = line.partition(":")
            headers[name.lower()] = value.strip()
        declared = "0" if status == 204 else headers.get("content-length")
        self._is_chunked = headers.get("transfer-encoding", "").lower() == "chunked"
        length = None if declared is None or self._is_chunked else _size(declared, 10)
        self._bytes_due = 0 if self._is_chunked else length
        self._has_ended = length == 0
        says_close = status_line[1] == "0" or headers.get("connection", "").lower() == "close"
        if says_close or self._bytes_due is None:
            self._keeps_alive = False
        return Head(status, headers, length)

    async def read_piece(self) -> bytes:
        """The next piece of the body, which is empty at its end."""
        if self._bytes_due == 0 and not self._has_ended:
            await self._begin_chunk()
        if self._has_ended:
            return b""
        if self._bytes_due is None:
            piece, self._unread = self._unread, b""
            return piece or await self._receive(may_end=True)

        arrived = self._unread or await self._receive()
        piece, self._unread = arrived[: self._bytes_due], arrived[self._bytes_due :]
        self._bytes_due -= len(piece)
        self._has_ended = self._bytes_due == 0 and not self._is_chunked
        return piece

    async def read_body(self) -> bytearray:
        body = bytearray()
        while piece := await self.read_piece():
            body += piece
        return body

    async def _begin_chunk(self) -> None:
        # An empty line ends the chunk before.
        line = await self._read_until(b"\r\n") or await self._read_until(b"\r\n")
        self._bytes_due = _size(line.partition(b";")[0].decode("latin-1"), 16)
        if self._bytes_due == 0:
            while await self._read_until(b"\r\n"):
                pass
            self._has_ended = True

    async def _read_until(self, end: bytes) -> bytes:
        while end not in self._unread:
            if len(self._unread) > _MAX_HEAD_BYTES:
                raise ConnectionLostError("what it sent is not HTTP")
            self._unread += await self._receive()
        text, _, self._unread = self._unread.partition(end)
        return text

    async def _receive(self, *, may_end: bool = False) -> bytes:
        try:
            piece = await self._stream.receive()
        except OSError as error:
            _pass_on_if_callers(error)
            raise ConnectionLostError(error.strerror) from error
        if not piece and not may_end:
            raise ConnectionLostError("it hung up")
        return piece


def _pass_on_if_callers(error: OSError) -> None:
    # Such as the TimeoutError that a handler of SIGALRM raises. The kernel's have a number.
    if error.errno is None:
        raise error


def _size(digits: str, base: int) -> int:
    try:
        return abs(int(digits, base))
    except ValueError:
        raise ConnectionLostError("what it sent is not HTTP") from None
