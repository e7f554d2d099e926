"""How much to measure, and the tools that every topic uses."""

import time
from collections.abc import Callable
from dataclasses import dataclass


@dataclass(frozen=True)
class Scale:
    samples: int
    in_a_row: int
    alive: int
    # For each sample.
    prints: int
    megabytes: int
    hibernated: int
    # Long enough for what a side does after its reply to be over.
    pause_seconds: float


FULL = Scale(
    samples=5,
    in_a_row=50,
    alive=100,
    prints=200,
    megabytes=100,
    hibernated=10_000,
    pause_seconds=0.5,
)
QUICK = Scale(
    samples=1, in_a_row=1, alive=2, prints=5, megabytes=2, hibernated=6, pause_seconds=0.01
)


def milliseconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return (time.perf_counter() - start) * 1000


def check(got: object, expected: object) -> None:
    if got != expected:
        raise RuntimeError(f"A result is {got!r:.200} and not {expected!r:.200}.")


def rounded(figure: float) -> str:
    return f"{float(f'{figure:.3g}'):,g}"


def print_cells(*cells: str) -> None:
    print(f"| {' | '.join(cells)} |", flush=True)
