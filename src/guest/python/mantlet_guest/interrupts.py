"""Turns SIGINT into KeyboardInterrupt, but only where the driver is ready to catch it.

A flag that said "a cell is running" would be wrong for an instant on either side of the cell. The
handler looks at the stack instead: whatever it raises beneath `call` comes out of `call`.
"""

import signal
from collections.abc import Callable
from types import FrameType
from typing import TypeVar

T = TypeVar("T")


class Interrupts:
    """Handles SIGINT for the length of a `with` block."""

    def __enter__(self) -> "Interrupts":
        self._pending = False
        self._previous = signal.signal(signal.SIGINT, self._handle)
        return self

    def __exit__(self, *_error: object) -> None:
        signal.signal(signal.SIGINT, self._previous)

    def call(self, function: Callable[[], T]) -> T:
        """Runs `function` where it can be interrupted, also by a signal that came just before."""
        try:
            if self._pending:
                self._pending = False
                raise KeyboardInterrupt
            return function()
        finally:
            # The user's code may have put in a handler that raises anywhere.
            signal.signal(signal.SIGINT, self._handle)

    def _handle(self, _signal: int, frame: FrameType | None) -> None:
        while frame is not None:
            if frame.f_code is Interrupts.call.__code__:
                raise KeyboardInterrupt
            frame = frame.f_back
        self._pending = True
