import json
import signal
import time

import pytest


def test_only_a_last_expression_is_a_result(sandbox):
    assert sandbox.value("x = 6\nx\nx * 7") == "42"
    assert sandbox.value("'é;'  # ;") == "'é;'"
    for code in ("x = 1", "None", "", "# nothing", "'é' ;  # quiet", "for n in [1]:\n    n"):
        assert "result" not in sandbox.run(code)


def test_a_cell_is_the_main_module(sandbox):
    sandbox.value("import pickle\nclass Point: pass")
    assert sandbox.value("__name__, type(pickle.loads(pickle.dumps(Point()))) is Point") == (
        "('__main__', True)"
    )


def test_a_future_import_lasts(sandbox):
    sandbox.value("from __future__ import annotations")
    assert sandbox.value("def f(x: Unknown): pass\nf.__annotations__") == "{'x': 'Unknown'}"


def test_uploads_are_importable_and_replace_no_module(sandbox):
    assert sandbox.run("import pricing")["error"]["name"] == "ModuleNotFoundError"
    (sandbox.folder / "pricing.py").write_text("rate = 2")
    for name in ("json", "random", "ast", "unicodedata", "difflib", "fractions"):
        (sandbox.folder / f"{name}.py").write_text("raise SystemExit('imported')")
    assert sandbox.value("import pricing, fractions\npricing.rate") == "2"
    assert "pricng" in sandbox.run("'é' + pricng")["error"]["traceback"]
    assert sandbox.hibernate() == []
    assert sandbox.value("pricing.rate") == "2"
    assert not (sandbox.folder / "__pycache__").exists()


def test_output_is_in_order_with_that_of_subprocesses(sandbox):
    reply = sandbox.run(
        "import os, subprocess\n"
        "print('a', end='')\nsubprocess.run(['echo', 'b'])\n"
        "print('c', end='')\nos.system('echo d')\n"
        "print('e')\nos.write(1, b'f')\nprint('g', end='')"
    )
    assert reply["stdout"] == "ab\ncd\ne\nfg"


def test_lone_surrogates_become_escapes(sandbox):
    assert sandbox.run(r"print('\ud800')")["stdout"] == "\\ud800\n"
    assert sandbox.run(r"raise ValueError('\ud800')")["error"]["message"] == "\\ud800"
    assert sandbox.value("class A:\n    def __repr__(self): return '\\ud800'\nA()") == "\\ud800"


@pytest.mark.parametrize("harm", ["sys.stdout.close()", "sys.stdout = None", "exit()"])
def test_streams_come_back_after_harm(sandbox, harm):
    sandbox.run(f"import sys\n{harm}")
    assert sandbox.run("print(input())", stdin="back\n")["stdout"] == "back\n"


def test_stdin_lasts_one_cell(sandbox):
    assert sandbox.run("input()", stdin="one\ntwo\n")["result"] == {"text/plain": "'one'"}
    assert sandbox.run("input()")["error"]["name"] == "EOFError"


def test_a_traceback_quotes_earlier_cells_and_hides_the_driver(sandbox):
    sandbox.value("class Bad:\n    def __repr__(self):\n        return 1 / 0")
    error = sandbox.run(
        "import asyncio\nawait asyncio.sleep(0)\n"
        "try:\n    display(Bad())\nexcept Exception as e:\n    raise KeyError('k') from e"
    )["error"]
    assert (error["name"], error["message"]) == ("KeyError", "'k'")
    assert "return 1 / 0" in error["traceback"]
    assert "mantlet_guest" not in error["traceback"]
    assert "asyncio" not in error["traceback"]


@pytest.mark.parametrize("line", ["print 'no'", "return 1", "(yield)"])
def test_a_syntax_error_runs_nothing(sandbox, line):
    error = sandbox.run(f"ran = True\n{line}")["error"]
    assert error["name"] == "SyntaxError"
    assert error["traceback"].startswith('  File "<cell 1>", line 2\n')
    assert line in error["traceback"]
    assert sandbox.value("'ran' in globals()") == "False"


@pytest.mark.parametrize(
    ("code", "name"),
    [
        ("raise SystemExit(2)", "SystemExit"),
        ("import asyncio\nawait asyncio.sleep(0)\nraise SystemExit", "SystemExit"),
        ("def down(): down()\ndown()", "RecursionError"),
        ("class Odd(Exception):\n    def __str__(self): raise SystemExit\nraise Odd", "Odd"),
        ("class No(Exception):\n    def __bool__(self): return False\nraise No", "No"),
        ("'\ud800'", "UnicodeEncodeError"),
    ],
)
def test_any_exception_ends_only_the_cell(sandbox, code, name):
    reply = sandbox.run(code)
    assert (reply["error"]["name"], reply["stderr"]) == (name, "")
    assert sandbox.value("1") == "1"


def test_the_loop_lasts_between_cells_beside_asyncio_run(sandbox):
    sandbox.value(
        "import asyncio\ntask = asyncio.create_task(asyncio.sleep(0.01, 'late'))\n"
        "await asyncio.sleep(0)"
    )
    assert sandbox.value("asyncio.run(asyncio.sleep(0, 'own'))") == "'own'"
    assert sandbox.value("await task") == "'late'"


@pytest.mark.parametrize(
    "code",
    [
        "ready()\nwhile True: pass",
        "ready(); time.sleep(600)",
        "ready(); await asyncio.sleep(600)",
        "class Slow:\n    def __repr__(self): ready(); time.sleep(600)\nSlow()",
        "class Slow:\n    def _repr_html_(self): ready(); time.sleep(600)\nSlow()",
    ],
)
def test_sigint_interrupts_a_cell(sandbox, code):
    sandbox.value("import asyncio, os, time\ndef ready(): os.mkdir('ready')")
    sandbox.send(action="run", code=code, stdin="")
    while not (sandbox.folder / "ready").exists():
        time.sleep(0.005)
    sandbox.process.send_signal(signal.SIGINT)
    assert sandbox.receive()["error"]["name"] == "KeyboardInterrupt"
    assert sandbox.value("await asyncio.sleep(0)\nlen(asyncio.all_tasks())") == "1"


def test_a_storm_of_sigints_never_escapes(sandbox):
    for turn in range(600):
        sandbox.send(action="run", code=["1", "1 / 0", "display(1)"][turn % 3], stdin="")
        for _ in range(turn):
            sandbox.process.send_signal(signal.SIGINT)
        error = sandbox.receive().get("error")
        assert error is None or error["name"] in ("KeyboardInterrupt", "ZeroDivisionError")
    assert sandbox.value("await __import__('asyncio').sleep(0, 2)") == "2"


def test_pools_run_a_function_from_a_cell(sandbox):
    sandbox.value("import multiprocessing, concurrent.futures\ndef cube(n): return n ** 3")
    for pool in ("multiprocessing.Pool", "concurrent.futures.ProcessPoolExecutor"):
        code = f"with {pool}(2) as pool:\n    cubes = list(pool.map(cube, range(4)))\ncubes"
        assert sandbox.value(code) == "[0, 1, 8, 27]"
    assert sandbox.hibernate() == []


@pytest.mark.parametrize(("ending", "status"), [("pass", 0), ("exit(7)", 7), ("1 / 0", 1)])
def test_a_forked_child_exits_at_the_end_of_the_cell(sandbox, ending, status):
    reply = sandbox.run(
        "import os\nprint('once', end='')\n"
        f"if os.fork() == 0:\n    {ending}\nelse:\n    status = os.wait()[1]"
    )
    assert reply["stdout"] == "once"
    assert sandbox.value("os.waitstatus_to_exitcode(status)") == str(status)


def test_rich_representations(sandbox):
    reply = sandbox.run(
        "class Rich:\n"
        "    def __repr__(self): return 'rich'\n"
        "    def _repr_mimebundle_(self, **_): return {'text/html': '<b>', 'a/b': object()}, {}\n"
        "    def _repr_html_(self): return 'second choice'\n"
        "    def _repr_png_(self): return b'\\x89PNG', {'width': 1}\n"
        "    def _repr_json_(self): return {'a': (1, '\\ud800')}\n"
        "    def _repr_latex_(self): raise NotImplementedError\n"
        "display(Rich, 2)\n"
        "display({'text/markdown': '# a', 'application/json': [float('nan')]}, raw=True)\n"
        "Rich()"
    )
    assert reply["result"] == {
        "text/plain": "rich",
        "text/html": "<b>",
        "image/png": "iVBORw==",
        "application/json": {"a": [1, "?"]},
    }
    assert reply["displays"] == [
        {"text/plain": "<class '__main__.Rich'>"},
        {"text/plain": "2"},
        {"text/markdown": "# a"},
    ]


@pytest.mark.parametrize("ending", ["'😀' * 5_000_000", "raise ValueError('😀' * 5_000_000)"])
def test_a_reply_stays_under_its_limit(science, ending):
    reply = science.run(
        f"for _ in range(30): display({{'text/html': 'x' * 1_000_000}}, raw=True)\n{ending}"
    )
    assert len(json.dumps(reply)) < 24 << 20
    assert 10 < len(reply["displays"]) < 30
    assert "characters cut" in str(reply.get("result") or reply["error"])
    assert any("dropped" in note for note in reply["truncated"])
    assert "truncated" not in science.run("'x' * 100_000")
