"""Answering a sandbox's call of a host function."""

from __future__ import annotations

import json
import logging
from typing import Any

from mantlet._functions import HostFunction, invoke
from mantlet._http import Io
from mantlet._plain import MAX_EXACT_INTEGER, simplified
from mantlet.errors import RunError
from mantlet.sandboxes.execution import Interruption

_log = logging.getLogger("mantlet")


async def answer(io: Io, function: HostFunction, call: Interruption) -> dict[str, Any]:
    """Its resolution. Only a RunError's message reaches the code, as others may hold secrets."""
    try:
        value = await invoke(io, function, call.arguments)
    except RunError as error:
        return {"interruptionId": call.id, "error": {"message": error.message, "code": error.code}}
    except Exception:
        _log.exception("The host function %s failed.", call.host_function_name)
        return {"interruptionId": call.id, "error": "Host function failed."}
    try:
        text = json.dumps(value, allow_nan=False, default=simplified)
        return {"interruptionId": call.id, "value": json.loads(text, parse_int=_exact_integer)}
    except (TypeError, ValueError, RecursionError) as error:
        return unsendable(call, error)


def unsendable(call: Interruption, cause: Exception) -> dict[str, Any]:
    """The code must know that the call has had its effect."""
    message = f"{call.host_function_name} was called, but its result cannot be sent: {cause}"
    _log.error("%s", message)
    return {"interruptionId": call.id, "error": message}


def _exact_integer(digits: str) -> int:
    if abs(int(digits)) > MAX_EXACT_INTEGER:
        raise ValueError("an integer above 2**53 would be rounded. Return it as a string.")
    return int(digits)
