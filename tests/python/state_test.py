import importlib.util
import shutil
from pathlib import Path
from textwrap import dedent

import pytest

# A cell, and an expression that is true after it.
SURVIVORS = {
    "submodules": ("import xml.dom.minidom", "xml.dom.minidom.parseString('<a/>') is not None"),
    "aliases and cycles": ("a = []; b = {'a': a}; a.append(b)", "b['a'] is a and a[0] is b"),
    "a subclass of defaultdict": (
        """
        import collections
        class Tally(collections.defaultdict):
            def __init__(self, title): super().__init__(list); self.title = title
        tally = Tally('votes'); tally['self'].append(tally)
        """,
        "tally.title == 'votes' and tally['self'][0] is tally and tally['new'] == []",
    ),
    "live globals": (
        "def get(): return rate\nfs = [lambda: rate]",
        "(rate := 2) == get() == fs[0]()",
    ),
    "shared cells": (
        """
        def make():
            n = 0
            def bump():
                nonlocal n
                n += 1
            def down(k): return down(k - 1) if k else n
            return bump, down
        bump, down = make()
        """,
        "bump() or down(3) == 1",
    ),
    "classes": (
        """
        import abc, functools
        class Base(abc.ABC):
            @abc.abstractmethod
            def size(self): return 1
        class Leaf(Base):
            __slots__ = ('x',)
            def size(self): return super().size() + self.x
            @functools.cached_property
            def twice(self): return 2 * self.size()
        leaf = Leaf(); leaf.x = 2
        """,
        "isinstance(leaf, Base) and type(leaf) is Leaf and leaf.twice == 6",
    ),
    "dataclasses": (
        """
        from dataclasses import *
        @dataclass(frozen=True)
        class Row:
            key: int
            tags: tuple = field(default_factory=tuple)
        rows = {Row(1)}
        """,
        "Row(1) in rows and fields(Row)[0].default is MISSING and repr(Row(2)).endswith('())')",
    ),
    "enums": (
        """
        import enum
        class Planet(enum.Enum):
            EARTH = (6, 1)
            HOME = (6, 1)
            def __init__(self, mass, moons): self.mass = mass
        class Mode(enum.Flag):
            R = 1
            W = 2
        home, both = Planet.EARTH, Mode.R | Mode.W
        """,
        "home is Planet.HOME is Planet((6, 1)) and home.mass == 6 and Mode.W in both",
    ),
    "typing": (
        """
        from typing import Generic, NamedTuple, NewType, TypedDict, TypeVar
        T = TypeVar('T'); Id = NewType('Id', int)
        class Box(Generic[T]): pass
        class Pair(NamedTuple):
            a: Id
        class Shape(TypedDict):
            a: int
        pair = Pair(1)
        """,
        "pair == Pair(Id(1)) and Box[int]() is not None and Shape(a=1) == {'a': 1}",
    ),
    "decorators": (
        """
        import contextlib, functools
        @functools.lru_cache(maxsize=99)
        def fib(n): return n if n < 2 else fib(n - 1) + fib(n - 2)
        @contextlib.contextmanager
        def one(): yield 1
        @functools.singledispatch
        def kind(x): return 'any'
        @kind.register
        def _(x: int): return 'int'
        """,
        "fib(80) > 0 and fib.cache_info().maxsize == 99 and one().__enter__() and kind(1) == 'int'",
    ),
    "process objects": (
        """
        import os, sys, threading
        from os import environ, system
        from random import random, seed
        out, lock, show = sys.stdout, threading.Lock(), display
        """,
        "out is sys.stdout and environ is os.environ and lock.acquire()"
        " and (seed(1) or random()) == (seed(1) or random())",
    ),
    "settings": (
        """
        import os, sys, warnings
        os.mkdir('sub'); os.chdir('sub')
        os.environ['MINE'] = 'é'; del os.environ['MPLBACKEND']
        sys.path.insert(0, '/first'); sys.setrecursionlimit(1234)
        warnings.filterwarnings('ignore', 'hush')
        """,
        "os.getcwd().endswith('/sub') and os.getenv('MINE') == 'é' and not os.getenv('MPLBACKEND')"
        " and sys.path[0] == '/first' and sys.getrecursionlimit() == 1234"
        " and not warnings.warn('hush')",
    ),
    "closed files": (
        "with open('log', 'w') as log, open('log', 'rb') as raw: log.write('kept')",
        "log.closed and raw.closed and log.name == 'log' and open('log').read() == 'kept'",
    ),
}

# What fixtures/state-1.bin holds. These load on any Python, whichever one saved them.
PINNED = ("submodules", "aliases and cycles", "live globals", "shared cells", "classes")


def names(losses):
    return [loss.partition(" (")[0] for loss in losses]


@pytest.mark.parametrize("kind", SURVIVORS)
def test_survives_two_hibernations(sandbox, kind):
    cell, check = SURVIVORS[kind]
    sandbox.value(dedent(cell))
    assert sandbox.hibernate() == []
    assert sandbox.hibernate() == []
    assert sandbox.value(check) == "True"


def test_a_stream_of_version_1_is_opened(sandbox):
    shutil.copy(Path(__file__).parent / "fixtures/state-1.bin", sandbox.snapshot)
    assert sandbox.wake() == []
    for kind in PINNED:
        assert sandbox.value(SURVIVORS[kind][1]) == "True", kind


def test_a_traceback_quotes_a_cell_from_before(sandbox):
    sandbox.value("def fail():\n    return 1 / 0")
    sandbox.hibernate()
    traceback = sandbox.run("fail()")["error"]["traceback"]
    assert '"<cell 2>"' in traceback
    assert "return 1 / 0" in traceback


def test_what_cannot_be_saved_is_named_and_the_rest_is_kept(sandbox):
    sandbox.value(
        "lazy = (n for n in [1]); alias = lazy\n"
        "holder = {'rows': [1], 'lazy': (n for n in [1])}\n"
        "log = open('log', 'w'); log.write('kept'); log.flush()"
    )
    assert names(sandbox.hibernate()) == ["lazy", "alias", "part of holder", "log"]
    assert sandbox.value("holder['rows'], open('log').read()") == "([1], 'kept')"
    assert sandbox.run("lazy")["error"]["name"] == "NameError"
    assert "generator" in sandbox.run("list(holder['lazy'])")["error"]["message"]
    assert sandbox.hibernate() == []


def test_a_pickle_that_fails_half_way_spoils_no_other(sandbox):
    sandbox.value(
        "before = ['before']\n"
        "deep = [['shared'], bytes(200_000), []]; shared = deep[0]\n"
        "for _ in range(200_000): deep[2] = [deep[2]]\n"
        "after = [before, shared, shared]"
    )
    assert sandbox.hibernate() == ["deep (nested too deeply)"]
    assert sandbox.value("after, after[0] is before, after[1] is after[2] is shared") == (
        "([['before'], ['shared'], ['shared']], True, True)"
    )


def test_what_cannot_be_loaded_is_named_and_the_rest_is_kept(sandbox):
    (sandbox.folder / "gone.py").write_text("class Thing(list): pass")
    sandbox.value(
        "import gone\n"
        "thing = gone.Thing([[1], 2]); inner = thing[0]; mixed = [thing, inner]\n"
        "class Fussy:\n    def __setstate__(self, state): raise SystemExit('no')\n"
        "fussy = Fussy(); fussy.a = inner; again = fussy\n"
        "class Child(gone.Thing): pass\n"
        "def last(): return inner"
    )
    assert sandbox.save() == []
    (sandbox.folder / "gone.py").unlink()
    losses = sandbox.wake()
    assert names(losses) == ["gone", "thing", "part of mixed", "fussy", "again", "Child"]
    assert "No module named 'gone'" in losses[0]
    assert sandbox.value("last(), mixed[1] is inner") == "([1], True)"


def test_foreign_bytecode_is_compiled_again_or_lost(science):
    science.value("data = [1]\ndef get(): return data\nexec('def made(): pass')")
    science.save()
    saved = science.snapshot.read_bytes()
    science.snapshot.write_bytes(saved.replace(importlib.util.MAGIC_NUMBER, b"\0\0\r\n"))
    assert science.wake() == ["made (compiled by another version of Python)"]
    assert science.value("get() is data") == "True"


def test_state_moves_to_another_python(science, python):
    science.value(
        "import collections\ncounts = collections.Counter('aab')\n"
        "class Tally:\n    def top(self): return [key for key in counts][0]\ntally = Tally()"
    )
    science.save()
    science.python = python
    assert science.wake() == []
    assert science.value("tally.top()") == "'a'"


@pytest.mark.parametrize(
    "damage",
    [lambda _: b"", lambda saved: saved[:-20], lambda saved: saved.replace(b" 1\n", b" 2\n", 1)],
)
def test_an_unreadable_stream_is_reported(science, damage):
    science.value("x = 1")
    science.save()
    science.snapshot.write_bytes(damage(science.snapshot.read_bytes()))
    assert names(science.wake()) == ["all variables"]
    assert science.value("2") == "2"


@pytest.mark.parametrize("preload", [(), ("numpy",)])
@pytest.mark.parametrize("module", ["random", "numpy.random"])
def test_a_random_sequence_carries_on_only_if_seeded(make_sandbox, module, preload):
    sandbox = make_sandbox(preload=preload)
    sandbox.value(f"import {module} as source\nsource.random()")
    sandbox.save()
    draws = {(*sandbox.wake(), sandbox.value("source.random()")) for _ in range(2)}
    assert len(draws) == 2

    expected = sandbox.value("source.seed(7); source.random()")
    sandbox.value("source.seed(7)")
    assert sandbox.hibernate() == []
    sandbox.ask(action="fork")
    assert sandbox.hibernate() == []
    assert sandbox.value("source.random()") == expected


def test_frames_figures_and_their_options_survive(science):
    science.value(
        "import numpy as np, pandas as pd, matplotlib.pyplot as plt\n"
        "df = pd.DataFrame({'n': np.arange(50_000.0), 's': 'a'}); groups = df.groupby('s')\n"
        "grid = np.asfortranarray(np.ones((300, 300))); ax = df.head().plot()\n"
        "pd.set_option('display.max_rows', 7); plt.rcParams['font.size'] = 5\n"
        "np.set_printoptions(precision=2)"
    )
    assert science.hibernate() == []
    reply = science.run("grid += 1; df.loc[0, 'n'] = 5\nax.figure")
    assert (reply.get("error"), len(reply["displays"])) == (None, 1)
    assert science.value("pd.options.display.max_rows, plt.rcParams['font.size']") == "(7, 5.0)"
    assert science.value("np.array([grid.mean() / 3, len(groups)])") == "array([0.67, 1.  ])"


def test_a_large_frame_loads_without_a_second_copy(make_sandbox):
    sandbox = make_sandbox(preload=("numpy", "pandas"))
    peak = "int(open('/proc/self/status').read().split('VmHWM:')[1].split()[0]) // 1000"
    before = int(sandbox.value(peak))
    sandbox.value("import numpy, pandas\ndf = pandas.DataFrame(numpy.ones((1_250_000, 10)))")
    assert sandbox.hibernate() == []
    assert 90 < int(sandbox.value(peak)) - before < 130
