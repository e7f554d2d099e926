"""Starts a runtime's zygote: python start.py SETTINGS.

The host may have named a launcher, such as pyenv's, that needs an environment. So the interpreter
that it leads to starts itself again, with only the variables of the settings.
"""

import json
import os
import sys

_FIRST_GLIBC_WITH_ARGV0 = (2, 33)


def own_loader() -> str:
    with open("/proc/self/maps") as maps:
        paths = (line.split(maxsplit=5)[-1].strip() for line in maps)
        return next(path for path in paths if os.path.basename(path).startswith("ld-"))


def program_words() -> list[str]:
    """The loader follows no link to find $ORIGIN, and Python needs the link to find its venv."""
    release = (os.confstr("CS_GNU_LIBC_VERSION") or "").removeprefix("glibc ")
    if tuple(map(int, release.split(".")[:2])) < _FIRST_GLIBC_WITH_ARGV0:
        return [sys.executable]
    return ["--argv0", sys.executable, os.path.realpath(sys.executable)]


def start_again(settings: str) -> None:
    environment = json.loads(settings)["environment"]
    environment["PATH"] = os.path.dirname(sys.executable) + ":" + environment["PATH"]
    # Through the loader, so that /proc/self/exe is a file of the system's and not of the user's.
    loader = own_loader()
    os.execve(loader, [loader, *program_words(), __file__, settings, "again"], environment)


if __name__ == "__main__":
    if len(sys.argv) == 2:
        start_again(sys.argv[1])

    from mantlet_guest.zygote import serve

    driver_folder = sys.path.pop(0)
    serve(json.loads(sys.argv.pop(1)), driver_folder)
