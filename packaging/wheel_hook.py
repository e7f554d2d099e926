"""Hatchling's hook, which adds the native files to the wheel.

`make dist` names them in MANTLET_WHEEL_NATIVE, or says "none". Under pip or uv, they are built.
"""

import os
import platform
import subprocess
import sys
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

ROOT = Path(__file__).parents[1]
NATIVE_TAG = "cp310-abi3-manylinux_2_28_x86_64"


def runs_native_build() -> bool:
    system = (sys.platform, platform.machine(), platform.libc_ver()[0])
    return system == ("linux", "x86_64", "glibc")


def make(target: str) -> None:
    status = subprocess.call([ROOT / "packaging" / "from-source", target])
    if status != 0:
        # It has said why, and a traceback would bury that.
        sys.exit(status)


def native_files(is_editable: bool) -> Path | None:
    if named := os.environ.get("MANTLET_WHEEL_NATIVE"):
        return None if named == "none" else ROOT / named
    if not runs_native_build():
        return None
    if is_editable:
        # The build leaves them in the package's own folder.
        make("build")
        return None
    make("stage-wheel")
    return ROOT / "build" / "dist" / "wheel"


class NativeFiles(BuildHookInterface):  # type: ignore[misc]  # The linters' Python lacks Hatchling.
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if folder := native_files(is_editable=version == "editable"):
            build_data["force_include"][str(folder)] = "mantlet"
            build_data.update(tag=NATIVE_TAG, pure_python=False)
