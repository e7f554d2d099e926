"""What many hibernated sandboxes cost, beside one."""

import statistics
import time
from concurrent.futures import ThreadPoolExecutor

import memory
from measuring import Scale, check, milliseconds, print_cells, rounded
from server import Server

from mantlet import Sandbox

# Much of a hibernation is waiting for the disk.
_THREADS = 8


def measure_hibernated(scale: Scale) -> None:
    # Preloaded modules would slow the filling, and are no part of what is saved.
    with Server(preloads=False) as server:
        _leave_asleep(0)
        with_one = _survey(server, scale)
        with ThreadPoolExecutor(_THREADS) as pool:
            list(pool.map(_leave_asleep, range(1, scale.hibernated)))
        with_all = _survey(server, scale)
        check(len(Sandbox.list(state="hibernated")), scale.hibernated)

    print_cells("Hibernated sandboxes", "1", f"{scale.hibernated:,}")
    print_cells("---", "---:", "---:")
    for (title, unit), figure in with_one.items():
        cells = [f"{rounded(each)} {unit}".strip() for each in (figure, with_all[title, unit])]
        print_cells(title, *cells)


def _leave_asleep(number: int) -> None:
    box = Sandbox.create(name=f"chat-{number}")
    box.execute(f"number = {number}").raise_for_status()
    box.hibernate()


def _survey(server: Server, scale: Scale) -> dict[tuple[str, str], float]:
    """By title and unit."""
    time.sleep(scale.pause_seconds)
    processes = memory.with_descendants([server.pid])
    resident = memory.resident(server.pid)
    server.stop()
    disk_bytes = sum(path.stat().st_blocks * 512 for path in server.state_folder.rglob("*"))

    def start() -> None:
        server.start()
        check(len(Sandbox.list(page_size=1)), 1)

    return {
        ("Processes, with the server", ""): len(processes),
        ("The server's memory", "MB"): resident,
        ("The state folder, on disk", "MB"): disk_bytes / 1e6,
        ("Start the server, and list a page", "ms"): milliseconds(start),
        ("Find the oldest by name, and wake it", "ms"): _wake_oldest(scale),
    }


def _wake_oldest(scale: Scale) -> float:
    def wake() -> None:
        check(Sandbox.get_or_create("chat-0").execute("number").text, "0")

    times = []
    for _ in range(scale.samples):
        times.append(milliseconds(wake))
        Sandbox.get_or_create("chat-0").hibernate()
    return statistics.median(times)
