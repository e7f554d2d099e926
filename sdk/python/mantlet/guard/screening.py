"""A tool's exception on its way through the output filter."""

from __future__ import annotations

from mantlet._http import Io
from mantlet.errors import ToolError
from mantlet.guard.gate import Gate


async def screened(io: Io, gate: Gate, error: Exception) -> Exception:
    """The same exception, unless the filter would change some text that a traceback shows."""
    for text in _texts_of(error):
        if await gate.screen(io, text) != text:
            name = type(error).__name__
            return ToolError(f"{name}: {await gate.screen(io, str(error))}", name)
    return error


def _texts_of(error: BaseException) -> list[str]:
    texts: list[str] = []
    unread, seen = [error], {id(error)}
    while unread:
        each = unread.pop()
        texts += [str(each), *getattr(each, "__notes__", ())]
        for linked in (each.__cause__, each.__context__, *getattr(each, "exceptions", ())):
            if isinstance(linked, BaseException) and id(linked) not in seen:
                seen.add(id(linked))
                unread.append(linked)
    return texts
