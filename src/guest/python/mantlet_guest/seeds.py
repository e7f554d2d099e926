"""The global generators of `random` and `numpy.random`.

Each sandbox draws its own numbers until the user seeds a generator. From then on its sequence
carries on through checkpoints and snapshots.
"""

import importlib
import random
import sys
from functools import partial
from types import ModuleType
from typing import Any

from . import hooks

# The functions that get and set the state of each.
_ACCESSORS = {"random": ("getstate", "setstate"), "numpy.random": ("get_state", "set_state")}


class Seeds:
    def __init__(self) -> None:
        self._seeded: set[str] = set()
        self._held: tuple[Any, ...] | None = None
        for name in _ACCESSORS:
            hooks.after_import(name, self._reseed_and_watch)

    def capture(self) -> dict[str, object]:
        return {name: getattr(sys.modules[name], _ACCESSORS[name][0])() for name in self._seeded}

    def restore(self, states: dict[str, object]) -> None:
        for name, state in states.items():
            getattr(importlib.import_module(name), _ACCESSORS[name][1])(state)

    def hold(self) -> None:
        """Before a fork, since `random` reseeds itself in every child."""
        self._held = random.getstate() if "random" in self._seeded else None

    def put_back(self) -> None:
        if self._held is not None:
            random.setstate(self._held)

    def _reseed_and_watch(self, module: ModuleType) -> None:
        name = module.__name__
        module.seed()
        for function in ("seed", _ACCESSORS[name][1]):
            hooks.before_call(module, function, partial(self._seeded.add, name))
