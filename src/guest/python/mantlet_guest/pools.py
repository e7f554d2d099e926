"""A checkpoint has no threads, and a pool that counted on its idle ones would wait for ever."""

import queue
import threading
import weakref
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from . import hooks


class ThreadPools:
    def __init__(self) -> None:
        self._pools: weakref.WeakSet[Any] = weakref.WeakSet()
        initialize = ThreadPoolExecutor.__init__

        def initialize_and_note(pool: ThreadPoolExecutor, *args: Any, **options: Any) -> None:
            initialize(pool, *args, **options)
            self._pools.add(pool)

        hooks.replace(ThreadPoolExecutor, "__init__", initialize_and_note)

    def forget_threads(self) -> None:
        """Each pool then starts new ones as it needs them."""
        for pool in self._pools:
            pool._threads = set()
            pool._idle_semaphore = threading.Semaphore(0)
            pool._work_queue = queue.SimpleQueue()
