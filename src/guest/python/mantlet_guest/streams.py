"""The standard streams of a cell, which are buffered as on a terminal."""

import io
import os
import subprocess
import sys
from contextlib import suppress
from typing import Any

from . import hooks


class _Output(io.FileIO):
    """A BufferedWriter has a lock, which a checkpoint would inherit from a printing thread."""

    def write(self, data: Any, /) -> int:
        whole = rest = memoryview(data).cast("B")
        while rest:
            rest = rest[os.write(self.fileno(), rest) :]
        return len(whole)


def install() -> None:
    _open_output("stdout", 1)
    _open_output("stderr", 2)
    # An unfinished line comes before a child's output, and is not written again by a fork.
    hooks.before_call(subprocess.Popen, "__init__", flush)
    hooks.before_call(os, "system", flush)


def refresh() -> None:
    """Forgets the last cell's input, and reopens an output that it closed."""
    _assign("stdin", open(0, encoding="utf-8", errors="replace", closefd=False))
    for name, descriptor in (("stdout", 1), ("stderr", 2)):
        if _is_unusable(getattr(sys, name, None)):
            _open_output(name, descriptor)


def flush() -> None:
    for name in ("stdout", "stderr", "__stdout__", "__stderr__"):
        with suppress(Exception):
            getattr(sys, name).flush()


def _is_unusable(stream: object) -> bool:
    try:
        return stream is None or getattr(stream, "closed", False) is True
    except ValueError:  # Its buffer was detached.
        return True


def _open_output(name: str, descriptor: int) -> None:
    binary = _Output(descriptor, "wb", closefd=False)
    _assign(name, io.TextIOWrapper(binary, "utf-8", "backslashreplace", line_buffering=True))


def _assign(name: str, stream: object) -> None:
    setattr(sys, name, stream)
    setattr(sys, f"__{name}__", stream)
