"""Runs, for asyncio. Cancelling the task kills the program."""

from __future__ import annotations

from typing import TYPE_CHECKING

from mantlet._http import ASYNCIO
from mantlet.aio.guard import Approvals, Runs
from mantlet.runs.base import BaseRunner
from mantlet.runs.options import OneOffOptions, RecoveryOptions, ResumeOptions, RunOptions
from mantlet.runs.recovery import Recovery
from mantlet.runs.results import RunResult

if TYPE_CHECKING:
    from typing_extensions import Unpack


class Runner(BaseRunner):
    """Options that runs share. Host functions overlap: async ones as tasks, others in threads."""

    _io = ASYNCIO

    @property
    def approvals(self) -> Approvals:
        return Approvals(self._keeper(), self._io)

    @property
    def runs(self) -> Runs:
        return Runs(self._keeper(), self._io)

    async def run(self, source: str, **options: Unpack[RunOptions]) -> RunResult:
        """Runs the body of an async function, in JavaScript or TypeScript. Raises RunError."""
        return await self._run(source, options)

    async def resume(self, run_id: str, **options: Unpack[ResumeOptions]) -> RunResult:
        """Goes on with a run that a store or a server keeps, after a decision or a crash."""
        return await self._resume(run_id, options)

    async def recover(self, **options: Unpack[RecoveryOptions]) -> list[Recovery]:
        """Resumes each run that is abandoned, or whose inbox items have been decided."""
        return await self._recover(options)

    async def leave(self) -> None:
        """Leaves the runs in progress for another process to recover, and takes no more.

        Await it before an exit, which would cancel their tasks and so the runs, for good."""
        await self._leave()


async def run(source: str, **options: Unpack[OneOffOptions]) -> RunResult:
    """Runs a program in a jail. Takes the options of `Runner` and of its `run`."""
    return await Runner._run_once(source, options)
