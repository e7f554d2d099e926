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
            (nearest,) = difflib.get_close_matches(str(name), kind.__annotations__, n=1, cutoff=0)
            raise TypeError(f"There is no option {name}. Did you mean {nearest}?")


def to_wire(options: Mapping[str, Any], kind: type) -> dict[str, Any]:
    """Under the server's names, which then checks the values."""
    check_names(options, kind)
    return {camel_case(name): value for name, value in options.items() if value is not None}


@functools.cache
def camel_case(name: str) -> str:
    first, *others = name.split("_")
    return first + "".join(map(str.capitalize, others))
