"""Turns matplotlib's figures into displays.

`show` is replaced rather than given a backend of its own, which `matplotlib.use("Agg")` would
switch off and a subprocess could not import.
"""

import io
import sys
import warnings
from collections.abc import Callable
from types import ModuleType
from typing import Any

from . import hooks, mime


def is_figure(value: object) -> bool:
    module = sys.modules.get("matplotlib.figure")
    return module is not None and issubclass(type(value), module.Figure)


def render(figure: Any) -> mime.Bundle:
    picture = io.BytesIO()
    with warnings.catch_warnings():
        # Cropping is our choice, so a layout that cannot be cropped is not the user's concern.
        warnings.filterwarnings("ignore", message=".*(tight|constrained).layout")
        figure.savefig(picture, format="png", dpi="figure", bbox_inches="tight")
    return mime.normalized({"image/png": picture.getvalue()})


class Figures:
    def __init__(self, publish: Callable[[mime.Bundle], None]) -> None:
        self._publish = publish
        self._pyplot: ModuleType | None = None
        self._shown: list[object] = []
        hooks.after_import("matplotlib.pyplot", self._take_over_show)

    def show(self, figure: object) -> None:
        self._shown.append(figure)
        try:
            self._publish(render(figure))
        finally:
            if self._pyplot is not None:
                self._pyplot.close(figure)

    def show_once(self, figure: object) -> None:
        if figure not in self._shown:
            self.show(figure)

    def show_open(self) -> None:
        if self._pyplot is not None:
            for number in self._pyplot.get_fignums():
                self.show(self._pyplot.figure(number))

    def end_cell(self) -> None:
        self._shown.clear()
        if self._pyplot is not None and self._pyplot.get_fignums():
            self._pyplot.close("all")

    def _take_over_show(self, pyplot: ModuleType) -> None:
        self._pyplot = pyplot
        hooks.replace(pyplot, "show", lambda *_args, **_options: self.show_open())
        hooks.replace(pyplot.Figure, "show", lambda figure, *_args, **_options: self.show(figure))
