"""A process's executions of one sandbox wait for each other.

The server would refuse one while another is in a host function, since it cannot tell whether that
function is the one who asks.
"""

from __future__ import annotations

import asyncio
import contextlib
import os
import threading
from collections.abc import AsyncIterator, Hashable
from contextvars import ContextVar
from weakref import WeakValueDictionary

from mantlet._http import Io
from mantlet._locks import ProcessLock


class _Line:
    def __init__(self, io: Io) -> None:
        self.lock = threading.Lock() if io.loop() is None else asyncio.Lock()
        self.turn: object = None


_lines: WeakValueDictionary[Hashable, _Line] = WeakValueDictionary()
_lines_lock = ProcessLock()
_own_turns: ContextVar[tuple[object, ...]] = ContextVar("mantlet.turns", default=())


@contextlib.asynccontextmanager
async def turn_at(io: Io, sandbox_path: str) -> AsyncIterator[None]:
    with _lines_lock.here():
        line = _lines.setdefault((os.getpid(), io.loop(), sandbox_path), _Line(io))
    if line.turn in _own_turns.get():
        # A host function would wait for itself, so let the server refuse it.
        yield
        return

    await io.settle(line.lock.acquire())
    line.turn = object()
    before = _own_turns.set((*_own_turns.get(), line.turn))
    try:
        yield
    finally:
        line.turn = None
        line.lock.release()
        # A coroutine that is collected unfinished is closed in another context.
        with contextlib.suppress(ValueError):
            _own_turns.reset(before)
