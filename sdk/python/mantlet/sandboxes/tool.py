"""A sandbox as a model's tool, whatever the framework.

The report has the form and the bounds of code mode's, which only an MCP client can get.
"""

from __future__ import annotations

import base64
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from mantlet._http import BLOCKING
from mantlet._options import check_names
from mantlet.sandboxes.execution import Execution
from mantlet.sandboxes.handle import Handle
from mantlet.sandboxes.options import ResumeOptions

_MAX_CHARACTERS = 48_000
_MAX_LISTED_FILES = 20
# Models' APIs refuse a request with many images, or with a large one.
_MAX_IMAGES = 8
_MAX_BASE64_BYTES = 3 << 20

_DESCRIPTIONS = {
    "python": "Executes Python in a sandbox with no network, as a notebook cell. Its output, its "
    "last expression and its open matplotlib figures come back. Variables and files last.",
    "javascript": "Executes JavaScript in a sandbox with no network, as a notebook cell. Its "
    "console output and its last expression come back. Variables and files last.",
}


class ToolOptions(ResumeOptions, total=False):
    timeout_ms: int | None
    # Whether the model is shown the figures. By default it is.
    images: bool
    on_execution: Callable[[Execution], object] | None


@dataclass(frozen=True)
class Report:
    text: str
    # PNGs, in base64.
    images: list[str]


class SandboxTool:
    def __init__(self, box: Handle, options: ToolOptions) -> None:
        if not isinstance(box, Handle):
            raise TypeError(f"sandbox_tool takes a Sandbox, not {type(box).__name__}.")
        check_names(options, ToolOptions)
        if not options.get("wait_for_approval", True):
            raise ValueError("A model cannot resume an execution, so its tool always waits.")
        self.name = f"execute_{box.language}"
        self.description = _DESCRIPTIONS[box.language]
        self.is_blocking = box._io is BLOCKING
        self._box = box
        self._options: Any = {**options, "wait_for_approval": True}
        self._shows_images = self._options.pop("images", True)
        self._on_execution = self._options.pop("on_execution", None)

    async def execute(self, code: str) -> Report:
        execution = await self._box._executions.execute(code, self._options.copy())
        if self._on_execution is not None:
            await self._box._io.settle(self._on_execution(execution))

        figures = [base64.b64encode(png).decode() for png in execution.figures]
        fitting = [png for png in figures if len(png) <= _MAX_BASE64_BYTES]
        images = fitting[:_MAX_IMAGES] if self._shows_images else []
        sections = list(_sections_of(execution))
        if figures:
            sections.append(("Figures", f"{len(figures)} drawn, {len(images)} attached"))
        text = "\n".join(f"{title}:\n{body.rstrip()}" for title, body in sections if body)
        return Report(_abridged(text or "It completed, with no output."), images)


def _sections_of(execution: Execution) -> Iterator[tuple[str, str]]:
    if execution.status != "completed":
        yield "Status", execution.status
    yield "Output", execution.stdout
    yield "Standard error", execution.stderr
    for display in execution.shown:
        if "image/png" not in display:
            title = "Result" if display is execution.result else "Display"
            yield title, str(display.get("text/markdown") or display.text or "")
    paths = list(execution.files)
    if len(paths) > _MAX_LISTED_FILES:
        paths[_MAX_LISTED_FILES:] = [f"and {len(paths) - _MAX_LISTED_FILES} more"]
    yield "Files written", "\n".join(paths)
    yield "Error", str(execution.error or "")
    for notice in execution.notices:
        yield "Notice", notice.message


def _abridged(text: str) -> str:
    """The end is kept, since the error is there."""
    excess = len(text) - _MAX_CHARACTERS
    if excess <= 0:
        return text
    half = _MAX_CHARACTERS // 2
    return f"{text[:half]}\n[{excess:,} characters are left out]\n{text[-half:]}"
