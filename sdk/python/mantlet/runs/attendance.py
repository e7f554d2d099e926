"""The runs that a runner has in progress in this process."""

from __future__ import annotations

import asyncio
import contextlib
from collections.abc import Callable, Iterator

from mantlet.errors import RunError

Leave = Callable[[], None]


class Attendance:
    def __init__(self) -> None:
        self._runs: dict[asyncio.Future[None], Leave] = {}
        self._has_left = False

    @contextlib.contextmanager
    def during(self, loop: asyncio.AbstractEventLoop | None, leave: Leave) -> Iterator[None]:
        if self._has_left:
            raise RunError("This runner has left its runs, and takes no more.", "RUN_ABORTED")
        if loop is None:
            yield
            return
        end: asyncio.Future[None] = loop.create_future()
        self._runs[end] = leave
        try:
            yield
        finally:
            del self._runs[end]
            if not loop.is_closed():
                end.set_result(None)

    async def leave(self) -> None:
        self._has_left = True
        loop = asyncio.get_running_loop()
        runs = {end: leave for end, leave in self._runs.copy().items() if end.get_loop() is loop}
        for leave in runs.values():
            leave()
        if runs:
            await asyncio.wait(runs)
