"""Carries on the stored runs that no process is attending to."""

from __future__ import annotations

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Literal

from mantlet._http import Io
from mantlet.errors import MantletError
from mantlet.guard.gate import Gate
from mantlet.guard.records import StoredRun
from mantlet.runs.results import RunResult

Resume = Callable[[StoredRun], Awaitable[RunResult]]

_CONCURRENCY = 8


@dataclass(frozen=True)
class Recovery:
    """What became of a run. If `skipped`, it has not ended, and `error` says why it is left."""

    run_id: str
    status: Literal["completed", "interrupted", "failed", "skipped"]
    result: RunResult | None = None
    error: Exception | None = None


async def recover(io: Io, gate: Gate, runs: list[StoredRun], resume: Resume) -> list[Recovery]:
    async def has_ended(run: StoredRun) -> bool:
        try:
            view = await gate.operate(io, "runs.get", {"id": run.id})
        except MantletError:
            # The report has the attempt's own error, and the other runs must go on.
            return False
        return view["status"] in ("failed", "cancelled")

    async def carry_on(run: StoredRun) -> Recovery:
        try:
            result = await resume(run)
        except Exception as error:
            return Recovery(run.id, "failed" if await has_ended(run) else "skipped", error=error)
        return Recovery(run.id, result.status, result)

    if io.loop() is None:
        return [await carry_on(run) for run in runs]

    turns = asyncio.Semaphore(_CONCURRENCY)

    async def in_turn(run: StoredRun) -> Recovery:
        async with turns:
            return await carry_on(run)

    return await asyncio.gather(*map(in_turn, runs))
