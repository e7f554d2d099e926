"""One sample of DBOS. The style is `threads` or `asyncio`."""

import contextlib
import os
import sqlite3
from collections.abc import Mapping
from typing import Any

import dbos  # type: ignore[import-not-found]
import psycopg  # type: ignore[import-not-found]
import sqlalchemy  # type: ignore[import-not-found]
from sample import Sample, in_tasks, in_threads

_SYNCHRONOUS_FULL = 2
_SQLITE_SETTINGS = {"PRAGMA journal_mode": "wal", "PRAGMA synchronous": _SYNCHRONOUS_FULL}
_POSTGRESQL_SETTINGS = {"SHOW fsync": "on", "SHOW synchronous_commit": "on"}


def main() -> None:
    sample = Sample.from_arguments()
    if sample.database.startswith("postgresql://"):
        config = _on_postgresql(sample.database)
        syncing = _watch_settings(_POSTGRESQL_SETTINGS)
    else:
        config = _on_sqlite(sample.database)
        syncing = _watch_settings(_SQLITE_SETTINGS)
    dbos.DBOS(config={"name": "bench", "log_level": "WARNING", **config})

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
    if set(syncing) != {True}:
        raise RuntimeError("DBOS's connections did not all sync their commits.")


def _on_sqlite(path: str) -> dict[str, object]:
    # DBOS sets no journal mode, and this one stays with the file.
    with contextlib.closing(sqlite3.connect(path)) as database:
        database.execute("PRAGMA journal_mode = WAL")
    # Writers then queue for the connection, and do not sleep in SQLite's busy handler.
    return {"system_database_url": f"sqlite:///{path}", "sys_db_pool_size": 1}


def _on_postgresql(url: str) -> dict[str, object]:
    return {
        "system_database_url": url,
        "sys_db_pool_size": int(os.environ["POOL_SIZE"]),
        # No round trip to test a connection before each use, and psycopg's prepared statements.
        "db_engine_kwargs": {"pool_pre_ping": False, "connect_args": {"prepare_threshold": 5}},
    }


def _step(n: int) -> int:
    return n + 1


async def _async_step(n: int) -> int:
    return n + 1


def _watch_settings(expected: Mapping[str, object]) -> list[bool]:
    """Asks each connection as it closes, so that the asking is not timed."""
    are_as_expected: list[bool] = []

    def note(connection: Any, _record: object) -> None:
        # DBOS may have closed the connection on which it listens already.
        with contextlib.suppress(psycopg.OperationalError):
            answers = {each: connection.execute(each).fetchone()[0] for each in expected}
            are_as_expected.append(answers == expected)

    sqlalchemy.event.listen(sqlalchemy.pool.Pool, "close", note)
    return are_as_expected


if __name__ == "__main__":
    main()
