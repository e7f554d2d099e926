"""What Mantlet raises. A mistake in an argument is a plain TypeError or ValueError."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from mantlet.guard.records import Decision
    from mantlet.runs.results import ConsoleLine


class MantletError(Exception):
    """The base of all the others. `code` is stable, and `message` is for people."""

    # Of the stored run that it ended, or that was being followed.
    run_id: str | None = None

    def __init__(self, message: str, code: str) -> None:
        super().__init__(message)
        self.message = message
        self.code = code

    def __reduce__(self) -> tuple[Any, ...]:
        # The default calls the constructor with `args`, which holds only the message.
        return type(self).__new__, (type(self), *self.args), self.__dict__


class NoNativeBuildError(MantletError):
    """This installation can only be the client of a server."""

    def __init__(self, message: str) -> None:
        super().__init__(message, "native.unavailable")


class ServerConnectionError(MantletError):
    """The server cannot be reached, or the connection was lost before its reply."""

    def __init__(self, message: str, code: str = "connection.failed") -> None:
        super().__init__(message, code)


class ServerError(MantletError):
    """The server has refused a request, or failed at it. `status` is HTTP's."""

    def __init__(self, message: str, code: str, status: int) -> None:
        super().__init__(message, code)
        self.status = status


class InvalidRequestError(ServerError, ValueError):
    """An argument is wrong, or too large."""


class AuthenticationError(ServerError):
    """The token is unknown, expired or revoked."""


class ForbiddenError(ServerError):
    """The token may not do this."""


class NotFoundError(ServerError):
    """There is no such thing, or it is another tenant's."""


class ConflictError(ServerError):
    """It does not fit the present state, as when a name is taken."""


class OverloadedError(ServerError):
    """The server had no room at any of several attempts. The request has had no effect."""


class RunError(MantletError):
    """Why a run failed. A host function raises one to show the program its message and code."""

    def __init__(self, message: str, code: str = "RUN_ERROR", details: Any = None) -> None:
        super().__init__(message, code)
        self.details = details
        # Of a program's own error: its class, and its lines in the source.
        self.name = "RunError"
        self.stack = ""
        self.console: list[ConsoleLine] = []


class ConfigurationError(MantletError, ValueError):
    """A policy, a lockfile or an option is invalid."""

    def __init__(self, message: str, code: str = "configuration.invalid") -> None:
        super().__init__(message, code)


class PolicyError(MantletError):
    """The guard has not let a call start. `code` is the decision's reason code."""

    def __init__(self, decision: Decision) -> None:
        super().__init__(decision.message, decision.reason_code)
        self.decision = decision


class DeniedError(PolicyError):
    """The policy, a quota or an approver has refused the call."""


class ApprovalRequiredError(PolicyError):
    """The call is in the inbox. Once it is approved, the same call goes ahead once."""

    @property
    def approval_id(self) -> str:
        return self.decision.approval_id or ""


class OutputDeniedError(MantletError):
    """The call has had its effect, and the output filter withholds its result."""

    def __init__(self, summary: dict[str, Any]) -> None:
        super().__init__(summary.get("message", "The output was denied."), summary["reasonCode"])
        self.summary = summary


class ToolError(MantletError):
    """Stands for a tool's exception whose text the filter has changed. `code` names its class."""


class CommandRefusedError(MantletError):
    """The supervisor's checks refuse a command, or it cannot start."""
