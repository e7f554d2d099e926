"""The native module. Import this only where it is needed: without a build, that raises."""

from __future__ import annotations

import os

from mantlet._program import PREFIX, program_path

program_path()

from mantlet import _core as core  # noqa: E402 - a missing build gets the clearer error above.

__all__ = ["JAILER", "WORKER", "core"]

WORKER = str(PREFIX / "lib" / "mantlet" / "mantlet-worker")
JAILER = str(PREFIX / "lib" / "mantlet" / "mantlet-jailer")

os.register_at_fork(
    before=core.before_fork, after_in_parent=core.after_fork, after_in_child=core.after_fork
)
