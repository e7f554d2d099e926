"""A Python application on a shared database: `application.py FUNCTION PLAN` prints JSON."""

import json
import multiprocessing
import sys
from typing import Any

import mantlet

Plan = dict[str, Any]

TOOLS = {"t": dict.fromkeys(("ping", "read", "browse", "send", "pay"), lambda *_: "done")}
runner: mantlet.Runner


def open_runner(plan: Plan) -> mantlet.Runner:
    guard = mantlet.Guard(config=plan["config"]) if "config" in plan else None
    return mantlet.Runner(guard=guard, store=plan["store"], context=plan.get("context"))


def value_of(source: str) -> Any:
    return runner.run(source, host_functions=TOOLS).value


def run(plan: Plan) -> Any:
    return value_of(plan["source"])


def run_with_forks(plan: Plan) -> list[Any]:
    """The children inherit a runner that has connections, which the parent goes on using."""
    sources = [plan["source"]] * plan["times"]
    value_of("return 0")
    with multiprocessing.get_context("fork").Pool(2) as pool:
        theirs = pool.map_async(value_of, sources, chunksize=1)
        values = [*map(value_of, sources), *theirs.get()]
    return [*values, value_of(plan["source"])]


def resume(plan: Plan) -> Any:
    return runner.resume(plan["runId"], host_functions=TOOLS).value


if __name__ == "__main__":
    given = json.loads(sys.argv[2])
    try:
        runner = open_runner(given)
        print(json.dumps(globals()[sys.argv[1]](given)))
    except mantlet.MantletError as error:
        print(json.dumps({"error": str(error)}))
