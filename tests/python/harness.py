"""Calls the driver as a sandbox process does, with lines of JSON in place of the host."""

import json
import os
import signal
import sys
from pathlib import Path

from mantlet_guest import cells, preload, state

home = Path(sys.argv[1])
requests = open(os.dup(0))
replies = open(os.dup(1), "w")


def reply(value):
    print(json.dumps(value), file=replies, flush=True)


def redirect(descriptor, name, mode):
    with open(home / name, mode) as file:
        os.dup2(file.fileno(), descriptor)


def run(code, stdin):
    (home / "stdin").write_text(stdin)
    redirect(0, "stdin", "r")
    redirect(1, "stdout", "w")
    redirect(2, "stderr", "w")
    outcome = interpreter.run(code, len(interpreter.sources.texts) + 1)
    for name in ("stdout", "stderr"):
        outcome[name] = (home / name).read_text(errors="replace")
    reply(outcome)


def save():
    reading, writing = os.pipe()
    child = os.fork()
    if child == 0:
        try:
            with open(writing, "wb") as pipe:
                losses = state.save(interpreter, pipe)
        except BaseException as error:
            losses = [f"save raised {error!r}"]
        (home / "losses").write_text(json.dumps(losses))
        os._exit(0)
    os.close(writing)
    with open(reading, "rb") as pipe:
        (home / "snapshot").write_bytes(pipe.read())
    os.waitpid(child, 0)
    reply(json.loads((home / "losses").read_text()))


def load():
    with open(home / "snapshot", "rb") as file:
        reply(state.load(interpreter, file))


def fork():
    """Carries on in a child, as after a rollback to a checkpoint."""
    if child := os.fork():
        os.waitpid(child, 0)
        os._exit(0)
    reply(None)


signal.signal(signal.SIGINT, signal.SIG_IGN)
redirect(1, "stdout", "w")
redirect(2, "stderr", "w")
missing = preload.preload(sys.argv[2:])
interpreter = cells.Interpreter()
reply(missing)
for line in requests:
    request = json.loads(line)
    {"run": run, "save": save, "load": load, "fork": fork}[request.pop("action")](**request)
