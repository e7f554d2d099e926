"""The two ways to wait, so that the blocking API and the asyncio API share their logic.

That logic is coroutines which wait only through an `Io`. With `ASYNCIO` they are ordinary ones.
With `BLOCKING` they never suspend, so `finish` runs one to its end in the calling thread. It needs
no event loop, works inside one (as in a notebook), and Ctrl-C arrives as in any blocking call.
"""

from __future__ import annotations

import asyncio
import inspect
import socket
import time
from collections.abc import Callable, Coroutine
from typing import Any, Protocol, TypeVar

T = TypeVar("T")


class Io(Protocol):
    def loop(self) -> asyncio.AbstractEventLoop | None: ...

    async def connect(self, sock: socket.socket, address: Any, timeout: float) -> None: ...

    async def send(self, sock: socket.socket, data: bytes) -> None: ...

    async def receive(self, sock: socket.socket, at_most: int) -> bytes: ...

    async def sleep(self, seconds: float) -> None: ...

    async def offload(self, function: Callable[..., T], *arguments: Any) -> T:
        """Calls a function that may block."""

    async def settle(self, result: Any) -> Any:
        """What a user's function has returned, awaited if it is awaitable."""

    async def shield(self, work: Coroutine[Any, Any, T]) -> T:
        """Work that goes on even if the task is cancelled."""


class _Blocking:
    def loop(self) -> None:
        return None

    async def connect(self, sock: socket.socket, address: Any, timeout: float) -> None:
        sock.settimeout(timeout)
        sock.connect(address)
        sock.settimeout(None)

    async def send(self, sock: socket.socket, data: bytes) -> None:
        sock.sendall(data)

    async def receive(self, sock: socket.socket, at_most: int) -> bytes:
        return sock.recv(at_most)

    async def sleep(self, seconds: float) -> None:
        time.sleep(seconds)

    async def offload(self, function: Callable[..., T], *arguments: Any) -> T:
        return function(*arguments)

    async def settle(self, result: Any) -> Any:
        if inspect.iscoroutine(result):
            result.close()
            raise TypeError(f"{result.__qualname__} is async, so it needs mantlet.aio.")
        return result

    async def shield(self, work: Coroutine[Any, Any, T]) -> T:
        return await work


class _Asyncio:
    def loop(self) -> asyncio.AbstractEventLoop:
        return asyncio.get_running_loop()

    async def connect(self, sock: socket.socket, address: Any, timeout: float) -> None:
        sock.setblocking(False)
        try:
            await asyncio.wait_for(self.loop().sock_connect(sock, address), timeout)
        except asyncio.TimeoutError:
            # Before Python 3.11, that is no OSError.
            raise TimeoutError("timed out") from None

    async def send(self, sock: socket.socket, data: bytes) -> None:
        await self.loop().sock_sendall(sock, data)

    async def receive(self, sock: socket.socket, at_most: int) -> bytes:
        return await self.loop().sock_recv(sock, at_most)

    async def sleep(self, seconds: float) -> None:
        await asyncio.sleep(seconds)

    async def offload(self, function: Callable[..., T], *arguments: Any) -> T:
        return await asyncio.to_thread(function, *arguments)

    async def settle(self, result: Any) -> Any:
        return await result if inspect.isawaitable(result) else result

    async def shield(self, work: Coroutine[Any, Any, T]) -> T:
        return await asyncio.shield(work)


BLOCKING: Io = _Blocking()
ASYNCIO: Io = _Asyncio()


def finish(work: Coroutine[Any, Any, T]) -> T:
    """The result of a coroutine that waits only through `BLOCKING`."""
    try:
        work.send(None)
    except StopIteration as end:
        result: T = end.value
        return result
    work.close()
    raise RuntimeError("A blocking call has awaited something of asyncio's.")
