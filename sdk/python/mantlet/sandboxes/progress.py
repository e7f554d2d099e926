"""How far a transfer has come."""

from __future__ import annotations

import contextlib
import sys
import time
from collections.abc import Callable, Iterator

# Gets the bytes so far, and the whole if that is known.
Listener = Callable[[int, int | None], object]

_LARGE_BYTES = 16 << 20
_SECONDS_BETWEEN_LINES = 0.1


@contextlib.contextmanager
def listening(progress: Listener | bool, label: str) -> Iterator[Listener]:
    """The caller's function, or else a line on stderr if a person is watching it."""
    if callable(progress):
        yield progress
    elif progress and sys.stderr and (sys.stderr.isatty() or "ipykernel" in sys.modules):
        with contextlib.closing(_Line(label)) as line:
            yield line.update
    else:
        yield lambda done, total: None


class _Line:
    def __init__(self, label: str) -> None:
        self._label = label
        self._text = ""
        self._shown_at = 0.0

    def update(self, done: int, total: int | None) -> None:
        if (total or done) < _LARGE_BYTES:
            return
        whole = f" of {total / 1e6:,.0f} MB ({done / total:.0%})" if total else " MB"
        self._text = f"\r{self._label}: {done / 1e6:,.0f}{whole}"
        if time.monotonic() - self._shown_at >= _SECONDS_BETWEEN_LINES:
            self._shown_at = time.monotonic()
            print(self._text, end="", file=sys.stderr, flush=True)

    def close(self) -> None:
        if self._text:
            print(self._text, file=sys.stderr, flush=True)
