"""Connections that are kept between requests."""

from __future__ import annotations

import asyncio
import contextlib
import os
import time
import weakref
from collections import deque

from mantlet._http.connection import Connection
from mantlet._http.io import Io

_MAX_IDLE = 32
# Sooner than servers and proxies close one, since a request that crosses their close is lost.
_MAX_IDLE_SECONDS = 30

_Idle = deque[tuple[Connection, float]]


class Pool:
    """A connection stays with its process and event loop.

    It has no lock, which a fork could copy as held: each step on a dict or deque is atomic.
    """

    def __init__(self) -> None:
        self._idle: dict[tuple[int, asyncio.AbstractEventLoop | None], _Idle] = {}
        weakref.finalize(self, _close_all, self._idle)

    def take(self, io: Io) -> Connection | None:
        idle = self._own(io)
        with contextlib.suppress(IndexError):
            while True:
                connection, since = idle.pop()
                if time.monotonic() - since < _MAX_IDLE_SECONDS and connection.is_quiet():
                    return connection
                connection.close()
        return None

    def give_back(self, io: Io, connection: Connection) -> None:
        idle = self._own(io)
        if connection.can_be_kept and len(idle) < _MAX_IDLE:
            idle.append((connection, time.monotonic()))
        else:
            connection.close()

    def close(self) -> None:
        _close_all(self._idle)

    def _own(self, io: Io) -> _Idle:
        owner = (os.getpid(), io.loop())
        if (idle := self._idle.get(owner)) is not None:
            return idle
        for process, loop in list(self._idle):
            if process != os.getpid() or (loop is not None and loop.is_closed()):
                _close(self._idle.pop((process, loop), deque()))
        return self._idle.setdefault(owner, deque())


def _close_all(idle: dict[tuple[int, asyncio.AbstractEventLoop | None], _Idle]) -> None:
    for connections in list(idle.values()):
        _close(connections)


def _close(idle: _Idle) -> None:
    with contextlib.suppress(IndexError):
        while True:
            idle.pop()[0].close()
