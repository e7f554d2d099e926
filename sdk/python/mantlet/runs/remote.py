"""A run on a server, which waits at each call of a host function until this client answers."""

from __future__ import annotations

import asyncio
import contextlib
import dataclasses
import json
import time
from typing import Any

from mantlet._http import Client, Io, Request, route
from mantlet._plain import to_data
from mantlet._values import decode
from mantlet.errors import ConflictError, MantletError, RunError, ServerConnectionError, ServerError
from mantlet.runs.calls import Answer, HostFunctionContext, Resume, perform, rejection_of
from mantlet.runs.options import Job
from mantlet.runs.results import ConsoleLine, RunResult, read_error, read_result

View = dict[str, Any]

_ENCODED = {"encoding": "run-js-v1"}
# A request's body may have 16 MiB.
_MAX_BATCH_BYTES = 16_000_000
_POLL_SECONDS = 0.05
# A server that is stopping answers so, and so does a proxy in front of one that has stopped.
_AWAY_STATUSES = (502, 503, 504)
# In a row. After these it is the request that cannot get through, and no restart.
_MAX_LOST_REQUESTS = 3
_HOST_FUNCTION_CODE = "RUN_HOST_FUNCTION_ERROR"


class RemoteRun:
    def __init__(self, io: Io, job: Job, client: Client) -> None:
        self._io = io
        self._job = job
        self._client = client
        self._id = ""
        # The payloads of the calls whose functions have interrupted. The server knows only that
        # they are unanswered.
        self._payloads: dict[str, str] = {}
        self._unsent: dict[str, View] = {}
        self._last_raised: Exception | None = None
        self._lost_requests = 0

    async def finish(self) -> RunResult:
        request = self._job.request
        self._id = request.get("runId") or request.get("continuation") or ""
        try:
            view = await (self._take_up() if self._id else self._create())
            await self._answer_calls(view)
            while resolutions := self._next_batch():
                view = await self._resume(resolutions)
                await self._answer_calls(view)
            return self._result_of(view)
        except MantletError as error:
            error.run_id = self._id or None
            raise
        except (KeyboardInterrupt, asyncio.CancelledError):
            # Once it has waited for a call, hanging up no longer ends it.
            if self._id:
                await self._io.shield(self._cancel())
            raise

    async def _cancel(self) -> None:
        with contextlib.suppress(MantletError):
            await self._send("POST", route("runs", self._id, "cancel"))

    async def _send(self, method: str, path: str, body: Any = None) -> View:
        view: View = await self._client.send(self._io, Request(method, path, _ENCODED, body))
        return view

    async def _stream(self, path: str, body: dict[str, Any]) -> View:
        """A server's runs outlive it, so this waits for one that stops in mid-run."""
        request = Request("POST", path, _ENCODED, body, on_event=self._on_event)
        # They are dropped once the run is seen not to wait for them.
        self._unsent |= {each["interruptionId"]: each for each in body.get("resolutions", ())}
        try:
            view: View = await self._client.send(self._io, request)
        except MantletError as failure:
            self._lost_requests += 1
            if not self._id or not _is_away(failure) or self._lost_requests > _MAX_LOST_REQUESTS:
                raise
            view = await self._at_rest()
            if view["status"] == "cancelled":
                # The server was there all along, and took the silence for a wish to cancel.
                raise
            return view
        self._lost_requests = 0
        return await self._at_rest() if view["status"] == "running" else view

    def _on_event(self, name: str, data: View) -> object:
        if name == "run" and not self._id:
            self._id = data["id"]
            return self._job.on_start and self._job.on_start(self._id)
        if name == "console" and self._job.on_console is not None:
            return self._job.on_console(ConsoleLine(data["level"], data["text"]))
        return None

    async def _create(self) -> View:
        if self._job.resolutions:
            raise ValueError("Resolutions need the continuation of the run that they resume.")
        return await self._stream("/v1/runs", to_data(self._job.request))

    async def _resume(self, resolutions: list[View]) -> View:
        return await self._stream(route("runs", self._id, "resume"), {"resolutions": resolutions})

    async def _take_up(self) -> View:
        view = await self._send("GET", route("runs", self._id))
        view = await (self._nudge() if view.get("abandoned") else self._at_rest(view))
        pending = {each["id"]: each for each in view.get("interruptions", ())}
        for name in self._job.resolutions:
            if name not in pending:
                raise RunError(f"The run does not wait for {name}.", "RUN_PROTOCOL_ERROR")
        for name, resolution in self._job.resolutions.items():
            if pending[name]["kind"] == "unknownOutcome":
                raise RunError(f"Only approvals.resolve settles {name}.", "RUN_PROTOCOL_ERROR")
            if pending[name]["kind"] == "approval":
                await self._decide(decode(pending[name]["payload"])["approvalId"], resolution)
        return await self._nudge() if view["status"] == "interrupted" else view

    async def _nudge(self) -> View:
        try:
            return await self._resume([])
        except ConflictError as conflict:
            if conflict.code != "run.not_waiting" or (view := await self._look()).get("abandoned"):
                raise
        # It has gone on by itself.
        return await self._at_rest(view)

    async def _at_rest(self, latest: View | None = None) -> View:
        view = latest or await self._look()
        while view["status"] == "running":
            await self._io.sleep(_POLL_SECONDS)
            view = await self._look()
        return view

    async def _look(self) -> View:
        deadline = time.monotonic() + self._job.reconnect_seconds
        while True:
            try:
                return await self._send("GET", route("runs", self._id))
            except MantletError as failure:
                if not _is_away(failure) or time.monotonic() >= deadline:
                    raise
            await self._io.sleep(_POLL_SECONDS)

    async def _decide(self, approval_id: str, resolution: Any) -> None:
        if not isinstance(resolution, bool):
            raise TypeError("On a server, an approval is resolved with True or False.")
        path = route("approvals", approval_id, "approve" if resolution else "deny")
        await self._client.send(self._io, Request("POST", path, body={}))

    async def _answer_calls(self, view: View) -> None:
        pending = {e["id"]: e for e in view.get("interruptions", ()) if e["kind"] == "call"}
        self._unsent = {name: each for name, each in self._unsent.items() if name in pending}
        answered = self._payloads.keys() | self._unsent.keys()
        calls = [call for name, call in pending.items() if name not in answered]
        for call in calls:
            if call["hostFunctionName"] not in self._job.functions:
                raise ValueError(f"The run waits for {call['hostFunctionName']}, so give it.")
        if self._io.loop() is None:
            answers = [await self._perform(call) for call in calls]
        else:
            answers = await asyncio.gather(*map(self._perform, calls))

        for call, answer in zip(calls, answers, strict=True):
            self._last_raised = answer.raised or self._last_raised
            if answer.kind == "interrupt":
                self._payloads[call["id"]] = answer.text
            else:
                self._unsent[call["id"]] = {"interruptionId": call["id"], **_outcome_of(answer)}

    def _next_batch(self) -> list[View]:
        batch: list[View] = []
        size = 0
        for name, resolution in list(self._unsent.items()):
            size += len(json.dumps(resolution))
            if batch and size > _MAX_BATCH_BYTES:
                break
            batch.append(self._unsent.pop(name))
        return batch

    async def _perform(self, call: View) -> Answer:
        name = call["hostFunctionName"]
        function = self._job.functions[name]
        context = HostFunctionContext(name, self._id, decode(call["payload"])["idempotencyKey"])
        answer = await perform(self._io, function, call["arguments"], context)
        if answer.kind != "interrupt" or call["id"] not in self._job.resolutions:
            return answer
        resume = Resume(call["id"], decode(answer.text), self._job.resolutions[call["id"]])
        context = dataclasses.replace(context, resume=resume)
        return await perform(self._io, function, call["arguments"], context)

    def _result_of(self, view: View) -> RunResult:
        console = [ConsoleLine(line["level"], line["text"]) for line in view["console"]]
        if view["status"] == "failed":
            error = read_error(view["error"], console)
            cause = self._last_raised
            code = cause.code if isinstance(cause, RunError) else _HOST_FUNCTION_CODE
            raise error from (cause if error.code == code else None)
        if view["status"] not in ("completed", "interrupted"):
            raise RunError(f"The run is {view['status']}.", "RUN_ABORTED")
        for each in view.get("interruptions", ()):
            view["continuation"] = self._id
            if each["id"] in self._payloads:
                each.update(kind="host", payload=self._payloads[each["id"]])
        return read_result(view, console)


def _is_away(failure: MantletError) -> bool:
    if isinstance(failure, ServerError):
        return failure.status in _AWAY_STATUSES
    return isinstance(failure, ServerConnectionError)


def _outcome_of(answer: Answer) -> View:
    if answer.kind == "value" and len(json.dumps(answer.text)) > _MAX_BATCH_BYTES:
        answer = Answer("unserializable", "it is larger than a server takes")
    if answer.kind == "value":
        return {"value": answer.text}
    if isinstance(answer.raised, RunError):
        return {"error": rejection_of(answer.raised)}
    if answer.kind == "unserializable":
        message = f"Host function output is not serializable: {answer.text}"
        return {"error": {"message": message, "code": "RUN_SERIALIZATION_ERROR"}}
    return {"error": "Host function failed."}
