"""What Mantlet raises. A mistake in an argument is a plain TypeError or ValueError."""

from __future__ import annotations

from typing import Any


class MantletError(Exception):
    """The base of all the others. `code` is stable, and `message` is for people."""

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
