"""Answering a sandbox's call of a host function."""

from __future__ import annotations

import dataclasses
import decimal
import enum
import json
import logging
import uuid
from collections.abc import Mapping
from typing import Any

from mantlet._functions import HostFunction, is_async
from mantlet._http import Io
from mantlet.errors import RunError
from mantlet.sandboxes.execution import Interruption

_log = logging.getLogger("mantlet")

_MAX_EXACT_INTEGER = 2**53 - 1


async def answer(io: Io, function: HostFunction, call: Interruption) -> dict[str, Any]:
    """Its resolution. Only a RunError's message reaches the code, as others may hold secrets."""
    try:
        if is_async(function):
            value = await function(*call.arguments)
        else:
            value = await io.settle(await io.offload(function, *call.arguments))
    except RunError as error:
        return {"interruptionId": call.id, "error": {"message": error.message, "code": error.code}}
    except Exception:
        _log.exception("The host function %s failed.", call.host_function_name)
        return {"interruptionId": call.id, "error": "Host function failed."}
    try:
        text = json.dumps(value, allow_nan=False, default=_plain)
        return {"interruptionId": call.id, "value": json.loads(text, parse_int=_exact_integer)}
    except (TypeError, ValueError, RecursionError) as error:
        return unsendable(call, error)


def unsendable(call: Interruption, cause: Exception) -> dict[str, Any]:
    """The code must know that the call has had its effect."""
    message = f"{call.host_function_name} was called, but its result cannot be sent: {cause}"
    _log.error("%s", message)
    return {"interruptionId": call.id, "error": message}


def _plain(value: Any) -> object:
    if isinstance(value, enum.Enum):
        return value.value
    if isinstance(value, decimal.Decimal | uuid.UUID):
        return str(value)
    if isinstance(value, Mapping):
        return dict(value)
    if dataclasses.is_dataclass(value):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    # Dates, numpy's numbers and arrays, and Pydantic's models.
    for method in ("isoformat", "tolist", "model_dump"):
        if hasattr(value, method):
            return getattr(value, method)()
    raise TypeError(f"a {type(value).__name__} is not JSON.")


def _exact_integer(digits: str) -> int:
    if abs(int(digits)) > _MAX_EXACT_INTEGER:
        raise ValueError("an integer above 2**53 would be rounded. Return it as a string.")
    return int(digits)
