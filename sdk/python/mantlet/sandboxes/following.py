"""Following an execution through its calls and approvals, to its end."""

from __future__ import annotations

import contextlib
import functools
from typing import Any

from mantlet._functions import flatten
from mantlet._http import Client, Io, Request, route
from mantlet._options import check_names
from mantlet.errors import ForbiddenError, InvalidRequestError, MantletError, NotFoundError
from mantlet.sandboxes import calls
from mantlet.sandboxes.execution import Execution, Interruption
from mantlet.sandboxes.inline_files import BodyWithFiles
from mantlet.sandboxes.options import ExecuteOptions, ResumeOptions
from mantlet.sandboxes.turns import turn_at

_SECONDS_BETWEEN_LOOKS = 0.25
_REFUSALS_OF_AN_ANSWER = ("request.too_large", "request.invalid", "run.not_pending")


class Executions:
    """Those of one sandbox."""

    def __init__(self, client: Client, io: Io, sandbox_id: str) -> None:
        self.client = client
        self.io = io
        self.path = route("sandboxes", sandbox_id)
        # For `resume`, by the number of an execution that was left waiting.
        self._left_waiting: dict[int, ResumeOptions] = {}
        # The last approval that `on_approval` was told of.
        self.announced: str | None = None

    async def execute(self, code: str, options: ExecuteOptions) -> Execution:
        check_names(options, ExecuteOptions)
        follower = _Follower(self, options)
        body: dict[str, Any] = {"code": code}
        if follower.functions:
            body["hostFunctions"] = list(follower.functions)
        if (stdin := options.get("stdin")) is not None:
            body["stdin"] = stdin
        if (timeout_ms := options.get("timeout_ms")) is not None:
            body["timeoutMs"] = timeout_ms
        request = Request("POST", self.path + "/executions")
        if (files := options.pop("files", None)) is None:
            request.body = body
        else:
            request.upload = await self.io.offload(BodyWithFiles, self.io, body, files)

        async with turn_at(self.io, self.path):
            execution = await follower.follow(request)
        if execution.interruptions:
            self._left_waiting = {execution.number: options}
        return execution

    async def resume(self, execution: Execution | int, options: ResumeOptions) -> Execution:
        check_names(options, ResumeOptions)
        number = execution.number if isinstance(execution, Execution) else int(execution)
        earlier = self._left_waiting.get(number, {})
        follower = _Follower(self, {**earlier, "wait_for_approval": True, **options})
        return await follower.follow(self.resuming(number))

    def resuming(self, number: int, *resolutions: dict[str, Any]) -> Request:
        """With no resolution, it only asks what has become of the execution."""
        path = f"{self.path}/executions/{number}/resume"
        return Request("POST", path, body={"resolutions": resolutions})


class _Follower:
    def __init__(self, executions: Executions, options: ResumeOptions) -> None:
        self._executions = executions
        self._io = executions.io
        self._options = options
        self._listeners = {"stdout": options.get("on_stdout"), "stderr": options.get("on_stderr")}
        self.functions = flatten(self._io, options.get("host_functions"))
        # The server tells this only once it waits.
        self._number: int | None = None
        self._has_written = False
        self._is_in_request = False

    async def follow(self, request: Request) -> Execution:
        try:
            execution = await self._send(request)
            while execution.interruptions and (later := await self._go_on(execution)):
                execution = later
        except (GeneratorExit, NotFoundError, ForbiddenError):
            # Nothing can be awaited any more, or there is no execution of ours.
            raise
        except BaseException:
            # Hanging up has ended it if it was running or in line, but not if it was waiting.
            if self._has_written or self._number is not None:
                await self._io.shield(self._end())
            raise
        return execution

    async def _go_on(self, execution: Execution) -> Execution | None:
        """None leaves it waiting, for `resume`."""
        self._number = execution.number
        waiting = execution.interruptions[0]
        resume = functools.partial(self._executions.resuming, execution.number)
        if waiting.kind == "approval":
            return await self._send(resume()) if await self._pause_for(waiting) else None

        function = self.functions.get(waiting.host_function_name)
        if function is None:
            return None
        resolution = await calls.answer(self._io, function, waiting)
        try:
            return await self._send(resume(resolution))
        except InvalidRequestError as refusal:
            if refusal.code not in _REFUSALS_OF_AN_ANSWER:
                raise
            # Somebody may have interrupted it meanwhile.
            if waiting not in (later := await self._send(resume())).interruptions:
                return later
            return await self._send(resume(calls.unsendable(waiting, refusal)))

    async def _pause_for(self, approval: Interruption) -> bool:
        on_approval = self._options.get("on_approval")
        waits = self._options.get("wait_for_approval", on_approval is not None)
        if on_approval is not None and approval.approval_id != self._executions.announced:
            self._executions.announced = approval.approval_id
            await self._io.settle(on_approval(approval))
        elif waits:
            await self._io.sleep(_SECONDS_BETWEEN_LOOKS)
        return waits

    async def _send(self, request: Request) -> Execution:
        # With no Idempotency-Key, so that hanging up interrupts it. So it is never sent twice.
        if any(self._listeners.values()):
            request.on_event = self._hear
        self._is_in_request = True
        view = await self._executions.client.send(self._io, request)
        self._is_in_request = False
        return await self._io.offload(Execution.of, view) if view["files"] else Execution.of(view)

    def _hear(self, stream: str, data: Any) -> object:
        self._has_written = True
        listener = self._listeners.get(stream)
        return None if listener is None else listener(data["text"])

    async def _end(self) -> None:
        """An interrupt hits whatever is executing, which may by now be another caller's."""
        send = functools.partial(self._executions.client.send, self._io)
        with contextlib.suppress(MantletError):
            latest = (await send(Request("GET", self._executions.path)))["executions"]
            if self._number not in (None, latest):
                return
            if self._is_in_request:
                view = await send(self._executions.resuming(latest))
                if view["status"] != "interrupted":
                    return
            await send(Request("POST", self._executions.path + "/interrupt"))
