"""The functions that snapshots call as they load. Their names and arguments are a stored format."""

import functools
import importlib
import io
import linecache
import marshal
import os
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import suppress
from importlib.util import MAGIC_NUMBER
from types import CellType, CodeType, FunctionType, ModuleType
from typing import IO, Any

from .sources import compile_cell, is_cell

# A function's file, name, first line and free variables, which no version of Python changes.
Origin = tuple[str, str, int, tuple[str, ...]]


def module(name: str, submodules: list[str]) -> ModuleType:
    imported = importlib.import_module(name)
    for submodule in submodules:
        if submodule not in sys.modules:
            with suppress(Exception):
                importlib.import_module(submodule)
    return imported


def attribute(module_name: str, name: str) -> object:
    return getattr(importlib.import_module(module_name), name)


def origin_of(code: CodeType) -> Origin:
    return code.co_filename, code.co_name, code.co_firstlineno, code.co_freevars


def code(magic: bytes, bytecode: bytes, origin: Origin) -> CodeType:
    """Another version's bytecode could crash this one, so it is compiled again from its cell."""
    if magic == MAGIC_NUMBER:
        loaded: CodeType = marshal.loads(bytecode)
        return loaded
    filename = origin[0]
    matches = _compile_again(filename).get(origin, []) if is_cell(filename) else []
    if len(matches) != 1:
        raise ValueError("compiled by another version of Python")
    return matches[0]


@functools.cache
def _compile_again(filename: str) -> dict[Origin, list[CodeType]]:
    compiled = compile_cell("".join(linecache.getlines(filename)), filename)
    found: dict[Origin, list[CodeType]] = {}
    for nested in (*_nested_code(compiled.statements), *_nested_code(compiled.last_expression)):
        found.setdefault(origin_of(nested), []).append(nested)
    return found


def _nested_code(outer: CodeType) -> Iterator[CodeType]:
    for constant in outer.co_consts:
        if isinstance(constant, CodeType):
            yield constant
            yield from _nested_code(constant)


def function(body: CodeType, home: ModuleType, closure: tuple[CellType, ...] | None) -> object:
    return FunctionType(body, vars(home), closure=closure)


def cell() -> CellType:
    return CellType()


def set_attributes(target: object, attributes: dict[str, object]) -> None:
    for name, value in attributes.items():
        setattr(target, name, value)


def cached(wrapped: Callable[..., object], maxsize: int | None, typed: bool) -> object:
    return functools.lru_cache(maxsize, typed)(wrapped)


def fill_enum(enum: Any, state: tuple[Any, ...]) -> None:
    fill_class, class_state, members = state
    fill_class(enum, class_state)
    for name, attributes in members.items():
        vars(enum[name]).update(attributes)


def empty_dictionary(kind: Any) -> object:
    return dict.__new__(kind)


def fill_defaultdict(target: Any, state: tuple[Any, ...]) -> None:
    factory, items, attributes = state
    object.__setattr__(target, "default_factory", factory)
    dict.update(target, items)
    if attributes:
        vars(target).update(attributes)


def lock(reentrant: bool) -> object:
    return threading.RLock() if reentrant else threading.Lock()


def closed_file(name: object, is_text: bool) -> IO[Any]:
    raw = io.FileIO(os.devnull)
    raw.name = name
    file = io.TextIOWrapper(raw, "utf-8") if is_text else raw
    file.close()
    return file
