"""One call of a host function, and what the function can learn of it."""

from __future__ import annotations

from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any, Literal, NoReturn

from mantlet._functions import HostFunction, invoke
from mantlet._http import Io
from mantlet._values import encode
from mantlet.errors import RunError
from mantlet.runs.results import read_value


@dataclass(frozen=True)
class Resume:
    interruption_id: str
    payload: Any
    resolution: Any


@dataclass(frozen=True)
class HostFunctionContext:
    host_function_name: str
    run_id: str
    # The same on every resume, and different for any other call.
    idempotency_key: str
    # Present when the function is called again after its interruption.
    resume: Resume | None = None
    # Of a guarded run in this process.
    principal: dict[str, Any] | None = None
    tenant: dict[str, Any] | None = None

    def interrupt(self, payload: Any = None) -> NoReturn:
        """Suspends the run, by an exception that must leave the function."""
        raise _Interrupt(encode(payload))


class _Interrupt(BaseException):
    """No Exception, so that a function's own `except Exception` lets it pass."""


_current: ContextVar[HostFunctionContext] = ContextVar("mantlet.host_function_context")


def get_host_function_context() -> HostFunctionContext:
    try:
        return _current.get()
    except LookupError:
        raise RuntimeError("Only a host function that a run has called has a context.") from None


@dataclass(frozen=True)
class Answer:
    # A `refusal` is meant for the program's eyes, and a `crash` is not.
    kind: Literal["value", "interrupt", "unserializable", "refusal", "crash"]
    # The encoded value or payload, or why there is none.
    text: str = ""
    raised: Exception | None = None


async def perform(
    io: Io, function: HostFunction, arguments: str, context: HostFunctionContext
) -> Answer:
    token = _current.set(context)
    try:
        given = read_value("The arguments", arguments, as_arguments=True)
        result = await invoke(io, function, given)
    except _Interrupt as interrupt:
        return Answer("interrupt", interrupt.args[0])
    except Exception as error:
        return Answer("refusal" if isinstance(error, RunError) else "crash", raised=error)
    finally:
        _current.reset(token)
    try:
        return Answer("value", encode(result))
    except (TypeError, ValueError) as problem:
        return Answer("unserializable", str(problem))


def rejection_of(error: RunError) -> dict[str, str]:
    return {"name": error.name, "message": str(error.message), "code": str(error.code)}
