"""Where the native parts are. `_native` has the layout of `cmake --install`."""

from __future__ import annotations

from pathlib import Path

from mantlet.errors import NoNativeBuildError

PREFIX = Path(__file__).parent / "_native"


def program_path() -> Path:
    """The `mantlet` program of this package."""
    path = PREFIX / "bin" / "mantlet"
    if not path.is_file():
        raise NoNativeBuildError(
            "This installation of mantlet has no native build, which exists for Linux on x86-64. "
            "Set MANTLET_URL and MANTLET_TOKEN to use a server, or call mantlet.connect()."
        )
    return path
