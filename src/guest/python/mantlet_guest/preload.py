"""Does once, in the zygote, the work that each sandbox's first cell would repeat."""

import importlib
import io
import logging
import sys
import warnings
from contextlib import suppress

from . import figures, mime

# What the standard library imports only when first needed, for tracebacks, pools and files.
_LAZY_MODULES = (
    "concurrent.futures.thread",
    "encodings.utf_8_sig",
    "multiprocessing.pool",
    "unicodedata",
)


def preload(names: list[str]) -> list[str]:
    """Imports and warms each module, and returns those that could not be imported."""
    # matplotlib logs a warning while it builds its font cache.
    logging.disable(logging.WARNING)
    try:
        missing = [name for name in names if not _import(name)]
        for name in _LAZY_MODULES:
            _import(name)
        for name, warm in _WARMERS.items():
            if name in sys.modules:
                # Whatever fails here fails again in a cell, where the user can see why.
                with suppress(Exception), warnings.catch_warnings():
                    warnings.simplefilter("ignore")
                    warm()
    finally:
        logging.disable(logging.NOTSET)
    return missing


def _import(name: str) -> bool:
    try:
        importlib.import_module(name)
    except Exception:
        return False
    return True


def _warm_numpy() -> None:
    repr(importlib.import_module("numpy.random").default_rng().random(3))


def _warm_pandas() -> None:
    table = io.StringIO("day,kind,amount\n2000-01-01,a,1.5\n2000-01-02,b,2\n")
    frame = sys.modules["pandas"].read_csv(table, parse_dates=["day"])
    frame.groupby("kind")["amount"].sum()
    frame.describe().to_csv()
    mime.bundle_of(frame)


def _warm_matplotlib() -> None:
    pyplot = importlib.import_module("matplotlib.pyplot")
    try:
        figure, axes = pyplot.subplots(figsize=(2, 2))
        axes.plot([0, 1], label="line")
        axes.legend()
        figures.render(figure)
    finally:
        pyplot.close("all")
    if "pandas" in sys.modules:
        _import("pandas.plotting._matplotlib")


_WARMERS = {"numpy": _warm_numpy, "pandas": _warm_pandas, "matplotlib": _warm_matplotlib}
