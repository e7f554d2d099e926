"""What every side does: warm up, time one round of runs, check them, and print the seconds."""

import asyncio
import sys
import time
from collections.abc import Awaitable, Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

# Takes how many runs go at once and their steps, and gives each run's result.
Round = Callable[[int, int], list[object]]


@dataclass(frozen=True)
class Sample:
    database: str
    runs: int
    steps: int
    style: str

    @staticmethod
    def from_arguments() -> "Sample":
        database, runs, steps, style = sys.argv[1:]
        return Sample(database, int(runs), int(steps), style)

    def measure(self, run_round: Round) -> None:
        run_round(self.runs, min(self.steps, 5))
        start = time.perf_counter()
        results = run_round(self.runs, self.steps)
        seconds = time.perf_counter() - start
        if results != [self.steps] * self.runs:
            raise RuntimeError(f"The runs gave {results!r:.200}.")
        print(seconds)


def in_threads(run: Callable[[int], object]) -> Round:
    def run_round(runs: int, steps: int) -> list[object]:
        with ThreadPoolExecutor(runs) as pool:
            return list(pool.map(run, [steps] * runs))

    return run_round


def in_tasks(run: Callable[[int], Awaitable[object]]) -> Round:
    loop = asyncio.new_event_loop()

    async def run_round(runs: int, steps: int) -> list[object]:
        return await asyncio.gather(*(run(steps) for _ in range(runs)))

    return lambda runs, steps: loop.run_until_complete(run_round(runs, steps))
