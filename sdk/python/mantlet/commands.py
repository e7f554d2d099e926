"""Supervised commands: listed executables, with no shell, confined by the kernel."""

from __future__ import annotations

import asyncio
import json
import os
import threading
from collections.abc import Mapping, Sequence
from concurrent.futures import Future, wait
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal, TypedDict

from mantlet._options import to_wire
from mantlet._plain import to_json
from mantlet.errors import ConfigurationError, OutputDeniedError
from mantlet.guard.base import BaseGuard, Path, gate_of
from mantlet.guard.context import context_for, merged
from mantlet.guard.gate import refusal_of
from mantlet.guard.records import Decision

if TYPE_CHECKING:
    from typing_extensions import Unpack

    from mantlet._core import Stop


class CommandOptions(TypedDict, total=False):
    cwd: Path | None
    env: Mapping[str, str] | None
    stdin: str | bytes | None
    timeout_ms: int | None
    max_output_bytes: int | None
    context: Mapping[str, Any] | None
    # What the policy sees in place of the defaults.
    tool_name: str | None
    capabilities: Sequence[str] | None


@dataclass(frozen=True)
class CommandResult:
    status: Literal["completed", "timeout", "output_limit"]
    # None if a signal ended it.
    exit_code: int | None
    signal: str | None
    stdout: str
    stderr: str
    duration_ms: float
    # Which limit it hit.
    message: str | None
    decision: Decision | None


class BaseSupervisor:
    def __init__(self, policy: Mapping[str, Any], *, guard: BaseGuard | None = None) -> None:
        """`policy` has the keys of `supervisor` in mantlet.yaml."""
        from mantlet._loader import JAILER, core
        from mantlet.guard.local import LocalGate

        gate = None if guard is None else gate_of(guard)
        if gate is not None and not isinstance(gate, LocalGate):
            raise ConfigurationError("Commands run here, so their guard cannot be a server's.")
        self._core = core.Supervisor(to_json(policy), gate.core if gate else None, JAILER)

    def _launch(self, words: Sequence[Path], options: CommandOptions) -> tuple[Future[str], Stop]:
        """On a thread of its own, so that the caller is free to stop it."""
        from mantlet._loader import core

        if isinstance(words, str | bytes) or not words:
            raise TypeError('There is no shell, so give a list such as ["/usr/bin/git", "log"].')
        request = to_wire(options, CommandOptions)
        stdin = request.pop("stdin", b"")
        details = {key: request.pop(key) for key in ("toolName", "capabilities") if key in request}
        details["context"] = merged(context_for(), request.pop("context", None))
        request |= {"command": words[0], "args": words[1:]}
        request["cwd"] = os.path.abspath(request.get("cwd", "."))
        stop = core.Stop()
        data = stdin.encode() if isinstance(stdin, str) else stdin
        arguments = (to_json(request), to_json(details), data, stop)
        report: Future[str] = Future()
        report.set_running_or_notify_cancel()

        def work() -> None:
            try:
                report.set_result(self._core.run(*arguments))
            except Exception as error:
                report.set_exception(error)

        threading.Thread(target=work, name="mantlet-command").start()
        return report, stop


class Supervisor(BaseSupervisor):
    """Runs the executables that its policy lists. With a guard, each command passes the gate."""

    def run(self, words: Sequence[Path], **options: Unpack[CommandOptions]) -> CommandResult:
        """Raises CommandRefusedError, PolicyError or OutputDeniedError. Ctrl-C ends the command."""
        report, stop = self._launch(words, options)
        try:
            return _read_report(report.result())
        finally:
            stop.request()
            wait([report])


class AsyncSupervisor(BaseSupervisor):
    """Runs the executables that its policy lists. Cancelling the task ends the command."""

    async def run(self, words: Sequence[Path], **options: Unpack[CommandOptions]) -> CommandResult:
        """Raises CommandRefusedError, PolicyError or OutputDeniedError."""
        report, stop = self._launch(words, options)
        try:
            return _read_report(await asyncio.wrap_future(report))
        finally:
            stop.request()


def _read_report(text: str) -> CommandResult:
    report = json.loads(text)
    decision = Decision.of(report["decision"]) if "decision" in report else None
    if decision is not None and "status" not in report:
        raise refusal_of(decision)
    if "refusal" in report:
        raise OutputDeniedError(report["refusal"])
    return CommandResult(
        status=report["status"],
        exit_code=report["exitCode"],
        signal=report["signal"],
        stdout=report["stdout"],
        stderr=report["stderr"],
        duration_ms=report["durationMs"],
        message=report.get("message"),
        decision=decision,
    )
