"""Pickles a cell's objects, and puts a `Lost` in the place of each one that cannot be.

cloudpickle supplies classes and the odd built-in types. Functions are done here, because it would
give each a copy of the globals and closure cells that they share.
"""

import enum
import functools
import io
import marshal
import pickle
import sys
import threading
import typing
import weakref
from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress
from importlib.util import MAGIC_NUMBER
from types import CellType, CodeType, FunctionType, ModuleType
from typing import Any

from . import cloudpickle, rebuild
from .lost import Lost, explain

Reduction = Any
Reducer = Callable[[Any], Reduction]

# Objects that are compared by identity or belong to the process, so that a copy would be wrong.
_SINGLETONS = {
    "builtins": ("display",),
    "dataclasses": ("MISSING", "KW_ONLY"),
    "matplotlib": ("rcParams",),
    "numpy.random.mtrand": ("_rand",),
    "os": ("environ",),
    "pandas": ("options",),
    "random": ("_inst",),
    "sys": ("__stdin__", "__stdout__", "__stderr__"),
}

# Objects that would pickle, in part, but are nothing without their thread, process or loop. Each
# comes with a test for having finished, after which nobody misses it.
_RUNNING: dict[tuple[str, str], Callable[[Any], bool]] = {
    ("asyncio", "AbstractEventLoop"): lambda loop: loop.is_closed(),
    ("concurrent.futures.process", "ProcessPoolExecutor"): lambda pool: pool._shutdown_thread,
    ("concurrent.futures.thread", "ThreadPoolExecutor"): lambda pool: pool._shutdown,
    ("multiprocessing.pool", "Pool"): lambda pool: pool._state != "RUN",
    ("multiprocessing.process", "BaseProcess"): lambda process: process._closed,
    ("subprocess", "Popen"): lambda process: process.returncode is not None,
    ("threading", "Thread"): lambda _thread: False,
}

_FILES = (io.FileIO, io.BufferedReader, io.BufferedWriter, io.BufferedRandom, io.TextIOWrapper)
_FUNCTION_ATTRIBUTES = (
    "__name__",
    "__qualname__",
    "__module__",
    "__doc__",
    "__defaults__",
    "__kwdefaults__",
    "__annotations__",
    "__type_params__",
    "__dict__",
)


class Pickler(cloudpickle.Pickler):
    def __init__(self, file: Any) -> None:
        super().__init__(file, protocol=5)
        # The reason for each object that was replaced, by its id. The memo keeps the ids valid.
        self.lost: dict[int, str] = {}
        self._singletons = {
            id(getattr(sys.modules[module], name)): (module, name)
            for module, names in _SINGLETONS.items()
            for name in names
            if hasattr(sys.modules.get(module), name)
        }
        self._running = {
            getattr(sys.modules[module], name): has_finished
            for (module, name), has_finished in _RUNNING.items()
            if module in sys.modules
        }
        self._reducer_for: Callable[[type], Reducer] = functools.cache(self._choose_reducer)

    def reducer_override(self, value: Any) -> Reduction:
        if id(value) in self._singletons:
            return rebuild.attribute, self._singletons[id(value)]
        try:
            return self._reducer_for(type(value))(value)
        except RecursionError:
            raise  # The fault of the whole variable, not of this leaf.
        except Exception as error:
            reason = self.lost[id(value)] = explain(error)
            return Lost, (reason,)

    def _choose_reducer(self, kind: type) -> Reducer:
        if kind is FunctionType:
            return self._reduce_function
        if issubclass(kind, type):
            return self._reduce_class
        if issubclass(kind, ModuleType):
            return self._reduce_module
        for base, has_finished in self._running.items():
            if issubclass(kind, base):
                return functools.partial(_reduce_running, has_finished)
        if reducer := _REDUCERS.get(kind) or self.dispatch_table.get(kind):
            return reducer
        return _reduce_defaultdict if _inherits_defaultdict_reduction(kind) else _reduce_instance

    def _reduce_function(self, function: FunctionType) -> Reduction:
        if _is_importable(function):
            return NotImplemented
        home = sys.modules.get(function.__globals__.get("__name__", ""))
        if home is None or vars(home) is not function.__globals__:
            return super().reducer_override(function)
        attributes = {}
        for name in _FUNCTION_ATTRIBUTES:
            # From Python 3.14, reading annotations evaluates them.
            with suppress(AttributeError, NameError):
                attributes[name] = getattr(function, name)
        arguments = (function.__code__, home, function.__closure__)
        return rebuild.function, arguments, attributes, None, None, rebuild.set_attributes

    def _reduce_class(self, kind: type) -> Reduction:
        reduction = super().reducer_override(kind)
        if reduction is NotImplemented or not issubclass(kind, enum.Enum):
            return reduction
        # cloudpickle remakes members from their values alone, without what __init__ gave them.
        make, arguments, class_state, _, _, fill_class = reduction
        members = {member.name: _own_attributes(member) for member in kind}
        return make, arguments, (fill_class, class_state, members), None, None, rebuild.fill_enum

    def _reduce_module(self, module: ModuleType) -> Reduction:
        if module.__name__ not in sys.modules:
            return self.dispatch_table[ModuleType](module)
        prefix = module.__name__ + "."
        submodules = [name for name in sys.modules if name.startswith(prefix) and "._" not in name]
        return rebuild.module, (module.__name__, submodules)


def _is_importable(value: Any) -> bool:
    if value.__module__ == "__main__":
        return False
    found: object = sys.modules.get(value.__module__)
    for name in value.__qualname__.split("."):
        found = getattr(found, name, None)
    return found is value


def _own_attributes(member: enum.Enum) -> dict[str, object]:
    return {name: value for name, value in vars(member).items() if not name.endswith("_")}


def _reduce_instance(value: Any) -> Reduction:
    reduction = value.__reduce_ex__(5)
    if isinstance(reduction, str) and getattr(value, "__module__", None) == "__main__":
        # It asks to be looked up by name, in the very module that is being saved.
        raise pickle.PicklingError(f"cannot pickle {type(value).__name__!r} object")
    return reduction


def _inherits_defaultdict_reduction(kind: Any) -> bool:
    return (
        kind is not defaultdict
        and kind.__reduce__ is defaultdict.__reduce__
        and kind.__reduce_ex__ is object.__reduce_ex__
    )


def _reduce_defaultdict(value: Any) -> Reduction:
    """Its own would drop the attributes, and pass the factory to whatever __init__ takes first."""
    state = (value.default_factory, dict(dict.items(value)), getattr(value, "__dict__", {}))
    return rebuild.empty_dictionary, (type(value),), state, None, None, rebuild.fill_defaultdict


def _reduce_running(has_finished: Callable[[Any], bool], value: object) -> Reduction:
    reason = f"a {type(value).__name__} cannot be saved"
    if has_finished(value):
        return Lost, (reason,)
    raise pickle.PicklingError(reason)


def _reduce_code(code: CodeType) -> Reduction:
    return rebuild.code, (MAGIC_NUMBER, marshal.dumps(code), rebuild.origin_of(code))


def _reduce_cell(cell: CellType) -> Reduction:
    try:
        contents = {"cell_contents": cell.cell_contents}
    except ValueError:
        contents = {}
    return rebuild.cell, (), contents, None, None, rebuild.set_attributes


def _reduce_cached(function: Any) -> Reduction:
    if _is_importable(function):
        return NotImplemented
    parameters = function.cache_parameters()
    attributes = {key: value for key, value in vars(function).items() if key != "cache_parameters"}
    arguments = (function.__wrapped__, parameters["maxsize"], parameters["typed"])
    return rebuild.cached, arguments, attributes


def _reduce_file(file: Any) -> Reduction:
    if not file.closed:
        raise pickle.PicklingError("an open file cannot be saved")
    return rebuild.closed_file, (getattr(file, "name", None), isinstance(file, io.TextIOBase))


def _reduce_weak_dictionary(dictionary: Any) -> Reduction:
    return type(dictionary), (), None, None, iter(list(dictionary.items()))


def _reduce_new_type(new_type: Any) -> Reduction:
    if _is_importable(new_type):
        return NotImplemented
    return typing.NewType, (new_type.__name__, new_type.__supertype__), vars(new_type)


_REDUCERS: dict[Any, Reducer] = {
    CellType: _reduce_cell,
    CodeType: _reduce_code,
    type(functools.cache(len)): _reduce_cached,
    type(threading.Lock()): lambda _lock: (rebuild.lock, (False,)),
    type(threading.RLock()): lambda _lock: (rebuild.lock, (True,)),
    typing.NewType: _reduce_new_type,
    weakref.WeakKeyDictionary: _reduce_weak_dictionary,
    weakref.WeakValueDictionary: _reduce_weak_dictionary,
    **dict.fromkeys(_FILES, _reduce_file),
}
