"""Runs the driver as the build ships it, in a process of its own for each sandbox."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import cloudpickle
import pytest

HERE = Path(__file__).parent
SOURCE = HERE.parents[1] / "src/guest/python/mantlet_guest"


class Sandbox:
    def __init__(self, library, home, python=sys.executable, preload=()):
        self.library, self.home, self.python, self.preload = library, home, python, preload
        self.folder = home / "work"
        self.snapshot = home / "snapshot"
        self.folder.mkdir(parents=True)
        self.start()

    def start(self):
        environment = {
            "PATH": os.defpath,
            "PYTHONPATH": str(self.library),
            "MPLBACKEND": "agg",
            "MPLCONFIGDIR": str(self.library / "matplotlib-cache"),
            "OPENBLAS_NUM_THREADS": "1",
        }
        self.process = subprocess.Popen(
            [self.python, HERE / "harness.py", self.home, *self.preload],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            cwd=self.folder,
            env=environment,
            text=True,
        )
        self.missing = self.receive()

    def stop(self):
        self.process.kill()
        self.process.wait()
        self.process.stdin.close()
        self.process.stdout.close()

    def send(self, **request):
        print(json.dumps(request), file=self.process.stdin, flush=True)

    def receive(self):
        line = self.process.stdout.readline()
        assert line, (self.home / "stderr").read_text()
        return json.loads(line)

    def ask(self, **request):
        self.send(**request)
        return self.receive()

    def run(self, code, stdin=""):
        return self.ask(action="run", code=code, stdin=stdin)

    def value(self, code):
        """Runs a cell that must succeed quietly, and returns the text of its result."""
        reply = self.run(code)
        assert "error" not in reply, reply["error"]["traceback"]
        assert reply["stderr"] == ""
        return reply.get("result", {}).get("text/plain")

    def save(self):
        return self.ask(action="save")

    def wake(self):
        self.stop()
        self.start()
        return self.ask(action="load")

    def hibernate(self):
        return self.save() + self.wake()


@pytest.fixture(scope="session")
def library(tmp_path_factory):
    folder = tmp_path_factory.mktemp("library")
    skip = shutil.ignore_patterns("__pycache__", "*.pyi")
    package = shutil.copytree(SOURCE, folder / "mantlet_guest", ignore=skip)
    shutil.copytree(Path(cloudpickle.__file__).parent, package / "cloudpickle", ignore=skip)
    return folder


@pytest.fixture
def make_sandbox(library, tmp_path):
    made = []

    def make(**options):
        made.append(Sandbox(library, tmp_path / str(len(made)), **options))
        return made[-1]

    yield make
    for each in made:
        each.stop()


@pytest.fixture(params=[sys.executable, *os.environ.get("MANTLET_TEST_PYTHONS", "").split()])
def python(request):
    return request.param


@pytest.fixture
def sandbox(make_sandbox, python):
    """One for each Python under test, with the standard library alone."""
    return make_sandbox(python=python)


@pytest.fixture
def science(make_sandbox):
    """One on the Python that has numpy, pandas and matplotlib."""
    return make_sandbox()
