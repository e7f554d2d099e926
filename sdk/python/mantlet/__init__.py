"""Run model-written code in a kernel jail, and take an agent's tool calls through a policy."""

from mantlet.commands import CommandResult, Supervisor
from mantlet.connection import Connection, connect
from mantlet.errors import (
    ApprovalRequiredError,
    AuthenticationError,
    CommandRefusedError,
    ConfigurationError,
    ConflictError,
    DeniedError,
    ForbiddenError,
    InvalidRequestError,
    MantletError,
    NoNativeBuildError,
    NotFoundError,
    OutputDeniedError,
    OverloadedError,
    PolicyError,
    RunError,
    ServerConnectionError,
    ServerError,
    ToolError,
)
from mantlet.guard.context import acting_as
from mantlet.guard.guard import Guard
from mantlet.guard.records import Approval, Decision, Filtered, StoredRun, Timeline
from mantlet.runs.calls import HostFunctionContext, get_host_function_context
from mantlet.runs.options import Limits
from mantlet.runs.recovery import Recovery
from mantlet.runs.results import ConsoleLine, RunResult
from mantlet.runs.runner import Runner, run
from mantlet.sandboxes import Execution, ExecutionError, Interruption, Sandbox, Snapshot

__version__ = "0.1.0"

__all__ = [
    "Approval",
    "ApprovalRequiredError",
    "AuthenticationError",
    "CommandRefusedError",
    "CommandResult",
    "ConfigurationError",
    "ConflictError",
    "Connection",
    "ConsoleLine",
    "Decision",
    "DeniedError",
    "Execution",
    "ExecutionError",
    "Filtered",
    "ForbiddenError",
    "Guard",
    "HostFunctionContext",
    "Interruption",
    "InvalidRequestError",
    "Limits",
    "MantletError",
    "NoNativeBuildError",
    "NotFoundError",
    "OutputDeniedError",
    "OverloadedError",
    "PolicyError",
    "Recovery",
    "RunError",
    "RunResult",
    "Runner",
    "Sandbox",
    "ServerConnectionError",
    "ServerError",
    "Snapshot",
    "StoredRun",
    "Supervisor",
    "Timeline",
    "ToolError",
    "acting_as",
    "connect",
    "get_host_function_context",
    "run",
]
