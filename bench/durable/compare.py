"""Measures durable steps beside DBOS, and prints Markdown tables for each kind of database."""

import argparse
import os
import platform
import secrets
import statistics
import subprocess
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from importlib.metadata import version
from pathlib import Path

from databases import Databases, Postgresql, Sqlite
from measuring import print_cells, rounded

_HERE = Path(__file__).parent
_TIMES = "\N{MULTIPLICATION SIGN}"
_TARGETS = {64: 5}


@dataclass(frozen=True)
class Contender:
    side: str
    script: str
    style: str
    # Of DBOS's connections to PostgreSQL.
    pool_size: int | None = None

    @property
    def manner(self) -> str:
        return f"{self.style}, pool of {self.pool_size}" if self.pool_size else self.style


@dataclass(frozen=True)
class Load:
    runs: int
    steps: int


_dbos = partial(Contender, "DBOS", "dbos_side.py")
_MANTLET = [
    Contender("Mantlet in Python", "mantlet_side.py", "threads"),
    Contender("Mantlet in Python", "mantlet_side.py", "asyncio"),
    Contender("Mantlet in Node", "mantlet-side.ts", "promises"),
]
_TOPICS: dict[str, tuple[type[Databases], list[Contender]]] = {
    "sqlite": (Sqlite, [_dbos("threads"), _dbos("asyncio")]),
    "postgresql": (Postgresql, [_dbos("threads", 4), _dbos("threads", 20), _dbos("asyncio", 4)]),
}
_LOADS = [Load(runs=1, steps=500), Load(runs=64, steps=50)]

Rates = dict[Contender, float]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("topics", nargs="*", choices=_TOPICS, help="all by default")
    parser.add_argument("--samples", type=int, default=3, help="of each figure")
    arguments = parser.parse_args()

    print(f"Python {platform.python_version()}, dbos {version('dbos')}, {os.cpu_count()} cores")
    for topic in arguments.topics or _TOPICS:
        kind, peers = _TOPICS[topic]
        databases = kind()
        rates = {
            load: _steps_per_second(databases, [*peers, *_MANTLET], load, arguments.samples)
            for load in _LOADS
        }
        print()
        _print_ratios(databases, rates)
        print()
        _print_contenders(databases, rates)


def _steps_per_second(
    databases: Databases, contenders: list[Contender], load: Load, samples: int
) -> Rates:
    """Medians. The contenders take turns, so that drift weighs on all alike."""
    seconds: dict[Contender, list[float]] = {each: [] for each in contenders}
    for _ in range(samples):
        for contender in contenders:
            seconds[contender].append(_take_sample(databases, contender, load))
    return {each: load.runs * load.steps / statistics.median(seconds[each]) for each in seconds}


def _take_sample(
    databases: Databases, contender: Contender, load: Load, launcher: Sequence[str | Path] = ()
) -> float:
    interpreter = "node" if contender.script.endswith(".ts") else sys.executable
    variables = {"MANTLET_SECRET_KEY": secrets.token_hex(), "POOL_SIZE": str(contender.pool_size)}
    with databases.fresh() as database:
        words = [database, str(load.runs), str(load.steps), contender.style]
        command = [*launcher, interpreter, _HERE / contender.script, *words]
        return float(subprocess.check_output(command, env=os.environ | variables))


def _syncs_per_step(databases: Databases, contender: Contender, load: Load) -> float:
    """From the difference of two lengths, which leaves out the start and the warm-up."""

    def count(steps: int) -> int:
        shortened = Load(load.runs, steps)
        return databases.count_syncs(partial(_take_sample, databases, contender, shortened))

    short, long = load.steps // 10, load.steps // 2
    return (count(long) - count(short)) / (load.runs * (long - short))


def _print_ratios(databases: Databases, rates: dict[Load, Rates]) -> None:
    heading = f"Steps per second on {databases.title}"
    print_cells(heading, "DBOS", "Mantlet in Python", "Ratio", "Target")
    print_cells("---", "---:", "---:", "---:", "---")
    for load, figures in rates.items():
        theirs, ours = (_best(figures, side) for side in ("DBOS", "Mantlet in Python"))
        ratio = ours / theirs
        target = _TARGETS.get(load.runs)
        verdict = (
            f"{target}{_TIMES}, {'met' if ratio >= target else 'missed'}" if target else "none"
        )
        work = f"{load.runs} at once"
        print_cells(work, rounded(theirs), rounded(ours), f"{rounded(ratio)}{_TIMES}", verdict)


def _best(rates: Rates, side: str) -> float:
    return max(rate for contender, rate in rates.items() if contender.side == side)


def _print_contenders(databases: Databases, rates: dict[Load, Rates]) -> None:
    headings = [
        f"{measure}, {load.runs} at once"
        for measure in ("Steps/s", "Syncs a step")
        for load in rates
    ]
    print_cells(f"Each side on {databases.title}", "Style", *headings)
    print_cells("---", "---", *["---:"] * len(headings))
    for contender in rates[_LOADS[0]]:
        speeds = [rounded(figures[contender]) for figures in rates.values()]
        syncs = [f"{_syncs_per_step(databases, contender, load):.2f}" for load in rates]
        print_cells(contender.side, contender.manner, *speeds, *syncs)


if __name__ == "__main__":
    main()
