"""What an execution gives."""

from __future__ import annotations

import base64
import contextlib
import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from mantlet import _notebook as notebook
from mantlet.errors import MantletError
from mantlet.sandboxes import inline_files
from mantlet.sandboxes.local_files import place_in, replacing

Status = Literal["completed", "interrupted", "failed", "timeout", "cancelled"]

_PNG_SIGNATURE = b"\x89PNG\r\n\x1a\n"


class Display(dict[str, Any]):
    """One value's content by MIME type, as in Jupyter. Binary content is base64."""

    @property
    def text(self) -> str | None:
        return self.get("text/plain")

    @property
    def png(self) -> bytes | None:
        return base64.b64decode(self["image/png"]) if "image/png" in self else None

    def _repr_html_(self) -> str:
        return notebook.output(notebook.bundle(self))


@dataclass(frozen=True)
class CellError:
    name: str
    message: str
    traceback: str
    # Of a ToolError that the code did not catch.
    code: str | None = None

    @classmethod
    def of(cls, view: dict[str, Any]) -> CellError:
        return cls(view["name"], view["message"], view["traceback"], view.get("code"))

    def __str__(self) -> str:
        return self.traceback or f"{self.name}: {self.message}"


@dataclass(frozen=True)
class Notice:
    """Something was cut, undone or lost."""

    code: str
    message: str


@dataclass(frozen=True)
class Interruption:
    """A call at which an execution waits."""

    id: str
    kind: str
    host_function_name: str
    arguments: list[Any]
    payload: dict[str, Any]
    # In a durable run, the line of the source that made the call.
    line: int | None = None

    @classmethod
    def of(cls, view: dict[str, Any]) -> Interruption:
        name = view["hostFunctionName"]
        return cls(view["id"], view["kind"], name, view["arguments"], view["payload"])

    @property
    def approval_id(self) -> str | None:
        is_in_inbox = self.kind in ("approval", "unknownOutcome")
        return self.payload["approvalId"] if is_in_inbox else None


@dataclass
class Execution:
    """How an execution ended, or what it waits for. The code's failure is no exception."""

    number: int
    status: Status
    stdout: str
    stderr: str
    # The last expression.
    result: Display | None
    error: CellError | None
    notices: list[Notice]
    interruptions: list[Interruption]
    displays: list[Display] = field(repr=False)
    # Those that the code made or changed, by their paths in the working folder.
    files: dict[str, bytes] = field(repr=False)

    @classmethod
    def of(cls, view: dict[str, Any]) -> Execution:
        result, error = view.get("result"), view.get("error")
        return cls(
            number=view["number"],
            status=view["status"],
            stdout=view["stdout"],
            stderr=view["stderr"],
            result=None if result is None else Display(result),
            error=error and CellError.of(error),
            notices=[Notice(notice["code"], notice["message"]) for notice in view["notices"]],
            interruptions=[Interruption.of(each) for each in view.get("interruptions", ())],
            displays=[Display(display) for display in view["displays"]],
            files={file["path"]: inline_files.decode(file["base64"]) for file in view["files"]},
        )

    @property
    def text(self) -> str | None:
        """The last expression, as text."""
        return None if self.result is None else self.result.text

    @property
    def figures(self) -> list[bytes]:
        """Each PNG among the displays and the result. Code can label anything as one."""
        found = []
        for display in self.shown:
            with contextlib.suppress(TypeError, ValueError):
                found.append(display.png)
        return [png for png in found if png and png.startswith(_PNG_SIGNATURE)]

    @property
    def shown(self) -> list[Display]:
        """The displays, and then the result."""
        return self.displays if self.result is None else [*self.displays, self.result]

    def raise_for_status(self) -> Execution:
        """Raises ExecutionError unless it has completed."""
        if self.status != "completed":
            raise ExecutionError(self)
        return self

    def save_files(self, folder: str | os.PathLike[str]) -> list[Path]:
        """Writes `files` under `folder`. If one would land outside it, none is written."""
        places = [place_in(Path(folder), path) for path in self.files]
        for place, content in zip(places, self.files.values(), strict=True):
            place.parent.mkdir(parents=True, exist_ok=True)
            with replacing(place) as file:
                file.write(content)
        return places

    def _repr_html_(self) -> str:
        files = [f"{path} ({len(content):,} bytes)" for path, content in self.files.items()]
        return notebook.output(
            notebook.text(self.stdout),
            notebook.text(self.stderr, notebook.WARNING),
            *map(notebook.bundle, self.shown),
            notebook.text(_problem_of(self), notebook.FAILURE),
            *(notebook.text(notice.message, notebook.WARNING) for notice in self.notices),
            notebook.text("Files: " + ", ".join(files) if files else "", notebook.ASIDE),
        )


class ExecutionError(MantletError):
    """An execution has not completed. Its code is `execution.` and the status."""

    def __init__(self, execution: Execution) -> None:
        super().__init__(_problem_of(execution), f"execution.{execution.status}")
        self.execution = execution


def _problem_of(execution: Execution) -> str:
    if execution.interruptions:
        waiting = execution.interruptions[0]
        return f"It waits for the {waiting.kind} of {waiting.host_function_name}."
    return str(execution.error or "")
