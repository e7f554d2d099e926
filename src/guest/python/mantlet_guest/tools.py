"""Offers the host's tools as ordinary functions. A call only asks: the gate is in the host."""

import builtins
import contextlib
import inspect
import json
import os
import signal
import threading
from collections.abc import Iterator
from typing import Any

from .channel import Channel
from .sources import filename_of

# Well within what the host reads as one message.
_MAX_CALL_CHARACTERS = 3 << 20
_MAX_EXACT_INTEGER = 1 << 53


class ToolError(Exception):
    """A call was denied, or its tool failed. `code` says which."""

    def __init__(self, message: str, code: str = "") -> None:
        super().__init__(message)
        self.code = code


ToolError.__module__ = "builtins"


class _Line:
    """The way to the host, which listens only while a cell runs."""

    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.channel: Channel | None = None
        self.cell_filename = ""


_line = _Line()


def call_tool(name: str, /, *args: object, **members: object) -> Any:
    """Keyword arguments become one object, after the others."""
    text = json.dumps([*args, members] if members else args, allow_nan=False, default=_plain)
    if len(text) > _MAX_CALL_CHARACTERS:
        raise ToolError(f"The arguments of {name} are too large.", "tool.too_large")
    arguments = json.loads(text, parse_int=_exact_integer)

    with _interrupts_deferred(), _line.lock:
        if _line.channel is None:
            raise ToolError("Only a running cell's own process can call tools.", "tool.unavailable")
        line = _current_line_in(_line.cell_filename)
        _line.channel.send("call", name=str(name), arguments=arguments, line=line)
        _, (descriptor,) = _line.channel.receive()
        with open(descriptor, "rb") as file:
            answer = json.load(file)
    if "error" in answer:
        raise ToolError(answer["error"]["message"], answer["error"]["code"])
    return answer["value"]


def _current_line_in(filename: str) -> int:
    """Of this thread's innermost frame in that file, or 0."""
    frame = inspect.currentframe()
    while frame is not None and frame.f_code.co_filename != filename:
        frame = frame.f_back
    return 0 if frame is None else frame.f_lineno or 0


def _plain(value: Any) -> object:
    """For dates, and numpy's and pandas' numbers and arrays."""
    for method in ("isoformat", "tolist"):
        if hasattr(value, method):
            return getattr(value, method)()
    raise TypeError(f"A tool takes JSON, and cannot be given a {type(value).__name__}.")


def _exact_integer(digits: str) -> int:
    if abs(int(digits)) > _MAX_EXACT_INTEGER:
        raise ValueError(f"A tool would get {digits} rounded. Pass it as a string.")
    return int(digits)


@contextlib.contextmanager
def _interrupts_deferred() -> Iterator[None]:
    """An exception in mid-message would spoil the channel. The host answers before it gives up."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    received: list[int] = []
    previous = signal.signal(signal.SIGINT, lambda number, _: received.append(number))
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, previous)
        if received:
            signal.raise_signal(signal.SIGINT)


class Tool:
    def __init__(self, name: str) -> None:
        self.__name__ = name

    def __call__(self, /, *args: object, **members: object) -> Any:
        return call_tool(self.__name__, *args, **members)

    def __repr__(self) -> str:
        return f"<tool {self.__name__}>"


class Tools:
    """One namespace."""

    def __repr__(self) -> str:
        return f"<tools {', '.join(vars(self))}>"


class OpenTools(Tools):
    """A namespace of which only the host knows the members, as an MCP server's is."""

    def __init__(self, group: str) -> None:
        self.__group = group

    def __getattr__(self, name: str) -> Tool:
        # Pickle and libraries probe for names of this form.
        if name.startswith("_") and (name.endswith("_") or name.startswith("_OpenTools")):
            raise AttributeError(name)
        return self[name]

    def __getitem__(self, name: str) -> Tool:
        # Iteration would otherwise count up for ever.
        if not isinstance(name, str):
            raise TypeError("A tool's name is a string.")
        return Tool(f"{self.__group}.{name}")

    def __repr__(self) -> str:
        return f"<tools of {self.__group}>"


def install() -> None:
    vars(builtins).update(ToolError=ToolError, call_tool=call_tool)
    os.register_at_fork(after_in_child=_cut_line)


def _cut_line() -> None:
    global _line
    _line = _Line()


@contextlib.contextmanager
def offered(names: list[str], cell_number: int, channel: Channel) -> Iterator[None]:
    """They are built-ins, so that they are no part of the variables, and yield to those."""
    namespaces: dict[str, Tools] = {}
    for name in names:
        group, _, member = name.partition(".")
        if group in vars(builtins):
            continue
        if member == "*":
            namespaces[group] = OpenTools(group)
        else:
            vars(namespaces.setdefault(group, Tools()))[member] = Tool(name)
    vars(builtins).update(namespaces)
    _line.cell_filename = filename_of(cell_number)
    _line.channel = channel
    try:
        yield
    finally:
        # A thread's call may still be waiting for its answer.
        with _line.lock:
            _line.channel = None
        for group in namespaces:
            vars(builtins).pop(group, None)
