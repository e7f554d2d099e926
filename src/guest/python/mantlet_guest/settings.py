"""What a cell changes outside its variables, and would expect to find again.

Where a setting has many parts, only the changed ones are kept, so that the rest follow the runtime.
"""

import importlib
import os
import sys
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from .cells import Interpreter


@dataclass(frozen=True)
class Setting:
    # Returns nothing, or something empty, when there is nothing to keep.
    capture: Callable[[Interpreter], Any]
    restore: Callable[[Interpreter, Any], object]


def _restore_sources(interpreter: Interpreter, texts: list[str]) -> None:
    for text in texts:
        interpreter.sources.add(text)


def _capture_environment(interpreter: Interpreter) -> dict[bytes, bytes | None]:
    before, now = interpreter.initial_environment, os.environb
    return {name: now.get(name) for name in {*before, *now} if before.get(name) != now.get(name)}


def _restore_environment(_: Interpreter, changes: dict[bytes, bytes | None]) -> None:
    for name, value in changes.items():
        if value is None:
            os.environb.pop(name, None)
        else:
            os.environb[name] = value


def _capture_path(interpreter: Interpreter) -> tuple[list[str], list[str]] | None:
    initial = interpreter.initial_path
    return None if sys.path == initial else (initial, list(sys.path))


def _restore_path(_: Interpreter, paths: tuple[list[str], list[str]]) -> None:
    initial, changed = paths
    if sys.path == initial:
        sys.path[:] = changed
        return
    # The runtime has moved, so only the user's own entries still mean anything.
    first_kept = next((index for index, entry in enumerate(changed) if entry in initial), 0)
    sys.path[:0] = changed[:first_kept]
    sys.path.extend(entry for entry in changed[first_kept:] if entry not in initial)


def _capture_warning_filters(interpreter: Interpreter) -> list[Any]:
    return [entry for entry in warnings.filters if entry not in interpreter.initial_filters]


def _restore_warning_filters(_: Interpreter, filters: list[Any]) -> None:
    for action, message, category, module, line in reversed(filters):
        message, module = (getattr(part, "pattern", part) or "" for part in (message, module))
        warnings.filterwarnings(action, message, category, module, line)


def _capture_numpy(_: Interpreter) -> dict[str, Any] | None:
    numpy = sys.modules.get("numpy")
    return numpy.get_printoptions() if numpy else None


def _restore_numpy(_: Interpreter, options: dict[str, Any]) -> None:
    numpy = importlib.import_module("numpy")
    known = numpy.get_printoptions()
    numpy.set_printoptions(**{name: value for name, value in options.items() if name in known})


def _capture_pandas(_: Interpreter) -> dict[str, Any] | None:
    config = sys.modules.get("pandas._config.config")
    if config is None:
        return None
    changed = {}
    for name, option in config._registered_options.items():
        if name not in config._deprecated_options and config.get_option(name) != option.defval:
            changed[name] = config.get_option(name)
    return changed


def _restore_pandas(_: Interpreter, options: dict[str, Any]) -> None:
    for name, value in options.items():
        importlib.import_module("pandas").set_option(name, value)


def _capture_matplotlib(_: Interpreter) -> dict[str, Any] | None:
    matplotlib = sys.modules.get("matplotlib")
    if matplotlib is None:
        return None
    now, before = matplotlib.rcParams, matplotlib.rcParamsOrig
    names = [name for name in now if not name.startswith("backend")]
    return {name: now[name] for name in names if now[name] != before.get(name)}


def _restore_matplotlib(_: Interpreter, parameters: dict[str, Any]) -> None:
    importlib.import_module("matplotlib").rcParams.update(parameters)


# What loading a variable may depend on.
BEFORE_VARIABLES = {
    "the source of earlier cells": Setting(lambda it: it.sources.texts, _restore_sources),
    "the current folder": Setting(lambda _: os.getcwd(), lambda _, folder: os.chdir(folder)),
    "os.environ": Setting(_capture_environment, _restore_environment),
    "sys.path": Setting(_capture_path, _restore_path),
    "the recursion limit": Setting(
        lambda _: sys.getrecursionlimit(), lambda _, limit: sys.setrecursionlimit(limit)
    ),
}

# What the imports made while loading variables could disturb.
AFTER_VARIABLES = {
    "the random seeds": Setting(lambda it: it.seeds.capture(), lambda it, s: it.seeds.restore(s)),
    "numpy's print options": Setting(_capture_numpy, _restore_numpy),
    "pandas' options": Setting(_capture_pandas, _restore_pandas),
    "matplotlib's rcParams": Setting(_capture_matplotlib, _restore_matplotlib),
    "the warning filters": Setting(_capture_warning_filters, _restore_warning_filters),
}
