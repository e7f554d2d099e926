"""Host functions, and how a call's arguments reach them.

A call is a list of arguments, which the function receives by position. But JavaScript writes named
arguments as one object, and a sandbox turns keyword arguments into one. So a call whose only
argument is an object becomes keyword arguments, unless the function takes that object whole:

    def refund(order_id, amount)          refund(order_id=…, amount=…)
    def find(customer: str)               find(customer=…)
    def find(query)                       find({…}), as its one parameter may be anything
    def save(record: dict, force=False)   save({…}), as its annotation says

The signature alone decides, and never the object's keys. Otherwise a program could wrap its
arguments in `{query: …}`, and the policy would judge another object than the function receives.
"""

from __future__ import annotations

import contextlib
import functools
import inspect
import types
import typing
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Union

from mantlet._http import BLOCKING, Io
from mantlet.errors import RunError

HostFunction = Callable[..., Any]
HostFunctions = Mapping[str, HostFunction | Mapping[str, HostFunction]]


def flatten(io: Io, host_functions: HostFunctions | None) -> dict[str, HostFunction]:
    """The functions by dotted name, each to be called as `function(*call_arguments)`.

    Takes `{"orders": {"list": f}}` and `{"orders.list": f}` alike. What was a coroutine function
    still is one. The core checks the spelling of the names.
    """
    if host_functions is None:
        return {}
    if not isinstance(host_functions, Mapping):
        raise TypeError(f"host_functions must be a dict, not {type(host_functions).__name__}.")

    functions: dict[str, HostFunction] = {}
    for key, entry in host_functions.items():
        group = entry if isinstance(entry, Mapping) else None
        members = [(key, entry)] if group is None else [(f"{key}.{n}", f) for n, f in group.items()]
        for name, function in members:
            if not callable(function):
                raise TypeError(f"The host function {name} is not callable.")
            if name in functions:
                raise ValueError(f"The host function {name} is given twice.")
            if io is BLOCKING and is_async(function):
                raise TypeError(f"The host function {name} is async, so it needs mantlet.aio.")
            functions[name] = _taking_call_arguments(function)
    return functions


async def invoke(io: Io, function: HostFunction, arguments: Sequence[Any]) -> Any:
    if is_async(function):
        return await function(*arguments)
    return await io.settle(await io.offload(_call_blocking, function, arguments))


def _call_blocking(function: HostFunction, arguments: Sequence[Any]) -> Any:
    try:
        return function(*arguments)
    except StopIteration as error:
        # A future cannot carry this one, and would never settle.
        raise RuntimeError("The host function raised StopIteration.") from error


def is_async(function: Callable[..., Any]) -> bool:
    return inspect.iscoroutinefunction(function) or inspect.iscoroutinefunction(
        type(function).__call__
    )


def _taking_call_arguments(function: HostFunction) -> HostFunction:
    # Most functions of a run are never called, and reading a signature is slow.
    takes_whole = functools.cache(lambda: _takes_object_whole(function))

    def call(*arguments: Any) -> Any:
        keywords = {}
        if _is_one_object(arguments) and not takes_whole():
            keywords = arguments[0]
            arguments = ()
        try:
            return function(*arguments, **keywords)
        except TypeError:
            _refuse_if_unfit(function, arguments, keywords)
            raise

    async def call_async(*arguments: Any) -> Any:
        return await call(*arguments)

    return call_async if is_async(function) else call


def _refuse_if_unfit(
    function: HostFunction, arguments: Sequence[Any], keywords: Mapping[str, Any]
) -> None:
    """The caller can mend such a call, and the reason tells it no more than names."""
    try:
        with contextlib.suppress(ValueError):
            inspect.signature(function).bind(*arguments, **keywords)
    except TypeError as misfit:
        raise RunError(f"Wrong arguments: {misfit}.", "RUN_HOST_FUNCTION_ERROR") from None


def _is_one_object(arguments: Sequence[Any]) -> bool:
    return len(arguments) == 1 and isinstance(arguments[0], dict)


def _takes_object_whole(function: HostFunction) -> bool:
    try:
        signature = inspect.signature(function)
    except ValueError:
        # A built-in, such as `dict`.
        return True
    try:
        signature.bind({})
    except TypeError:
        return False

    first, *others = signature.parameters.values()
    if first.kind is not first.POSITIONAL_OR_KEYWORD:
        return True
    annotation = _annotation_of(first, function)
    return not others if annotation is first.empty else _admits_object(annotation)


def _annotation_of(parameter: inspect.Parameter, function: HostFunction) -> Any:
    if not isinstance(parameter.annotation, str):
        return parameter.annotation
    try:
        return inspect.signature(function, eval_str=True).parameters[parameter.name].annotation
    except NameError:
        # Some annotation names a local class, or one that only a type checker imports.
        return _BUILT_IN_TYPES.get(parameter.annotation.partition("[")[0], parameter.empty)


_BUILT_IN_TYPES = {kind.__name__: kind for kind in (str, int, float, bool, bytes, list, dict)}


def _admits_object(annotation: Any) -> bool:
    origin, parts = typing.get_origin(annotation), typing.get_args(annotation)
    if origin is typing.Annotated:
        return _admits_object(parts[0])
    if origin in (Union, types.UnionType):
        return any(map(_admits_object, parts))
    kind = origin or annotation
    return kind in (Any, object) or (isinstance(kind, type) and issubclass(kind, Mapping))
