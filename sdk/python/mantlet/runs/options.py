"""The keyword arguments of runs."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, TypedDict

from mantlet._functions import HostFunction, HostFunctions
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


class RunnerOptions(SharedOptions, _RunnersOwn):
    pass


class ResumeOptions(SharedOptions, total=False):
    host_functions: HostFunctions | None
    on_console: Callable[[ConsoleLine], object] | None
    # By the id of the interruption.
    resolutions: Mapping[str, Any] | None


class RunOptions(ResumeOptions, total=False):
    input: Any
    continuation: str | None
    continuation_context: Any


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
