"""Starts a runtime's zygote: python start.py SETTINGS.

The host may have named a launcher, such as pyenv's, that needs an environment. So the interpreter
that it leads to starts itself again, with only the variables of the settings.
"""

import json
import os
import sys


def own_loader() -> str:
    with open("/proc/self/maps") as maps:
        paths = (line.split(maxsplit=5)[-1].strip() for line in maps)
        return next(path for path in paths if os.path.basename(path).startswith("ld-"))


def start_again(settings: str) -> None:
    environment = json.loads(settings)["environment"]
    environment["PATH"] = os.path.dirname(sys.executable) + ":" + environment["PATH"]
    # Through the loader, so that /proc/self/exe is a file of the system's and not of the user's.
    loader = own_loader()
    os.execve(loader, [loader, sys.executable, __file__, settings, "again"], environment)


if __name__ == "__main__":
    if len(sys.argv) == 2:
        start_again(sys.argv[1])

    from mantlet_guest.zygote import serve

    driver_folder = sys.path.pop(0)
    serve(json.loads(sys.argv.pop(1)), driver_folder)
