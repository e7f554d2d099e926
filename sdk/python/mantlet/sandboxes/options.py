"""The keyword arguments of the sandbox API, which both of its faces take."""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any, Literal, TypedDict

from mantlet._functions import HostFunctions

if TYPE_CHECKING:
    from mantlet.sandboxes.execution import Interruption
    from mantlet.sandboxes.records import Snapshot

Language = Literal["python", "javascript"]
State = Literal["running", "hibernated"]


class SandboxLimits(TypedDict, total=False):
    memory_bytes: int
    cpus: int
    disk_bytes: int
    processes: int


class Terms(TypedDict, total=False):
    name: str | None
    ttl_seconds: int | None
    metadata: Mapping[str, Any] | None


class NamedSandboxOptions(TypedDict, total=False):
    ttl_seconds: int | None
    metadata: Mapping[str, Any] | None
    language: Language | None
    runtime: str | None
    limits: SandboxLimits | None
    context: Mapping[str, Any] | None
    snapshot: Snapshot | str | None


class SandboxOptions(NamedSandboxOptions, total=False):
    name: str | None


class SnapshotQuery(TypedDict, total=False):
    name: str | None
    page_size: int | None
    page_token: str | None


class SandboxQuery(SnapshotQuery, total=False):
    state: State | None
    language: Language | None


class ResumeOptions(TypedDict, total=False):
    host_functions: HostFunctions | None
    on_stdout: Callable[[str], object] | None
    on_stderr: Callable[[str], object] | None
    on_approval: Callable[[Interruption], object] | None
    wait_for_approval: bool


class ExecuteOptions(ResumeOptions, total=False):
    files: Mapping[str, bytes | bytearray | memoryview | str | os.PathLike[str]] | None
    stdin: str | None
    timeout_ms: int | None
