"""The wheels of `make dist`, installed. tests/install tries each installer, on later Pythons."""

import json
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
from scene import POLICY, TOKEN, environment

ROOT = Path(__file__).parents[3]
OLDEST = ROOT / ".toolchain/runtimes/python3.10/bin/python"
NATIVE, PURE = "manylinux_2_28_x86_64", "py3-none-any"
EXPECTED = "5\ntoo-much\n42\na\n42\n"


def wheel(tag):
    (found,) = ROOT.glob(f"dist/mantlet-*-{tag}.whl")
    return found


class Project:
    def __init__(self, folder, python, *requirement):
        self.folder = folder
        self.bin = folder / "a venv" / "bin"
        subprocess.run(["uv", "venv", "-q", "--python", python, self.bin.parent], check=True)
        install = ["uv", "pip", "install", "-q", "--no-index", "--no-cache", "--python"]
        subprocess.run([*install, self.bin / "python", *requirement], check=True)
        shutil.copy(Path(__file__).with_name("app.py"), folder)
        (folder / "policy.yaml").write_text(json.dumps(POLICY))

    def run(self, program, *words, **variables):
        own = {"PATH": f"{self.bin}:/usr/bin:/bin", "MANTLET_STATE_DIR": str(self.folder / "state")}
        return subprocess.run(
            [self.bin / program, *words],
            cwd=self.folder,
            env=environment(**own, **variables),
            capture_output=True,
            text=True,
            timeout=120,
        )


def test_the_native_wheel_needs_no_server_on_the_oldest_python(tmp_path):
    project = Project(tmp_path, OLDEST, wheel(NATIVE))
    try:
        app = project.run("python", "app.py", "policy.yaml")
    finally:
        stop = project.run("mantlet", "connect", "--stop")
    assert (app.stderr, app.stdout) == ("", EXPECTED)
    assert stop.returncode == 0


def test_a_daemon_thread_in_the_guard_lets_an_older_python_exit(tmp_path):
    program = """
import threading, mantlet
has_called = threading.Event()
call = mantlet.Guard("policy.yaml").tool(has_called.set)

def keep_calling():
    while True:
        call()

for _ in range(4):
    threading.Thread(target=keep_calling, daemon=True).start()
has_called.wait()
"""
    app = Project(tmp_path, OLDEST, wheel(NATIVE)).run("python", "-c", program)
    assert (app.returncode, app.stderr) == (0, "")


@pytest.mark.parametrize("imports", ["sqlite3, mantlet._core", "mantlet._core, sqlite3"])
def test_python_and_the_store_each_keep_their_own_sqlite(tmp_path, imports):
    project = Project(tmp_path, sys.executable, wheel(NATIVE))
    maps = project.run("python", "-c", f"import {imports}; print(open('/proc/self/maps').read())")
    libraries = {
        line.split(maxsplit=5)[5] for line in maps.stdout.split("\n") if "/libsqlite" in line
    }
    assert sorted("_native" in path for path in libraries) == [False, True]


def test_the_pure_wheel_works_against_a_server_and_says_what_it_lacks(tmp_path, server):
    project = Project(tmp_path, OLDEST, wheel(PURE))
    named = {"MANTLET_URL": server.url, "MANTLET_TOKEN": TOKEN}
    app = project.run("python", "app.py", **named)
    assert (app.stderr, app.stdout) == ("", EXPECTED)

    own_policy = project.run("python", "app.py", "policy.yaml", **named)
    assert own_policy.stdout == ""
    assert "cannot apply this guard's policy" in own_policy.stderr
    alone = project.run("python", "-c", "import mantlet; mantlet.run('')")
    assert "NoNativeBuildError" in alone.stderr
    assert "MANTLET_URL" in project.run("mantlet", "doctor").stderr


def test_a_type_checker_follows_the_installed_package(tmp_path):
    project = Project(tmp_path, sys.executable, wheel(PURE))
    with open(tmp_path / "app.py", "a") as app:
        app.write('refund("5")\nmantlet.run("", limits={"timeout": 1})\n')
    check = ["mypy", "--strict", "--python-executable", project.bin / "python", "app.py"]
    report = subprocess.run(check, cwd=tmp_path, capture_output=True, text=True).stdout
    assert "Found 2 errors in 1 file" in report


def test_both_carry_the_notices_and_only_one_has_binaries():
    native, pure = (zipfile.ZipFile(wheel(tag)).namelist() for tag in (NATIVE, PURE))
    for names in (native, pure):
        assert any(name.endswith("THIRD_PARTY_NOTICES.md") for name in names)
        assert not any("__pycache__" in name for name in names)
    assert "mantlet/_native/bin/mantlet" in native
    assert not any(".so" in name or "_native" in name for name in pure)
