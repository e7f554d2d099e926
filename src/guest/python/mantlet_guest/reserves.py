"""The jail leaves room above what cells may use, so that a full sandbox can still be kept."""

import contextlib
import mmap
import resource
from collections.abc import Iterator

MEMORY = resource.RLIMIT_DATA
PROCESSES = resource.RLIMIT_NPROC
DESCRIPTORS = resource.RLIMIT_NOFILE


@contextlib.contextmanager
def using(limit: int) -> Iterator[None]:
    usual, most = resource.getrlimit(limit)
    resource.setrlimit(limit, (most, most))
    try:
        yield
    finally:
        resource.setrlimit(limit, (usual, most))


def check_memory() -> None:
    """Raises OSError if the process holds more than a cell may."""
    mmap.mmap(-1, mmap.PAGESIZE, mmap.MAP_PRIVATE).close()
