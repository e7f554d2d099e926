"""Memory, as /proc reports it, in MB."""

import contextlib
from collections import defaultdict
from pathlib import Path


def _field(file: str, name: str) -> int:
    """0 if the process has ended meanwhile."""
    with contextlib.suppress(FileNotFoundError, ProcessLookupError):
        for line in Path("/proc", file).read_text().splitlines():
            if line.startswith(f"{name}:"):
                return int(line.split()[1])
    return 0


def _megabytes(file: str, name: str) -> float:
    return _field(file, name) * 1024 / 1e6


def with_descendants(roots: list[int]) -> list[int]:
    children = defaultdict(list)
    for entry in Path("/proc").glob("[0-9]*"):
        children[_field(f"{entry.name}/status", "PPid")].append(int(entry.name))
    found = list(roots)
    for pid in found:
        found.extend(children[pid])
    return found


def proportional(pids: list[int]) -> float:
    """PSS shares each page among the processes that map it, so it can be summed."""
    return sum(_megabytes(f"{pid}/smaps_rollup", "Pss") for pid in pids)


def resident(pid: int) -> float:
    return _megabytes(f"{pid}/status", "VmRSS")


def peak_resident(pid: int) -> float:
    return _megabytes(f"{pid}/status", "VmHWM")


def available() -> float:
    return _megabytes("meminfo", "MemAvailable")
