"""An interpreter in its sandbox, doing what the host says.

A checkpoint is a fork that waits in the same loop, on a channel of its own. To roll back, the host
only has to start talking to it.
"""

import contextlib
import faulthandler
import json
import os
import signal
import warnings
from typing import NoReturn

from . import reserves, state, tools
from .cells import Interpreter
from .channel import Channel


class Session:
    def __init__(self, channel: Channel, memory_bytes: int) -> None:
        self._channel = channel
        self._memory_bytes = memory_bytes
        self._forks: list[int] = []
        signal.signal(signal.SIGINT, signal.SIG_IGN)
        faulthandler.enable(2)
        self._interpreter = Interpreter()
        tools.install()
        # The host learns of a crash from the channel's end, so no fork may hold that open.
        os.register_at_fork(after_in_child=lambda: self._channel.close())

    def serve(self) -> NoReturn:
        handlers = {
            "execute": self._execute,
            "checkpoint": self._checkpoint,
            "save": self._save,
            "load": self._load,
        }
        try:
            self._channel.send("ready", pid=os.getpid())
            while True:
                message, descriptors = self._channel.receive()
                handlers[message["type"]](descriptors)
        finally:
            os._exit(1)

    def _execute(self, descriptors: list[int]) -> None:
        source, stdin = descriptors
        os.dup2(stdin, 0)
        os.close(stdin)
        with open(source, "rb") as file:
            order = json.load(file)
        with tools.offered(order["tools"], order["number"], self._channel):
            reply = self._interpreter.run(order["code"], order["number"])
        self._channel.send("finished", **reply)

    def _checkpoint(self, descriptors: list[int]) -> None:
        (its_channel,) = descriptors
        pid = self._fork()
        if pid == 0:
            self._channel = Channel(its_channel)
            return
        os.close(its_channel)
        self._channel.send("forked", pid=pid)

    def _save(self, descriptors: list[int]) -> None:
        """Pickling runs the user's code, so a fork does it, and the next cell need not wait."""
        stream, report = descriptors
        if self._fork() != 0:
            os.close(stream)
            os.close(report)
            return
        try:
            with reserves.using(reserves.MEMORY), reserves.using(reserves.DESCRIPTORS):
                quiet = os.open(os.devnull, os.O_WRONLY)
                os.dup2(quiet, 1)
                os.dup2(quiet, 2)
                with open(stream, "wb") as file:
                    lost = state.save(self._interpreter, file, self._memory_bytes)
            Channel(report).send("saved", lost=lost)
        finally:
            os._exit(0)

    def _load(self, descriptors: list[int]) -> None:
        with open(descriptors[0], "rb") as file:
            self._channel.send("loaded", lost=state.load(self._interpreter, file))

    def _fork(self) -> int | None:
        """None if the sandbox has used up its processes."""
        self._forks = [pid for pid in self._forks if _is_alive(pid)]
        try:
            with reserves.using(reserves.PROCESSES), warnings.catch_warnings():
                # Python warns that a fork leaves the other threads behind.
                warnings.simplefilter("ignore", DeprecationWarning)
                pid = os.fork()
        except OSError:
            return None
        if pid == 0:
            self._forks = []
        else:
            self._forks.append(pid)
        return pid


def _is_alive(pid: int) -> bool:
    """Reaps it if it is not."""
    with contextlib.suppress(ChildProcessError):
        return os.waitpid(pid, os.WNOHANG)[0] == 0
    return False
