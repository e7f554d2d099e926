"""Describes an exception as the author of the cell would want to read it."""

import linecache
import os
from traceback import StackSummary, TracebackException

from .sources import is_cell

_DRIVER_FOLDER = os.path.dirname(__file__) + os.sep


def message_of(error: BaseException) -> str:
    try:
        return str(error)
    except Exception:
        return "<str() of the exception failed>"


def traceback_of(error: BaseException) -> str:
    if isinstance(error, SyntaxError) and error.text is None and is_cell(error.filename or ""):
        # Only the parser quotes the line. The compiler, as for a stray `return`, does not.
        error.text = linecache.getline(error.filename or "", error.lineno or 0)
    report = TracebackException.from_exception(error)
    _start_at_cell(report.stack)
    if isinstance(error, SyntaxError) and not any(is_cell(f.filename) for f in report.stack):
        report.stack.clear()
    _hide_driver(report)
    return "".join(report.format())


def _start_at_cell(stack: StackSummary) -> None:
    """Drops what led to the cell, such as the event loop."""
    first = next((index for index, frame in enumerate(stack) if is_cell(frame.filename)), 0)
    del stack[:first]


def _hide_driver(outermost: TracebackException) -> None:
    reports = [outermost]
    while reports:
        report = reports.pop()
        report.stack[:] = [f for f in report.stack if not f.filename.startswith(_DRIVER_FOLDER)]
        members = getattr(report, "exceptions", None) or []
        reports.extend(filter(None, [report.__cause__, report.__context__, *members]))
