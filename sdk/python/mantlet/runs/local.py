"""A run in this process's engine."""

from __future__ import annotations

import asyncio
import contextlib
import json
import queue
from typing import Any

from mantlet._http import Io
from mantlet._plain import to_json
from mantlet._values import encode
from mantlet.errors import ConfigurationError, RunError
from mantlet.guard.local import LocalGate
from mantlet.guard.screening import screened
from mantlet.runs.calls import HostFunctionContext, Resume, perform, rejection_of
from mantlet.runs.driver import shared_driver
from mantlet.runs.options import Job
from mantlet.runs.results import ConsoleLine, RunResult, read_error, read_result, read_value

_NO_SECRET = (
    "A run can be interrupted only with a guard, a continuation_secret or RUN_CONTINUATION_SECRET."
)
_LEFT = "This runner has left the run to the next process."


class _Mailbox:
    """Carries a run's effects from the driver's thread to its caller."""

    def __init__(self, loop: asyncio.AbstractEventLoop | None) -> None:
        self._loop = loop
        self._effects: queue.SimpleQueue[tuple[str, Any]] = queue.SimpleQueue()
        self._arrival = asyncio.Event()
        self.has_ended = False

    def put(self, kind: str, content: Any) -> None:
        self.has_ended = self.has_ended or kind == "end"
        self._effects.put((kind, content))
        if self._loop is not None:
            # The loop may have been closed with the run unfinished.
            with contextlib.suppress(RuntimeError):
                self._loop.call_soon_threadsafe(self._arrival.set)

    async def take(self) -> tuple[str, Any]:
        while self._loop is not None and self._effects.empty():
            await self._arrival.wait()
            self._arrival.clear()
        return self._effects.get()


class LocalRun:
    def __init__(self, io: Io, job: Job, gate: LocalGate | None, *, is_durable: bool) -> None:
        self._io = io
        self._job = job
        self._gate = gate
        self._is_durable = is_durable
        self._driver = shared_driver()
        self._mailbox = _Mailbox(io.loop())
        self._console: list[ConsoleLine] = []
        self._calls: set[asyncio.Task[None]] = set()
        self._raised: dict[int, Exception] = {}
        self._run_id: str | None = job.request.get("runId")
        self._is_leaving = False

    def leave(self) -> None:
        """The run's own task acts on this, so a cancellation that came earlier still counts."""
        self._mailbox.put("leave", None)

    async def finish(self, secret: bytes | None) -> RunResult:
        resolutions = {name: encode(value) for name, value in self._job.resolutions.items()}
        options = to_json({**self._job.request, "resolutions": resolutions})
        guard = self._gate.core if self._gate else None
        run = self._driver.start(options, secret, guard, self._mailbox.put)
        try:
            view = await self._follow(run)
        except (Exception, KeyboardInterrupt, SystemExit, asyncio.CancelledError) as why:
            # An exit is how a deploy ends a process, and a durable run must outlive that. A task's
            # cancellation does not say whether an exit caused it, so asyncio needs `leave`.
            if self._is_durable:
                await self._stop(run, hands_over=isinstance(why, SystemExit))
            raise
        finally:
            self._driver.end(run)
            for call in self._calls:
                call.cancel()
        if view["status"] == "failed":
            raise await self._error_of(view)
        return read_result(view, self._console)

    async def _stop(self, run: int, *, hands_over: bool) -> None:
        """Waits for the store, or an exit could leave a cancelled run for `recover` to revive."""
        if self._driver.stop(run, hands_over=hands_over):
            while (await self._mailbox.take())[0] != "end":
                pass

    async def _follow(self, run: int) -> dict[str, Any]:
        while True:
            kind, content = await self._mailbox.take()
            if kind == "raise":
                raise content
            if kind == "leave":
                self._is_leaving = True
                self._driver.stop(run, hands_over=True)
                continue
            fields = json.loads(content)
            if kind == "end":
                return dict(fields)
            if kind == "start":
                await self._announce(fields)
            elif kind == "console":
                await self._print(ConsoleLine(*fields))
            elif not (self._mailbox.has_ended or self._is_leaving):
                await self._dispatch(run, fields)

    async def _announce(self, run_id: str) -> None:
        self._run_id = run_id
        if self._job.on_start is not None:
            await self._io.settle(self._job.on_start(run_id))

    async def _print(self, line: ConsoleLine) -> None:
        self._console.append(line)
        if self._job.on_console is not None:
            await self._io.settle(self._job.on_console(line))

    async def _dispatch(self, run: int, call: dict[str, Any]) -> None:
        if self._io.loop() is None:
            await self._answer(run, call)
            return
        task = asyncio.create_task(self._answer(run, call))
        self._calls.add(task)
        task.add_done_callback(self._on_call_done)

    def _on_call_done(self, task: asyncio.Task[None]) -> None:
        self._calls.discard(task)
        if task.cancelled():
            self._mailbox.put("raise", RunError("A host function was cancelled.", "RUN_ABORTED"))
        elif (error := task.exception()) is not None:
            self._mailbox.put("raise", error)

    async def _answer(self, run: int, call: dict[str, Any]) -> None:
        function = self._job.functions[call["hostFunctionName"]]
        answer = await perform(self._io, function, call["arguments"], _context_of(call))
        text = answer.text.encode(errors="replace").decode()
        if answer.raised is not None:
            self._raised[call["index"]] = answer.raised
        if isinstance(answer.raised, RunError):
            text = json.dumps(rejection_of(answer.raised))
        self._driver.answer(run, call["index"], answer.kind, text)

    async def _error_of(self, view: dict[str, Any]) -> Exception:
        if view["error"]["code"] == "RUN_NO_CODEC":
            return ConfigurationError(_NO_SECRET)
        if self._is_leaving and view["error"]["code"] == "RUN_LEASE_LOST":
            view["error"] |= {"message": _LEFT, "details": {"runId": view["id"]}}
        error = read_error(view["error"], self._console)
        # A token names its run only to the core.
        error.run_id = (view["id"] or None) if "continuation" in self._job.request else self._run_id
        cause = self._raised.get(view["failedCall"])
        if cause is not None and self._gate is not None:
            cause = await screened(self._io, self._gate, cause)
        error.__cause__ = cause
        return error


def _context_of(call: dict[str, Any]) -> HostFunctionContext:
    resume = None
    if "resume" in call:
        payload, resolution = (read_value("The resolution", text) for text in call["resume"])
        resume = Resume(f"interrupt-{call['index']}", payload, resolution)
    return HostFunctionContext(
        host_function_name=call["hostFunctionName"],
        run_id=call["runId"],
        idempotency_key=call["idempotencyKey"],
        resume=resume,
        principal=call.get("principal"),
        tenant=call.get("tenant"),
    )
