"""What a sandbox's large state and large files cost, and its server's start."""

import os
import statistics
from collections.abc import Callable

import memory
from measuring import Scale, check, milliseconds, print_cells, rounded
from server import Server

from mantlet import Sandbox

_COPY = "import shutil; shutil.copy('in', 'out');"


def measure_costs(scale: Scale) -> None:
    print_cells("Work", "Time", "Server's peak memory")
    print_cells("---", "---:", "---:")
    size = f"{scale.megabytes} MB"
    with Server() as server:
        Sandbox.create().delete()
        _print_row("Start the server, create, first result", server, _cold_start(server))
        _print_row(f"Wake with a {size} DataFrame", server, _wake(scale))

    content = os.urandom(scale.megabytes * 10**6)
    for way, trip in (("with an execution", _with_execution), ("as files", _as_files)):
        with Server(preloads=False) as server:
            times = [_round_trip(trip, content) for _ in range(min(scale.samples, 3))]
            _print_row(f"{size} in and out, {way}", server, statistics.median(times))


def _cold_start(server: Server) -> float:
    def start() -> None:
        server.start()
        check(Sandbox.create().execute("import pandas, matplotlib.pyplot; 1").text, "1")

    server.stop()
    return milliseconds(start)


def _wake(scale: Scale) -> float:
    rows = scale.megabytes * 10**6 // (10 * 8)
    making = f"import numpy, pandas; frame = pandas.DataFrame(numpy.random.rand({rows}, 10))"
    times = []
    with Sandbox.create() as box:
        box.execute(making).raise_for_status()
        for _ in range(scale.samples):
            box.hibernate()
            times.append(milliseconds(lambda: check(box.execute("len(frame)").text, str(rows))))
    return statistics.median(times)


def _round_trip(trip: Callable[[Sandbox, bytes], bytes], content: bytes) -> float:
    with Sandbox.create() as box:
        return milliseconds(lambda: check(trip(box, content), content))


def _with_execution(box: Sandbox, content: bytes) -> bytes:
    return box.execute(_COPY, files={"in": content}).files["out"]


def _as_files(box: Sandbox, content: bytes) -> bytes:
    box.upload("in", content, progress=False)
    return box.download("in", progress=False)


def _print_row(work: str, server: Server, time: float) -> None:
    print_cells(work, f"{rounded(time)} ms", f"{rounded(memory.peak_resident(server.pid))} MB")
