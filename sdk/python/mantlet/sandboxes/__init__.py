"""Interpreters in a kernel jail, whose variables and files last between executions.

`sandbox.py` and `mantlet/aio/sandboxes.py` are the two faces of the other modules here.
"""

from mantlet.sandboxes.execution import (
    CellError,
    Display,
    Execution,
    ExecutionError,
    Interruption,
    Notice,
)
from mantlet.sandboxes.options import ExecuteOptions, SandboxLimits, SandboxOptions
from mantlet.sandboxes.records import Page, Snapshot
from mantlet.sandboxes.sandbox import Sandbox

__all__ = [
    "CellError",
    "Display",
    "ExecuteOptions",
    "Execution",
    "ExecutionError",
    "Interruption",
    "Notice",
    "Page",
    "Sandbox",
    "SandboxLimits",
    "SandboxOptions",
    "Snapshot",
]
