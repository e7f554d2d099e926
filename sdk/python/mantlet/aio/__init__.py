"""The API of `mantlet`, for asyncio. Results and errors are those of `mantlet`."""

from mantlet.aio.connection import Connection, connect
from mantlet.aio.guard import Guard
from mantlet.aio.runs import Runner, run
from mantlet.aio.sandboxes import Sandbox
from mantlet.commands import AsyncSupervisor as Supervisor
from mantlet.guard.context import acting_as
from mantlet.runs.calls import get_host_function_context

__all__ = [
    "Connection",
    "Guard",
    "Runner",
    "Sandbox",
    "Supervisor",
    "acting_as",
    "connect",
    "get_host_function_context",
    "run",
]
