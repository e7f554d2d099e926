"""The blocking API."""

from __future__ import annotations

from typing import TYPE_CHECKING

from mantlet._http import BLOCKING, finish
from mantlet.guard.guard import Approvals, Runs
from mantlet.runs.base import BaseRunner
from mantlet.runs.options import OneOffOptions, RecoveryOptions, ResumeOptions, RunOptions
from mantlet.runs.recovery import Recovery
from mantlet.runs.results import RunResult

if TYPE_CHECKING:
    from typing_extensions import Unpack


class Runner(BaseRunner):
    """Options that runs share. Host functions are called one at a time, in the caller's thread."""

    _io = BLOCKING

    @property
    def approvals(self) -> Approvals:
        return Approvals(self._keeper(), self._io)

    @property
    def runs(self) -> Runs:
        return Runs(self._keeper(), self._io)

    def run(self, source: str, **options: Unpack[RunOptions]) -> RunResult:
        """Runs the body of an async function, in JavaScript or TypeScript. Raises RunError."""
        return finish(self._run(source, options))

    def resume(self, run_id: str, **options: Unpack[ResumeOptions]) -> RunResult:
        """Goes on with a run that a store or a server keeps, after a decision or a crash."""
        return finish(self._resume(run_id, options))

    def recover(self, **options: Unpack[RecoveryOptions]) -> list[Recovery]:
        """Resumes each run that is abandoned, or whose inbox items have been decided."""
        return finish(self._recover(options))


def run(source: str, **options: Unpack[OneOffOptions]) -> RunResult:
    """Runs a program in a jail. Takes the options of `Runner` and of its `run`."""
    return finish(Runner._run_once(source, options))
