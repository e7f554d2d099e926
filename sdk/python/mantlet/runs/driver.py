"""The process's one engine, and the thread that waits on it.

Callers' threads run host functions and get Ctrl-C, so none of them drives the engine: deadlines
hold while a host function blocks, and an exception in one caller loses no other run's effect.
"""

from __future__ import annotations

import os
import select
import threading
from collections.abc import Callable

from mantlet._loader import WORKER, core

# Gets the kind of an effect and its fields. It is called on the driver's thread, and cannot block.
Listener = Callable[[str, str], None]


class Driver:
    def __init__(self) -> None:
        self._engine = core.Engine(WORKER)
        self._listeners: dict[int, Listener] = {}
        # Held from a run's start until it has its listener.
        self._starting = threading.Lock()
        self._doorbell = os.eventfd(0, os.EFD_CLOEXEC | os.EFD_NONBLOCK)
        self._process = os.getpid()
        threading.Thread(target=self._drive, name="mantlet", daemon=True).start()

    def start(
        self, options: str, secret: bytes | None, guard: core.Guard | None, listener: Listener
    ) -> int:
        with self._starting:
            run = self._engine.start(options, secret, guard)
            self._listeners[run] = listener
        self._ring()
        return run

    def answer(self, run: int, call_index: int, kind: str, text: str) -> None:
        self._engine.answer(run, call_index, kind, text)
        self._ring()

    def stop(self, run: int, *, hands_over: bool) -> bool:
        """See Engine.stop. Returns whether the listener has yet to hear of the end."""
        if run not in self._listeners or self._process != os.getpid():
            return False
        self._engine.stop(run, hands_over)
        self._ring()
        return True

    def end(self, run: int) -> None:
        """Kills its program, unless that has ended."""
        if self._listeners.pop(run, None) is not None and self._process == os.getpid():
            self._engine.cancel(run)
            self._ring()

    def _ring(self) -> None:
        os.eventfd_write(self._doorbell, 1)

    def _drive(self) -> None:
        poller = select.poll()
        poller.register(self._engine.fileno(), select.POLLIN)
        poller.register(self._doorbell, select.POLLIN)
        while True:
            if any(descriptor == self._doorbell for descriptor, _ in poller.poll()):
                os.eventfd_read(self._doorbell)
            while (effect := self._engine.next_effect()) is not None:
                self._deliver(*effect)

    def _deliver(self, run: int, kind: str, fields: str) -> None:
        with self._starting:
            listener = self._listeners.pop(run, None) if kind == "end" else self._listeners.get(run)
        if listener is not None:
            listener(kind, fields)


_driver: Driver | None = None
_creating = threading.Lock()


def shared_driver() -> Driver:
    global _driver
    with _creating:
        _driver = _driver or Driver()
        return _driver


def _forget_driver() -> None:
    global _driver, _creating
    _driver, _creating = None, threading.Lock()


os.register_at_fork(after_in_child=_forget_driver)
