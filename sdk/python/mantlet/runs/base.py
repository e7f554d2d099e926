"""What a blocking and an asyncio Runner have in common."""

from __future__ import annotations

import os
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, cast

from mantlet._bindable import Bindable
from mantlet._functions import flatten
from mantlet._http import Client
from mantlet._options import check_names, to_wire
from mantlet._values import encode
from mantlet.errors import ConfigurationError
from mantlet.guard.base import gate_of
from mantlet.guard.context import context_for, merged
from mantlet.guard.remote import RemoteGate
from mantlet.runs.options import (
    Job,
    Limits,
    OneOffOptions,
    ResumeOptions,
    RunnerOptions,
    RunOptions,
)
from mantlet.runs.remote import RemoteRun
from mantlet.runs.results import RunResult

if TYPE_CHECKING:
    from typing_extensions import Unpack

    from mantlet.guard.local import LocalGate

_TOKEN_OPTIONS = ("continuation_secret", "continuation_max_age_ms", "continuation_audience")


class BaseRunner(Bindable):
    def __init__(self, **options: Unpack[RunnerOptions]) -> None:
        """Takes limits, guard, context, and the continuation's secret, max_age_ms and audience."""
        check_names(options, RunnerOptions)
        self._options = options
        self._limits = to_wire(options.get("limits") or {}, Limits)
        guard = options.get("guard")
        self._gate = None if guard is None else gate_of(guard)
        self._client = self._choose_server()
        if self._client is not None:
            _refuse_on_server(options, *_TOKEN_OPTIONS)

    def _choose_server(self) -> Client | None:
        """A guard's policy always holds, so its runs happen where it is."""
        if self._gate is None:
            return self._named_server()
        client = self._gate.client if isinstance(self._gate, RemoteGate) else None
        if self._bound_client not in (None, client):
            raise ConfigurationError(
                "This guard is not that server's, whose own policy would take its place. "
                "Use mantlet.run or mantlet.Runner with it."
            )
        return client

    @classmethod
    async def _run_once(cls, source: str, options: OneOffOptions) -> RunResult:
        check_names(options, OneOffOptions)
        own = {name: value for name, value in options.items() if name in RunOptions.__annotations__}
        shared = {name: value for name, value in options.items() if name not in own}
        return await cls(**cast(RunnerOptions, shared))._run(source, cast(RunOptions, own))

    async def _run(self, source: str, options: RunOptions) -> RunResult:
        check_names(options, RunOptions)
        if not isinstance(source, str):
            raise TypeError(f"The source is a str, not {type(source).__name__}.")
        if self._client is not None:
            _refuse_on_server(options, "continuation_context")
        request = {
            "source": source,
            "input": _encoded("input", options),
            "continuation": options.get("continuation"),
            "continuationContext": _encoded("continuation_context", options),
        }
        return await self._attempt(request, options)

    async def _resume(self, run_id: str, options: ResumeOptions) -> RunResult:
        check_names(options, ResumeOptions)
        if not isinstance(run_id, str) or not run_id:
            raise TypeError("Give the run_id of the run's result.")
        return await self._attempt({"runId": run_id}, options)

    async def _attempt(self, request: dict[str, Any], options: ResumeOptions) -> RunResult:
        job = self._job_of(request, options)
        if self._client is not None:
            return await RemoteRun(self._io, job, self._client).finish()

        from mantlet.runs.local import LocalRun

        if self._gate is None and (options.get("context") or self._options.get("context")):
            raise ConfigurationError("A context says who is calling to a guard, so give one.")
        secret = self._options.get("continuation_secret")
        if secret is None:
            secret = os.environ.get("RUN_CONTINUATION_SECRET") or None
        run = LocalRun(self._io, job, cast("LocalGate | None", self._gate))
        return await run.finish(secret.encode() if isinstance(secret, str) else secret)

    def _job_of(self, request: dict[str, Any], options: ResumeOptions) -> Job:
        functions = flatten(self._io, options.get("host_functions"))
        resolutions = options.get("resolutions") or {}
        if not isinstance(resolutions, Mapping):
            raise TypeError("resolutions is a dict, from each interruption's id to its value.")

        inherited = self._gate.context if isinstance(self._gate, RemoteGate) else None
        context = context_for(inherited, self._options.get("context"))
        request |= {
            "hostFunctions": list(functions),
            "limits": self._limits | to_wire(options.get("limits") or {}, Limits),
            "context": merged(context, options.get("context")),
            "audience": self._options.get("continuation_audience"),
            "maxAgeMs": self._options.get("continuation_max_age_ms"),
        }
        given = {name: value for name, value in request.items() if value is not None}
        return Job(given, functions, resolutions, options.get("on_console"))


def _encoded(name: str, options: Mapping[str, Any]) -> str | None:
    try:
        return None if options.get(name) is None else encode(options[name])
    except TypeError as problem:
        raise TypeError(f"The {name} cannot be given to a program: {problem}.") from None


def _refuse_on_server(options: Mapping[str, Any], *names: str) -> None:
    for name in names:
        if options.get(name) is not None:
            raise ConfigurationError(f"A server keeps its runs itself, so {name} cannot apply.")
