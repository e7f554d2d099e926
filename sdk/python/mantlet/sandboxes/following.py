"""Following an execution through its calls and approvals, to its end."""

from __future__ import annotations

import asyncio
import base64
import contextlib
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from mantlet._functions import flatten, is_async
from mantlet._http import BLOCKING, Client, Io, Request, route
from mantlet._options import check_names
from mantlet.errors import ForbiddenError, InvalidRequestError, MantletError, NotFoundError
from mantlet.sandboxes import calls
from mantlet.sandboxes.execution import Execution, Interruption
from mantlet.sandboxes.options import ExecuteOptions, ResumeOptions

_SECONDS_BETWEEN_LOOKS = 0.25
# The server's limit, which is checked here so that a large file is not read in vain.
_MAX_FILE_BYTES = 100 << 20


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
        if (files := options.pop("files", None)) is not None:
            body["files"] = await self.io.offload(_encode_files, files)

        execution = await follower.follow("/executions", body)
        if execution.interruptions:
            self._left_waiting = {execution.number: options}
        return execution

    async def resume(self, execution: Execution | int, options: ResumeOptions) -> Execution:
        check_names(options, ResumeOptions)
        number = execution.number if isinstance(execution, Execution) else int(execution)
        earlier = self._left_waiting.get(number, {})
        follower = _Follower(self, {**earlier, "wait_for_approval": True, **options})
        return await follower.follow(f"/executions/{number}/resume", {"resolutions": []})


class _Follower:
    def __init__(self, executions: Executions, options: ResumeOptions) -> None:
        self._executions = executions
        self._io = executions.io
        self._options = options
        self._listeners = {"stdout": options.get("on_stdout"), "stderr": options.get("on_stderr")}
        self.functions = flatten(options.get("host_functions"))
        # Until then it may be in line behind another, which an interrupt would hit in its place.
        self._has_begun = False
        for name, function in self.functions.items():
            if self._io is BLOCKING and is_async(function):
                raise TypeError(f"The host function {name} is async, so it needs mantlet.aio.")

    async def follow(self, action: str, body: dict[str, Any]) -> Execution:
        try:
            execution = await self._post(action, body)
            while execution.interruptions and (later := await self._go_on(execution)):
                execution = later
        except (GeneratorExit, NotFoundError, ForbiddenError):
            # Nothing can be awaited any more, or there is no execution of ours.
            raise
        except BaseException:
            # Hanging up has interrupted it if it was running, but not if it was waiting.
            if self._has_begun:
                await (
                    self._interrupt() if self._io is BLOCKING else asyncio.shield(self._interrupt())
                )
            raise
        return execution

    async def _go_on(self, execution: Execution) -> Execution | None:
        """None leaves it waiting, for `resume`."""
        self._has_begun = True
        waiting = execution.interruptions[0]
        action = f"/executions/{execution.number}/resume"
        if waiting.kind == "approval":
            if not await self._pause_for(waiting):
                return None
            return await self._post(action, {"resolutions": []})

        function = self.functions.get(waiting.host_function_name)
        if function is None:
            return None
        resolution = await calls.answer(self._io, function, waiting)
        try:
            return await self._post(action, {"resolutions": [resolution]})
        except InvalidRequestError as refusal:
            if refusal.code not in ("request.too_large", "request.invalid"):
                raise
            return await self._post(action, {"resolutions": [calls.unsendable(waiting, refusal)]})

    async def _pause_for(self, approval: Interruption) -> bool:
        on_approval = self._options.get("on_approval")
        waits = self._options.get("wait_for_approval", on_approval is not None)
        if on_approval is not None and approval.approval_id != self._executions.announced:
            self._executions.announced = approval.approval_id
            await self._io.settle(on_approval(approval))
        elif waits:
            await self._io.sleep(_SECONDS_BETWEEN_LOOKS)
        return waits

    async def _post(self, action: str, body: dict[str, Any]) -> Execution:
        # With no Idempotency-Key, so that hanging up interrupts it. So it is never sent twice.
        request = Request("POST", self._executions.path + action, body=body)
        if any(self._listeners.values()):
            request.on_event = self._hear
        return Execution.of(await self._executions.client.send(self._io, request))

    def _hear(self, stream: str, data: Any) -> object:
        self._has_begun = True
        listener = self._listeners.get(stream)
        return None if listener is None else listener(data["text"])

    async def _interrupt(self) -> None:
        request = Request("POST", self._executions.path + "/interrupt")
        with contextlib.suppress(MantletError):
            await self._executions.client.send(self._io, request)


def _encode_files(files: Mapping[str, Any]) -> list[dict[str, str]]:
    if not isinstance(files, Mapping):
        raise TypeError(f"files is a dict of contents by path, not {type(files).__name__}.")
    encoded = []
    room = _MAX_FILE_BYTES
    for path, given in files.items():
        content = _content_of(path, given, room + 1)
        room -= content.nbytes
        if room < 0:
            message = f"With {path!r}, the files have over 100 MiB. Use upload() for large ones."
            raise InvalidRequestError(message, "sandbox.too_large", 413)
        encoded.append({"path": path, "base64": base64.b64encode(content).decode()})
    return encoded


def _content_of(path: str, given: Any, at_most: int) -> memoryview:
    if isinstance(given, str):
        return memoryview(given.encode())
    if isinstance(given, bytes | bytearray | memoryview):
        return memoryview(given)
    if isinstance(given, os.PathLike):
        with Path(given).open("rb") as file:
            return memoryview(file.read(at_most))
    raise TypeError(f"Give {path!r} as bytes, text or a pathlib.Path, not {type(given).__name__}.")
