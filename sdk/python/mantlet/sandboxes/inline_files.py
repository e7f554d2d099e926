"""Files within an execution's JSON.

Base64 holds the GIL, so it is done in pieces. At once, 100 MB would stall every other task.
"""

from __future__ import annotations

import base64
import json
import math
import os
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from mantlet._http import Io
from mantlet.errors import InvalidRequestError

# The server's limit, which is checked here so that a large file is not read in vain.
_MAX_BYTES = 100 << 20
# Base64 can be cut after each 3 bytes, and after each 4 characters.
_PIECE = 3 * 4 * 65_536


def decode(text: str) -> bytes:
    starts = range(0, len(text), _PIECE)
    return b"".join(base64.b64decode(text[start : start + _PIECE]) for start in starts)


class BodyWithFiles:
    """An `Upload` of the JSON of `members` and `files`. Making one reads the files."""

    def __init__(self, io: Io, members: dict[str, Any], files: Mapping[str, Any]) -> None:
        self._io = io
        # Text is JSON as it is sent, and bytes are yet to become base64.
        self._parts: list[str | bytes] = [json.dumps(members).removesuffix("}"), ',"files":[']
        for index, (path, content) in enumerate(_contents_of(files).items()):
            comma = "," if index else ""
            self._parts += [f'{comma}{{"path":{json.dumps(path)},"base64":"', content, '"}']
        self._parts.append("]}")
        self.length = sum(map(_size_as_sent, self._parts))
        self.rewind()

    async def read(self) -> bytes:
        # So that a fast server, which never makes the sender wait, leaves other tasks a turn.
        return await self._io.offload(next, self._unsent, b"")

    def rewind(self) -> bool:
        self._unsent = _pieces_of(self._parts)
        return True


def _size_as_sent(part: str | bytes) -> int:
    return len(part) if isinstance(part, str) else 4 * math.ceil(len(part) / 3)


def _pieces_of(parts: list[str | bytes]) -> Iterator[bytes]:
    gathered = bytearray()
    for part in parts:
        for start in range(0, len(part), _PIECE):
            cut = part[start : start + _PIECE]
            gathered += cut.encode() if isinstance(cut, str) else base64.b64encode(cut)
            if len(gathered) >= _PIECE:
                yield bytes(gathered)
                gathered.clear()
    yield bytes(gathered)


def _contents_of(files: Mapping[str, Any]) -> dict[str, bytes]:
    if not isinstance(files, Mapping):
        raise TypeError(f"files is a dict of contents by path, not {type(files).__name__}.")
    contents = {}
    room = _MAX_BYTES
    for path, given in files.items():
        contents[path] = _content_of(path, given, room + 1)
        room -= len(contents[path])
        if room < 0:
            message = f"With {path!r}, the files have over 100 MiB. Use upload() for large ones."
            raise InvalidRequestError(message, "sandbox.too_large", 413)
    return contents


def _content_of(path: str, given: Any, at_most: int) -> bytes:
    if isinstance(given, str):
        return given.encode()
    if isinstance(given, bytes | bytearray | memoryview):
        return bytes(given)
    if isinstance(given, os.PathLike):
        with Path(given).open("rb") as file:
            return file.read(at_most)
    raise TypeError(f"Give {path!r} as bytes, text or a pathlib.Path, not {type(given).__name__}.")
