"""The keyword arguments of runs."""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, TypedDict

from mantlet._functions import HostFunction, HostFunctions
from mantlet.guard.records import StoredRun
from mantlet.runs.results import ConsoleLine

if TYPE_CHECKING:
    from mantlet.guard.base import BaseGuard


class Limits(TypedDict, total=False):
    timeout_ms: int
    memory_limit_bytes: int
    max_stack_size_bytes: int
    max_source_bytes: int
    max_result_bytes: int
    max_console_output_bytes: int
    max_host_function_arguments_bytes: int
    max_host_function_output_bytes: int
    max_bridge_requests: int
    max_in_flight_bridge_requests: int
    max_continuation_bytes: int


class SharedOptions(TypedDict, total=False):
    limits: Limits | None
    context: Mapping[str, Any] | None


class _RunnersOwn(TypedDict, total=False):
    guard: BaseGuard | None
    continuation_secret: str | bytes | None
    continuation_max_age_ms: int | None
    continuation_audience: str | None
    # The path of an SQLite file, or a postgresql:// URL. With it, runs outlive a crash and repeat
    # no finished call. PostgreSQL needs the guard's secret_key, or the variable MANTLET_SECRET_KEY.
    store: str | os.PathLike[str] | None
    lease_seconds: int | None
    # With a store and no guard: the guard's option of this name.
    tools: Mapping[str, Any] | None


class RunnerOptions(SharedOptions, _RunnersOwn):
    pass


class _Callbacks(TypedDict, total=False):
    host_functions: HostFunctions | None
    on_console: Callable[[ConsoleLine], object] | None


class RecoveryOptions(_Callbacks, total=False):
    # Chooses among the runs, as by their metadata.
    filter: Callable[[StoredRun], object] | None


class ResumeOptions(SharedOptions, _Callbacks, total=False):
    # How long to wait for a server that has gone away in mid-run. By default a minute.
    reconnect_seconds: float | None
    # By the id of the interruption.
    resolutions: Mapping[str, Any] | None


class RunOptions(ResumeOptions, total=False):
    input: Any
    continuation: str | None
    continuation_context: Any
    # These two need a store or a server. The second gets the run's id once it is stored.
    metadata: Mapping[str, Any] | None
    on_start: Callable[[str], object] | None


class OneOffOptions(RunOptions, _RunnersOwn):
    pass


@dataclass
class Job:
    """One attempt at a run, with its options checked."""

    # Under the core's names, with values in run-js-v1.
    request: dict[str, Any]
    functions: dict[str, HostFunction]
    resolutions: Mapping[str, Any]
    on_console: Callable[[ConsoleLine], object] | None
    on_start: Callable[[str], object] | None
    reconnect_seconds: float
