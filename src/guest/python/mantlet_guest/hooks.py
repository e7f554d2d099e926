"""Ways to hear of what a cell does with a library."""

import functools
import importlib.util
import sys
from collections.abc import Callable
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any


def replace(owner: ModuleType | type, name: str, function: Callable[..., object]) -> None:
    """Puts `function` in the place of another, under a name by which pickle finds it."""
    functools.update_wrapper(function, getattr(owner, name))
    if isinstance(owner, ModuleType):
        function.__module__ = owner.__name__
        function.__qualname__ = name
    setattr(owner, name, function)


def before_call(owner: ModuleType | type, name: str, callback: Callable[[], None]) -> None:
    original = getattr(owner, name)

    def announced(*args: object, **kwargs: object) -> object:
        callback()
        return original(*args, **kwargs)

    replace(owner, name, announced)


def after_import(name: str, callback: Callable[[ModuleType], None]) -> None:
    """Calls back now if the module is loaded, and otherwise once a cell imports it."""
    if name in sys.modules:
        callback(sys.modules[name])
    else:
        sys.meta_path.insert(0, _ImportWatcher(name, callback))


class _ImportWatcher:
    def __init__(self, name: str, callback: Callable[[ModuleType], None]) -> None:
        self._name = name
        self._callback = callback
        self._searching = False

    def find_spec(self, name: str, *_where: object) -> ModuleSpec | None:
        if name != self._name or self._searching:
            return None
        self._searching = True
        try:
            spec = importlib.util.find_spec(name)
        finally:
            self._searching = False
        if spec is not None and spec.loader is not None:
            self._watch(spec.loader)
        return spec

    def _watch(self, loader: Any) -> None:
        execute = loader.exec_module

        def execute_and_call_back(module: ModuleType) -> None:
            execute(module)
            if module.__name__ == self._name:
                self._callback(module)

        loader.exec_module = execute_and_call_back
