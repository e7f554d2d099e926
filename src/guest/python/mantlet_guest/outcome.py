"""Collects what a cell produces, within a size that the host accepts."""

import json
from typing import Any

from .mime import Bundle, valid_text

_MIB = 1 << 20
# As JSON, one character takes at most two escapes of six bytes.
_WIDEST_CHARACTER = 12
# The bundles and the widest possible error stay under 24 MiB together.
_BUNDLE_BYTES = 20 * _MIB
_RESERVED_FOR_RESULT = _MIB
_ERROR_CHARACTERS = {"name": 1_000, "message": 50_000, "traceback": 200_000}
_PLAIN_TEXT_CHARACTERS = 1_000_000
_MAX_DISPLAYS = 1_000
_MAX_NOTES = 20
# The host takes two million values, since each costs it far more than its text.
_BYTES_PER_VALUE = 16


def _size_of(mime: str, content: object) -> int:
    text = json.dumps({mime: content})
    values = 1 if isinstance(content, str) else sum(map(text.count, ",[{"))
    return len(text) + _BYTES_PER_VALUE * values


class Outcome:
    def __init__(self) -> None:
        self.reply: dict[str, Any] = {"displays": []}
        self._room = _BUNDLE_BYTES

    def add_display(self, bundle: Bundle) -> None:
        displays = self.reply["displays"]
        if len(displays) >= _MAX_DISPLAYS:
            self._note(f"Displays after the first {_MAX_DISPLAYS} were dropped.")
        elif fitted := self._fit(bundle, "a display", _RESERVED_FOR_RESULT):
            displays.append(fitted)

    def set_result(self, bundle: Bundle) -> None:
        self.reply["result"] = self._fit(bundle, "the result", reserve=0)

    def set_error(self, name: str, message: str, traceback: str) -> None:
        parts = {"name": name, "message": message, "traceback": traceback}
        self.reply["error"] = {
            part: self._cut(valid_text(text), _ERROR_CHARACTERS[part], f"The error's {part}")
            for part, text in parts.items()
        }

    def _fit(self, bundle: Bundle, owner: str, reserve: int) -> Bundle:
        fitted: Bundle = {}
        # Plain text goes first, since every client can show it.
        for mime in sorted(bundle, key=lambda mime: mime != "text/plain"):
            content = bundle[mime]
            room = self._room - reserve
            if mime == "text/plain" and isinstance(content, str):
                limit = min(_PLAIN_TEXT_CHARACTERS, max(100, room // _WIDEST_CHARACTER - 100))
                content = self._cut(content, limit, f"The text of {owner}")
            size = _size_of(mime, content)
            if size <= room:
                fitted[mime] = content
                self._room -= size
            else:
                self._note(
                    f"The {mime[:100]} of {owner} was dropped: "
                    f"a cell's result and displays may take {_BUNDLE_BYTES // _MIB} MiB in all."
                )
        return fitted

    def _cut(self, text: str, limit: int, subject: str) -> str:
        if len(text) <= limit:
            return text
        self._note(f"{subject} was too long, and lost its middle.")
        half = limit // 2
        return f"{text[:half]}\n... {len(text) - 2 * half} characters cut ...\n{text[-half:]}"

    def _note(self, sentence: str) -> None:
        notes = self.reply.setdefault("truncated", [])
        if sentence not in notes and len(notes) < _MAX_NOTES:
            notes.append(sentence)
