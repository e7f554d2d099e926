"""Run model-written code in a kernel jail, and take an agent's tool calls through a policy."""

from mantlet.errors import (
    AuthenticationError,
    ConflictError,
    ForbiddenError,
    InvalidRequestError,
    MantletError,
    NotFoundError,
    OverloadedError,
    RunError,
    ServerConnectionError,
    ServerError,
)
from mantlet.sandboxes import Execution, ExecutionError, Sandbox, Snapshot

__version__ = "0.1.0"

__all__ = [
    "AuthenticationError",
    "ConflictError",
    "Execution",
    "ExecutionError",
    "ForbiddenError",
    "InvalidRequestError",
    "MantletError",
    "NotFoundError",
    "OverloadedError",
    "RunError",
    "Sandbox",
    "ServerConnectionError",
    "ServerError",
    "Snapshot",
]
