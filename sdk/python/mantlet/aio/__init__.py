"""The API of `mantlet`, for asyncio."""

from mantlet.aio.sandboxes import Sandbox

__all__ = ["Sandbox"]
