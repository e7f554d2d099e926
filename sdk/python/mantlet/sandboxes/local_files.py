"""Writing what comes from a sandbox, which chooses both the names and the contents."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

from mantlet.errors import MantletError


def place_in(folder: Path, path: str) -> Path:
    """Where a sandbox's `path` goes. Neither it nor a link in `folder` may lead outside."""
    steps = path.split("/")
    place = folder.joinpath(*steps)
    is_plain = all(step not in ("", ".", "..") for step in steps)
    if os.name == "nt":
        is_plain = is_plain and all(map(is_plain_on_windows, steps))
    # A link at the end is replaced, and not followed.
    if not is_plain or not place.parent.resolve().is_relative_to(folder.resolve()):
        raise MantletError(f"The file {path!r} would not be inside {folder}.", "file.unsafe_path")
    return place


def is_plain_on_windows(name: str) -> bool:
    """There a name can be a path, a drive, a stream or a device, and loses its last dots."""
    stem = name.partition(".")[0].rstrip(" ").upper()
    is_device = stem in ("CON", "PRN", "AUX", "NUL", "CONIN$", "CONOUT$") or (
        stem[:3] in ("COM", "LPT") and len(stem) == 4 and stem[3].isdigit()
    )
    return not (is_device or "\\" in name or ":" in name or name.endswith((".", " ")))


@contextlib.contextmanager
def replacing(place: Path) -> Iterator[BinaryIO]:
    """A file that takes its name only once it is whole."""
    draft = place.with_name(f".mantlet-{os.urandom(8).hex()}.part")
    try:
        with open(draft, "xb") as file:
            yield file
        draft.replace(place)
    finally:
        draft.unlink(missing_ok=True)
