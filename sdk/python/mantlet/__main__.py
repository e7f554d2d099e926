"""The `mantlet` command, which is the program that the native wheel carries."""

from __future__ import annotations

import os
import signal
import sys

from mantlet._program import program_path
from mantlet.errors import NoNativeBuildError


def main() -> None:
    try:
        program = program_path()
    except NoNativeBuildError as error:
        print(error, file=sys.stderr)
        sys.exit(2)
    # Python ignores these, and the program would inherit that.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    os.execv(program, ["mantlet", *sys.argv[1:]])


if __name__ == "__main__":
    main()
