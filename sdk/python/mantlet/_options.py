"""Keyword arguments, which a TypedDict declares."""

from __future__ import annotations

import difflib
import functools
from collections.abc import Mapping
from typing import Any


def check_names(options: Mapping[str, Any], kind: type) -> None:
    if not isinstance(options, Mapping):
        raise TypeError(f"Expected a dict of {kind.__name__}, not {type(options).__name__}.")
    for name in options:
        if name not in kind.__annotations__:
            raise TypeError(f"There is no option {name}. {_advice(str(name), kind)}")


def _advice(name: str, kind: type) -> str:
    known = list(kind.__annotations__)
    longer = [option for option in known if option.startswith(name)]
    if close := longer or difflib.get_close_matches(name, known, n=1, cutoff=0.65):
        return f"Did you mean {close[0]}?"
    return f"The options are {', '.join(known)}."


def to_wire(options: Mapping[str, Any], kind: type) -> dict[str, Any]:
    """Under the server's names, which then checks the values."""
    check_names(options, kind)
    return {camel_case(name): value for name, value in options.items() if value is not None}


@functools.cache
def camel_case(name: str) -> str:
    first, *others = name.split("_")
    return first + "".join(map(str.capitalize, others))
