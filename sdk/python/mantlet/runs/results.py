"""How a run has ended."""

from __future__ import annotations

import json
from dataclasses import dataclass
from typing import Any, Literal

from mantlet import _notebook as notebook
from mantlet._values import decode
from mantlet.errors import RunError
from mantlet.sandboxes import Interruption

_MAX_PREVIEW_CHARACTERS = 20_000


@dataclass(frozen=True)
class ConsoleLine:
    level: str
    text: str


@dataclass(frozen=True, repr=False)
class RunResult:
    """A run that has completed, or that waits. A failure is a RunError."""

    status: Literal["completed", "interrupted"]
    value: Any
    interruptions: list[Interruption]
    # The token that resumes it.
    continuation: str | None
    run_id: str
    console: list[ConsoleLine]

    def __repr__(self) -> str:
        if self.status == "completed":
            return f"<RunResult completed: {_preview(self.value, None)}>"
        names = ", ".join(each.host_function_name for each in self.interruptions)
        return f"<RunResult interrupted at {names}>"

    def _repr_html_(self) -> str:
        styles = {"warn": notebook.WARNING, "error": notebook.FAILURE}
        parts = [notebook.text(line.text, styles.get(line.level, "")) for line in self.console]
        if self.value is not None:
            parts.append(notebook.text(_preview(self.value, 2)))
        for each in self.interruptions:
            call = f"{each.host_function_name} {_preview(each.arguments, None)}"
            parts.append(notebook.text(f"{each.id} ({each.kind}) waits: {call}", notebook.WARNING))
        return notebook.output(*parts)


def read_value(subject: str, text: str, *, as_arguments: bool = False) -> Any:
    try:
        return decode(text, as_arguments=as_arguments)
    except ValueError as cause:
        message = f"{subject} cannot be given to Python: {cause}."
        raise RunError(message, "RUN_SERIALIZATION_ERROR") from None


def read_result(view: dict[str, Any], console: list[ConsoleLine]) -> RunResult:
    return RunResult(
        status=view["status"],
        value=read_value("The result", view["value"]) if "value" in view else None,
        interruptions=[_read_interruption(each) for each in view.get("interruptions", ())],
        continuation=view.get("continuation"),
        run_id=view["id"],
        console=console,
    )


def read_error(fields: dict[str, Any], console: list[ConsoleLine]) -> RunError:
    error = RunError(fields["message"], fields["code"], fields.get("details"))
    error.name = fields["name"]
    error.stack = fields.get("stack", "")
    error.console = console
    # What a traceback shows. The program must not forge its lines, or steer the terminal.
    heading = f"{error.name}: " if error.code == "RUN_USER_SOURCE_ERROR" else ""
    lines = [heading + error.message, *error.stack.splitlines()]
    error.args = ("\n    ".join(_printable(line.strip()) for line in lines),)
    return error


def _printable(text: str) -> str:
    return "".join(each if each.isprintable() else ascii(each)[1:-1] for each in text)


def _read_interruption(view: dict[str, Any]) -> Interruption:
    arguments = read_value("The arguments", view["arguments"])
    payload = read_value("The payload", view["payload"])
    name = view["hostFunctionName"]
    return Interruption(view["id"], view["kind"], name, arguments, payload, view.get("line"))


def _preview(value: Any, indent: int | None) -> str:
    """Written piece by piece, since a small value that repeats its parts can be huge as text."""
    encoder = json.JSONEncoder(ensure_ascii=False, indent=indent, default=str)
    text = ""
    try:
        for piece in encoder.iterencode(value):
            text += piece
            if len(text) > _MAX_PREVIEW_CHARACTERS:
                text = text[:_MAX_PREVIEW_CHARACTERS] + "…"
                break
    except (ValueError, RecursionError):
        text += "…"
    return text.encode(errors="backslashreplace").decode()
