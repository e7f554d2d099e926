"""Imports what is slow once, and forks an interpreter into each sandbox. It sees no user's data."""

import ctypes
import gc
import os
import signal
import sys
from typing import NoReturn

from .channel import Channel, Message
from .preload import preload
from .session import Session

_HOST = 3
_PR_SET_CHILD_SUBREAPER = 36


class _Entry:
    """The core's confinement. src/jail/sandbox/joining.h explains it."""

    def __init__(self, path: str) -> None:
        self._library = ctypes.PyDLL(path)

    def call(self, name: str, *numbers: int) -> None:
        function = self._library[name]
        function.restype = ctypes.c_char_p
        if failure := function(*map(ctypes.c_uint64, numbers)):
            raise OSError(failure.decode())


def _enter(entry: _Entry, order: Message, descriptors: list[int]) -> NoReturn:
    entrance, to_host, stdout, stderr = descriptors
    channel = Channel(to_host)
    try:
        # Until an execution brings its own, it is no longer the server's.
        for source, stream in ((stderr, 0), (stdout, 1), (stderr, 2)):
            os.dup2(source, stream)
        os.close(stdout)
        os.close(stderr)
        entry.call("mantlet_join", entrance, to_host, order["cpus"])
        if os.fork() != 0:
            os._exit(0)
        entry.call("mantlet_confine", order["memoryBytes"], order["processes"])
        signal.signal(signal.SIGCHLD, signal.SIG_DFL)
        os.environ.update(order["environment"])
        session = Session(channel, order["memoryBytes"])
    except BaseException as failure:
        channel.send("failed", message=str(failure))
        os._exit(1)
    session.serve()


def serve(settings: Message, driver_folder: str) -> None:
    os.closerange(_HOST + 1, os.sysconf("SC_OPEN_MAX"))
    # What a module prints must not mix with the server's results.
    os.dup2(2, 1)
    os.chdir("/")
    host = Channel(_HOST)
    entry = _Entry(settings["entry"])
    missing = preload(settings["preload"])

    # The interpreters outlive the forks between, and the kernel reaps them for this process.
    ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    # A collection in a fork would write to every object, and so copy every page.
    gc.collect()
    gc.freeze()
    host.send(
        "ready",
        version=sys.version.split()[0],
        missing=missing,
        prefixes=[sys.prefix, sys.base_prefix],
        paths=[driver_folder, sys.executable, *filter(os.path.exists, sys.path)],
    )
    while True:
        try:
            order, descriptors = host.receive()
        except (EOFError, ConnectionError):
            os._exit(0)
        if os.fork() == 0:
            try:
                host.close()
                _enter(entry, order, descriptors)
            finally:
                os._exit(1)
        for descriptor in descriptors:
            os.close(descriptor)
