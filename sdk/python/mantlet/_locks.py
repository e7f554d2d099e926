"""A lock that a fork does not inherit, since it would copy one as it is held."""

from __future__ import annotations

import os
import threading


class ProcessLock:
    def __init__(self) -> None:
        self._by_process: dict[int, threading.Lock] = {}

    def here(self) -> threading.Lock:
        return self._by_process.setdefault(os.getpid(), threading.Lock())
