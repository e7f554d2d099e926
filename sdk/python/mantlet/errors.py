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


class RunError(MantletError):
    """Why a run failed. A host function raises one to show the program its message and code."""

    def __init__(self, message: str, code: str = "RUN_ERROR", details: Any = None) -> None:
        super().__init__(message, code)
        self.details = details
