"""Runs cells, one after another, in one `__main__` module."""

import asyncio
import builtins
import multiprocessing
import os
import sys
import warnings
from collections.abc import Callable
from contextlib import suppress
from inspect import CO_COROUTINE
from types import ModuleType
from typing import Any, NoReturn

from . import mime, streams, tracebacks
from .figures import Figures, is_figure
from .interrupts import Interrupts
from .outcome import Outcome
from .pools import ThreadPools
from .seeds import Seeds
from .sources import Cell, Sources


class Interpreter:
    """Takes over the process, so there is one to a process."""

    def __init__(self) -> None:
        main = ModuleType("__main__")
        self.namespace: dict[str, Any] = vars(main)
        self.namespace["__builtins__"] = builtins
        # Python would empty the module that is running the driver if nothing held it.
        self._driver_main = sys.modules.get("__main__")
        sys.modules["__main__"] = main
        sys.argv = [""]

        self._folder = os.getcwd()
        # Last, so that a user's json.py replaces nothing that the driver or a library imports.
        sys.path.append(self._folder)
        sys.dont_write_bytecode = True
        self.initial_path = list(sys.path)
        self.initial_environment = dict(os.environb)
        self.initial_filters = list(warnings.filters)

        self.sources = Sources()
        self.seeds = Seeds()
        self._figures = Figures(lambda bundle: self._outcome.add_display(bundle))
        self._outcome = Outcome()
        self._pools = ThreadPools()
        self._loop: asyncio.AbstractEventLoop | None = None
        self._running_in: int | None = None

        vars(builtins)["display"] = self.display
        streams.install()
        _fork_workers_by_default()
        os.register_at_fork(before=self._before_fork, after_in_child=self._after_fork)

    def run(self, code: str, number: int) -> dict[str, Any]:
        """Runs a cell and returns its result, displays and error as plain JSON. Never raises."""
        self._running_in = os.getpid()
        with Interrupts() as interrupts:
            error = self._attempt(interrupts, lambda: self._execute(code, number))
            # Whoever interrupts a cell is not waiting for its figures to be drawn.
            if not isinstance(error, KeyboardInterrupt):
                drawing_error = self._attempt(interrupts, self._figures.show_open)
                error = drawing_error if error is None else error
            if error is not None:
                self._report(interrupts, error)
            for clean_up in (self._figures.end_cell, streams.flush):
                with suppress(BaseException):
                    clean_up()
        self._running_in = None
        outcome, self._outcome = self._outcome, Outcome()
        return outcome.reply

    def display(self, *values: object, raw: bool = False, **_options: object) -> None:
        """Adds each value to the cell's displays. With `raw`, each maps MIME types to content."""
        for value in values:
            if is_figure(value):
                self._figures.show(value)
            elif raw and isinstance(value, dict):
                self._outcome.add_display(mime.normalized(value))
            else:
                self._outcome.add_display(mime.bundle_of(value))

    def _attempt(self, interrupts: Interrupts, step: Callable[[], None]) -> BaseException | None:
        error = None
        try:
            interrupts.call(step)
        except BaseException as caught:
            error = caught
        if os.getpid() != self._running_in:
            _exit_as_a_script_would(error)
        return error

    def _report(self, interrupts: Interrupts, error: BaseException) -> None:
        name = type(error).__name__
        message, traceback = "", f"{name}\n"
        # An exception's __str__ is the user's code too.
        with suppress(BaseException):
            message = interrupts.call(lambda: tracebacks.message_of(error))
            traceback = interrupts.call(lambda: tracebacks.traceback_of(error))
        self._outcome.set_error(name, message, traceback)

    def _execute(self, code: str, number: int) -> None:
        streams.refresh()
        self._notice_new_files()
        cell = self.sources.compile(code, number)
        if cell.awaits:
            value = self._run_on_loop(cell)
        else:
            exec(cell.statements, self.namespace)
            value = eval(cell.last_expression, self.namespace)
        if value is not None:
            self._outcome.set_result(mime.bundle_of(value))
        if is_figure(value):
            self._figures.show_once(value)

    def _run_on_loop(self, cell: Cell) -> object:
        if self._loop is None or self._loop.is_closed():
            self._loop = asyncio.new_event_loop()
        asyncio.set_event_loop(self._loop)
        task = self._loop.create_task(self._evaluate(cell))
        try:
            return self._loop.run_until_complete(task)
        except BaseException as error:
            if task.done():
                raise
            # Left alone, the rest of this cell would run during the next one that awaits.
            task.cancel()
            try:
                self._loop.run_until_complete(task)
            except (asyncio.CancelledError, Exception) as cancellation:
                raise error.with_traceback(cancellation.__traceback__) from None
            raise

    async def _evaluate(self, cell: Cell) -> object:
        for code in (cell.statements, cell.last_expression):
            value = eval(code, self.namespace)
            if code.co_flags & CO_COROUTINE:
                value = await value
        return value

    def _notice_new_files(self) -> None:
        """The import system trusts a folder's timestamp, which is too coarse to show an upload."""
        for folder in list(sys.path_importer_cache):
            if str(folder).startswith(self._folder):
                sys.path_importer_cache.pop(folder, None)

    def _before_fork(self) -> None:
        # Between cells nobody reads the output, so a flush could wait for ever.
        if self._running_in is not None:
            streams.flush()
        self.seeds.hold()

    def _after_fork(self) -> None:
        # A fork between cells is a checkpoint. A cell's own workers must not share a sequence.
        if self._running_in is None:
            self.seeds.put_back()
            self._pools.forget_threads()


def _fork_workers_by_default() -> None:
    """Python 3.14 prefers a fork server, which needs a socket and cannot see a cell's functions.

    `set_start_method` would do, but then a cell's own call to it would fail.
    """
    default: Any = multiprocessing.context._default_context
    default._default_context = multiprocessing.get_context("fork")


def _exit_as_a_script_would(error: BaseException | None) -> NoReturn:
    """Ends a process that the cell forked, which must not go on to answer the host."""
    status = 1
    try:
        if error is None:
            status = 0
        elif not isinstance(error, SystemExit):
            sys.stderr.write(tracebacks.traceback_of(error))
        elif error.code is None or isinstance(error.code, int):
            status = (error.code or 0) & 0xFF
        else:
            print(error.code, file=sys.stderr)
        streams.flush()
    finally:
        os._exit(status)
