"""Wraps a function so that each call passes the gate, with its parameters as `arguments`."""

from __future__ import annotations

import copy
import functools
import inspect
from collections.abc import Callable, Collection
from typing import Any

from mantlet._functions import is_async
from mantlet._http import ASYNCIO, BLOCKING, Io, finish
from mantlet.guard.tool import GuardedTool


def protect(function: Callable[..., Any], tool: GuardedTool, unjudged: Collection[str]) -> Any:
    if inspect.isgeneratorfunction(function) or inspect.isasyncgenfunction(function):
        raise TypeError("A generator's items would bypass the filter. Return a list.")
    signature = inspect.signature(function)
    if unknown := set(unjudged) - set(signature.parameters):
        raise TypeError(f"The function has no parameter {min(unknown)!r} to leave unjudged.")
    receiver = [name for name in list(signature.parameters)[:1] if name in ("self", "cls")]
    judged = [name for name in signature.parameters if name not in (*unjudged, *receiver)]

    async def call(io: Io, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        bound = signature.bind(*args, **kwargs)
        bound.apply_defaults()
        # The function gets the copy that was judged, whatever the caller changes meanwhile.
        bound.arguments |= _copied({name: bound.arguments[name] for name in judged})
        action = tool.action_for(_arguments_of(bound, judged))
        return await tool.call(io, action, lambda: function(*bound.args, **bound.kwargs))

    def guarded(*args: Any, **kwargs: Any) -> Any:
        return finish(call(BLOCKING, args, kwargs))

    async def guarded_async(*args: Any, **kwargs: Any) -> Any:
        return await call(ASYNCIO, args, kwargs)

    return functools.wraps(function)(guarded_async if is_async(function) else guarded)


def _copied(arguments: dict[str, Any]) -> dict[str, Any]:
    try:
        return copy.deepcopy(arguments)
    except (TypeError, RecursionError) as problem:
        raise TypeError(f"The arguments cannot be copied to be judged: {problem}.") from None


def _arguments_of(bound: inspect.BoundArguments, names: list[str]) -> dict[str, Any]:
    arguments: dict[str, Any] = {}
    for name in names:
        value = bound.arguments[name]
        if bound.signature.parameters[name].kind is not inspect.Parameter.VAR_KEYWORD:
            arguments[name] = value
        elif hidden := arguments.keys() & value.keys():
            raise TypeError(f"The keyword {min(hidden)!r} would hide a parameter from the policy.")
        else:
            arguments |= value
    return arguments
