import signal
import subprocess

import pytest
from scene import TOKEN, output_of, start_python

from mantlet._http import Request
from mantlet._program import program_path

SPIN = """
import asyncio, pathlib, signal, time, mantlet, mantlet.aio
signal.signal(signal.SIGINT, signal.default_int_handler)

def descendants(pid):
    lists = pathlib.Path(f"/proc/{pid}/task").glob("*/children")
    children = [child for each in lists for child in each.read_text().split()]
    return children + [further for child in children for further in descendants(child)]

def is_spinning():
    try:
        states = [pathlib.Path(f"/proc/{pid}/stat").read_text() for pid in descendants("self")]
        return any(") R " in state for state in states)
    except OSError:
        return True

def show(line):
    print(line.text, flush=True)

options = {"on_console": show, "limits": {"timeout_ms": 600_000}}
source = "console.log('started'); await new Promise((go) => setTimeout(go)); for (;;);"
try:
    CALL
except KeyboardInterrupt:
    while is_spinning():
        time.sleep(0.01)
    print("stopped", mantlet.run("return 1").value)
"""


@pytest.mark.parametrize(
    "call", ["mantlet.run(source, **options)", "asyncio.run(mantlet.aio.run(source, **options))"]
)
def test_ctrl_c_kills_the_program_and_leaves_the_package_working(call, where, server):
    variables = {"MANTLET_URL": server.url, "MANTLET_TOKEN": TOKEN} if where == "server" else {}
    process = start_python(SPIN.replace("CALL", call), **variables)
    try:
        assert process.stdout.readline() == "started\n"
        process.send_signal(signal.SIGINT)
        assert process.communicate(timeout=60)[0] == "stopped 1\n"
    finally:
        process.kill()
    if where == "server":
        newest = Request("GET", "/v1/runs", {"status": "all", "pageSize": 2})
        _, stopped = server.client.request(newest)["items"]
        assert stopped["status"] == "cancelled"


def test_native_code_loads_only_when_it_is_needed():
    program = """
import sys, mantlet, mantlet.aio
print("mantlet._core" in sys.modules, mantlet.run("return 1").value, "mantlet._core" in sys.modules)
"""
    assert output_of(program) == "False 1 True"


def test_forked_children_use_a_guard_that_their_parent_has_used(tmp_path):
    program = f"""
import multiprocessing, mantlet, scene
guard = scene.local_guard({str(tmp_path)!r})

def work(n):
    functions = {{"h.f": abs}}
    return mantlet.run("return h.f(input)", input=n, host_functions=functions, guard=guard).value

work(0)
with multiprocessing.get_context("fork").Pool(3) as pool:
    theirs = pool.map_async(work, range(30))
    print(sum(map(work, range(30))), sum(theirs.get()))
"""
    assert output_of(program) == "435 435"
    verify = [program_path(), "audit", "verify", "--json", "--state-dir", tmp_path]
    assert '"entries":122' in subprocess.check_output(verify, text=True).replace(" ", "")
