"""Measures durable steps on SQLite beside DBOS, and prints Markdown tables."""

import argparse
import os
import platform
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path

from measuring import print_cells, rounded

_HERE = Path(__file__).parent
_ROOT = _HERE.parents[1]
_STRACE = _ROOT / ".toolchain/runtimes/strace/bin/strace"
_TIMES = "\N{MULTIPLICATION SIGN}"
_TARGETS = {64: 5}


@dataclass(frozen=True)
class Contender:
    side: str
    script: str
    style: str


@dataclass(frozen=True)
class Load:
    runs: int
    steps: int


_CONTENDERS = [
    Contender("DBOS", "dbos_side.py", "threads"),
    Contender("DBOS", "dbos_side.py", "asyncio"),
    Contender("Mantlet in Python", "mantlet_side.py", "threads"),
    Contender("Mantlet in Python", "mantlet_side.py", "asyncio"),
    Contender("Mantlet in Node", "mantlet-side.ts", "promises"),
]

Rates = dict[Contender, float]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--samples", type=int, default=3, help="of each figure")
    arguments = parser.parse_args()
    loads = [Load(runs=1, steps=500), Load(runs=64, steps=50)]

    print(f"Python {platform.python_version()}, dbos {version('dbos')}, {os.cpu_count()} cores\n")
    rates = {load: _steps_per_second(load, arguments.samples) for load in loads}
    _print_ratios(rates)
    print()
    _print_contenders(rates)


def _steps_per_second(load: Load, samples: int) -> Rates:
    """Medians. The contenders take turns, so that drift weighs on all alike."""
    seconds: dict[Contender, list[float]] = {each: [] for each in _CONTENDERS}
    for _ in range(samples):
        for contender in _CONTENDERS:
            seconds[contender].append(_take_sample(contender, load))
    return {each: load.runs * load.steps / statistics.median(seconds[each]) for each in seconds}


def _take_sample(contender: Contender, load: Load, launcher: Sequence[str | Path] = ()) -> float:
    interpreter = "node" if contender.script.endswith(".ts") else sys.executable
    # Not in /tmp, which may be in memory, where a sync costs nothing.
    with tempfile.TemporaryDirectory(dir=_ROOT / "build") as folder:
        words = [f"{folder}/store.db", str(load.runs), str(load.steps), contender.style]
        command = [*launcher, interpreter, _HERE / contender.script, *words]
        return float(subprocess.check_output(command))


def _syncs_per_step(contender: Contender, load: Load) -> float:
    """From the difference of two lengths, which leaves out the start and the warm-up."""
    short = Load(load.runs, load.steps // 5)
    extra_syncs = _count_syncs(contender, load) - _count_syncs(contender, short)
    return extra_syncs / (load.runs * (load.steps - short.steps))


def _count_syncs(contender: Contender, load: Load) -> int:
    with tempfile.NamedTemporaryFile("r") as trace:
        options = ["--follow-forks", "--seccomp-bpf", "--trace=fsync,fdatasync"]
        _take_sample(contender, load, [_STRACE, *options, f"--output={trace.name}"])
        return trace.read().count("sync(")


def _print_ratios(rates: dict[Load, Rates]) -> None:
    print_cells("Steps per second", "DBOS", "Mantlet in Python", "Ratio", "Target")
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


def _print_contenders(rates: dict[Load, Rates]) -> None:
    headings = [
        f"{measure}, {load.runs} at once"
        for measure in ("Steps/s", "Syncs a step")
        for load in rates
    ]
    print_cells("Side", "Style", *headings)
    print_cells("---", "---", *["---:"] * len(headings))
    for contender in _CONTENDERS:
        speeds = [rounded(figures[contender]) for figures in rates.values()]
        syncs = [f"{_syncs_per_step(contender, load):.2f}" for load in rates]
        print_cells(contender.side, contender.style, *speeds, *syncs)


if __name__ == "__main__":
    main()
