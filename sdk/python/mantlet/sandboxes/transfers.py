"""Files in and out of a working folder, a piece at a time."""

from __future__ import annotations

import contextlib
import os
from io import BytesIO, TextIOBase
from pathlib import Path, PurePosixPath
from typing import BinaryIO

from mantlet._http import Client, Io, Request, route
from mantlet.errors import MantletError
from mantlet.sandboxes.local_files import place_in, replacing
from mantlet.sandboxes.progress import Listener, listening

Source = bytes | bytearray | memoryview | os.PathLike[str] | BinaryIO
Destination = str | os.PathLike[str] | BinaryIO

_PIECE_BYTES = 1 << 20


class Files:
    def __init__(self, client: Client, io: Io, sandbox_id: str) -> None:
        self._client = client
        self._io = io
        self._sandbox_id = sandbox_id

    async def upload(self, path: str, source: Source, progress: Listener | bool) -> None:
        target = self._route(path)
        with _reading(source) as file, listening(progress, f"Uploading {path!r}") as listener:
            upload = _FileUpload(self._io, file, listener)
            await self._client.send(self._io, Request("PUT", target, upload=upload))

    async def download(
        self, path: str, to: Destination | None, progress: Listener | bool
    ) -> bytes | None:
        target = self._route(path)
        memory = BytesIO()
        with (
            _writing(memory if to is None else to, path) as file,
            listening(progress, f"Downloading {path!r}") as listener,
        ):
            sink = _FileSink(self._io, file, listener)
            await self._client.send(self._io, Request("GET", target, on_bytes=sink.take))
            await sink.flush()
        return memory.getvalue() if to is None else None

    async def delete(self, path: str) -> None:
        await self._client.send(self._io, Request("DELETE", self._route(path)))

    def _route(self, path: str) -> str:
        if not isinstance(path, str):
            raise TypeError(f"A path in the sandbox is a str, not {type(path).__name__}.")
        # A proxy could resolve it to another route, before the server has a chance to refuse it.
        if path in ("", ".") or ".." in path.split("/"):
            raise ValueError(f"The path {path!r} names no file inside the working folder.")
        return route("sandboxes", self._sandbox_id, "files", path)


def _reading(source: Source) -> contextlib.AbstractContextManager[BinaryIO]:
    if isinstance(source, bytes | bytearray | memoryview):
        return BytesIO(source)
    if isinstance(source, os.PathLike):
        return open(source, "rb")
    # A str could be meant as the text, or as the name of a file.
    if isinstance(source, TextIOBase) or not hasattr(source, "read"):
        kind = type(source).__name__
        raise TypeError(f"Upload bytes, a pathlib.Path or a file opened with 'rb', not {kind}.")
    return contextlib.nullcontext(source)


def _writing(to: Destination, path: str) -> contextlib.AbstractContextManager[BinaryIO]:
    if not isinstance(to, str | os.PathLike):
        return contextlib.nullcontext(to)
    place = Path(to)
    if place.is_dir() or os.fspath(to).endswith(("/", os.sep)):
        place = place_in(place, PurePosixPath(path).name)
    elif place.exists() and not place.is_file():
        # A pipe or a device must not be replaced.
        return open(place, "wb")
    place.parent.mkdir(parents=True, exist_ok=True)
    return replacing(place)


class _FileUpload:
    """From the file's position to its end."""

    def __init__(self, io: Io, file: BinaryIO, listener: Listener) -> None:
        self._io = io
        self._file = file
        self._listener = listener
        self._done = 0
        self._start: int | None = None
        self.length: int | None = None
        if hasattr(file, "seekable") and file.seekable():
            self._start = file.tell()
            file.seek(0, os.SEEK_END)
            self.length = max(file.tell() - self._start, 0)
            file.seek(self._start)

    async def read(self) -> bytes:
        wanted = _PIECE_BYTES if self.length is None else self.length - self._done
        if wanted == 0:
            return b""
        piece = await self._io.offload(self._file.read, min(wanted, _PIECE_BYTES))
        if piece:
            self._done += len(piece)
            await self._io.settle(self._listener(self._done, self.length))
        elif self.length is not None:
            raise MantletError("The file was cut short during its upload.", "file.changed")
        return piece

    def rewind(self) -> bool:
        if self._start is not None:
            self._file.seek(self._start)
            self._done = 0
        return self._done == 0


class _FileSink:
    """Gathers small pieces, since with asyncio each write goes to another thread."""

    def __init__(self, io: Io, file: BinaryIO, listener: Listener) -> None:
        self._io = io
        self._file = file
        self._listener = listener
        self._pieces: list[bytes] = []
        self._done = 0
        self._written = 0
        self._total: int | None = None

    async def take(self, piece: bytes, total: int | None) -> None:
        self._pieces.append(piece)
        self._done += len(piece)
        self._total = total
        if self._done - self._written >= _PIECE_BYTES:
            await self.flush()

    async def flush(self) -> None:
        if not self._pieces:
            return
        await self._io.offload(self._file.write, b"".join(self._pieces))
        self._pieces.clear()
        self._written = self._done
        await self._io.settle(self._listener(self._done, self._total))
