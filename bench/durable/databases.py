"""Where a sample keeps its steps, and how its syncs are counted there."""

import contextlib
import os
import secrets
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any, Protocol

import psycopg  # type: ignore[import-not-found]

_STRACE = Path(__file__).parents[2] / ".toolchain/runtimes/strace/bin/strace"

# Takes one sample, through the words of a launcher.
Sampler = Callable[[Sequence[str | Path]], object]


class Databases(Protocol):
    title: str

    def fresh(self) -> AbstractContextManager[str]: ...

    def count_syncs(self, take_sample: Sampler) -> int: ...


class Sqlite:
    title = "SQLite"

    @contextlib.contextmanager
    def fresh(self) -> Iterator[str]:
        with tempfile.TemporaryDirectory() as folder:
            yield f"{folder}/store.db"

    def count_syncs(self, take_sample: Sampler) -> int:
        with tempfile.NamedTemporaryFile("r") as trace:
            options = ["--follow-forks", "--seccomp-bpf", "--trace=fsync,fdatasync"]
            take_sample([_STRACE, *options, f"--output={trace.name}"])
            return trace.read().count("sync(")


class Postgresql:
    """The server of tests/support/with-postgres."""

    def __init__(self) -> None:
        self._url = os.environ["MANTLET_TEST_POSTGRES"]
        self._connection = psycopg.connect(self._url, autocommit=True)
        self.title = f"PostgreSQL {self._ask('SHOW server_version')}"
        for setting in ("fsync", "synchronous_commit"):
            if self._ask(f"SHOW {setting}") != "on":
                raise RuntimeError(f"PostgreSQL's {setting} is not on.")

    @contextlib.contextmanager
    def fresh(self) -> Iterator[str]:
        name = f"sample_{secrets.token_hex(8)}"
        self._connection.execute(f"CREATE DATABASE {name}")
        yield f"{self._url.rpartition('/')[0]}/{name}"
        # This waits for the sample's backends, which report their syncs as they end.
        self._connection.execute(f"DROP DATABASE {name}")

    def count_syncs(self, take_sample: Sampler) -> int:
        question = "SELECT sum(fsyncs) FROM pg_stat_io WHERE object = 'wal'"
        before = self._ask(question)
        take_sample([])
        return int(self._ask(question) - before)

    def _ask(self, question: str) -> Any:
        return self._connection.execute(question).fetchone()[0]
