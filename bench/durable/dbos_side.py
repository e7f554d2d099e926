"""One sample of DBOS. The style is `threads` or `asyncio`."""

import contextlib
import sqlite3
from typing import Any

import dbos  # type: ignore[import-not-found]
import sqlalchemy  # type: ignore[import-not-found]
from sample import Sample, in_tasks, in_threads

_SYNCHRONOUS_FULL = 2


def main() -> None:
    sample = Sample.from_arguments()
    config: dict[str, object] = {
        "name": "bench",
        "system_database_url": f"sqlite:///{sample.database}",
        "log_level": "WARNING",
        # Writers then queue for the connection, and do not sleep in SQLite's busy handler.
        "sys_db_pool_size": 1,
    }
    # DBOS sets no journal mode, and this one stays with the file.
    with contextlib.closing(sqlite3.connect(sample.database)) as database:
        database.execute("PRAGMA journal_mode = WAL")
    settings = _watch_settings()
    dbos.DBOS(config=config)

    step = dbos.DBOS.step()(_step)
    async_step = dbos.DBOS.step()(_async_step)

    def count(steps: int) -> int:
        n = 0
        for _ in range(steps):
            n = step(n)
        return n

    async def async_count(steps: int) -> int:
        n = 0
        for _ in range(steps):
            n = await async_step(n)
        return n

    workflow = dbos.DBOS.workflow()(count)
    async_workflow = dbos.DBOS.workflow()(async_count)
    dbos.DBOS.launch()
    sample.measure(in_tasks(async_workflow) if sample.style == "asyncio" else in_threads(workflow))
    dbos.DBOS.destroy()
    if settings != {("wal", _SYNCHRONOUS_FULL)}:
        raise RuntimeError(f"DBOS's journal modes and sync settings were {settings}.")


def _step(n: int) -> int:
    return n + 1


async def _async_step(n: int) -> int:
    return n + 1


def _watch_settings() -> set[tuple[str, int]]:
    """Asks each connection as it closes, so that the asking is not timed."""
    settings: set[tuple[str, int]] = set()

    def note(connection: Any, _record: object) -> None:
        (mode,) = connection.execute("PRAGMA journal_mode").fetchone()
        (synchronous,) = connection.execute("PRAGMA synchronous").fetchone()
        settings.add((mode, synchronous))

    sqlalchemy.event.listen(sqlalchemy.pool.Pool, "close", note)
    return settings


if __name__ == "__main__":
    main()
