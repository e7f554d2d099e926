"""One sample of Mantlet's Python package. The style is `threads` or `asyncio`."""

from sample import Round, Sample, in_tasks, in_threads

import mantlet
import mantlet.aio

_SOURCE = "let n = 0; for (let i = 0; i < input; i++) n = await work.step(n); return n;"


def main() -> None:
    sample = Sample.from_arguments()
    sample.measure(_with_asyncio(sample) if sample.style == "asyncio" else _with_threads(sample))


def _with_threads(sample: Sample) -> Round:
    runner = mantlet.Runner(store=sample.database, limits={"max_bridge_requests": sample.steps})

    def step(n: int) -> int:
        return n + 1

    def count(steps: int) -> object:
        return runner.run(_SOURCE, input=steps, host_functions={"work.step": step}).value

    return in_threads(count)


def _with_asyncio(sample: Sample) -> Round:
    runner = mantlet.aio.Runner(store=sample.database, limits={"max_bridge_requests": sample.steps})

    async def step(n: int) -> int:
        return n + 1

    async def count(steps: int) -> object:
        return (await runner.run(_SOURCE, input=steps, host_functions={"work.step": step})).value

    return in_tasks(count)


if __name__ == "__main__":
    main()
