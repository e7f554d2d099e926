"""Runs, for asyncio. Cancelling the task kills the program."""

from __future__ import annotations

from typing import TYPE_CHECKING

from mantlet._http import ASYNCIO
from mantlet.runs.base import BaseRunner
from mantlet.runs.options import OneOffOptions, ResumeOptions, RunOptions
from mantlet.runs.results import RunResult

if TYPE_CHECKING:
    from typing_extensions import Unpack


class Runner(BaseRunner):
    """Options that runs share. Host functions overlap: async ones as tasks, others in threads."""

    _io = ASYNCIO

    async def run(self, source: str, **options: Unpack[RunOptions]) -> RunResult:
        """Runs the body of an async function, in JavaScript or TypeScript. Raises RunError."""
        return await self._run(source, options)

    async def resume(self, run_id: str, **options: Unpack[ResumeOptions]) -> RunResult:
        """Goes on with a run that a guard or a server keeps, in any process."""
        return await self._resume(run_id, options)


async def run(source: str, **options: Unpack[OneOffOptions]) -> RunResult:
    """Runs a program in a jail. Takes the options of `Runner` and of its `run`."""
    return await Runner._run_once(source, options)
