"""Where a server is, and the token for it."""

from __future__ import annotations

import functools
import json
import os
import ssl
import subprocess
import sys
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from mantlet._http.io import Io
from mantlet._locks import ProcessLock
from mantlet._program import program_path
from mantlet.errors import ServerConnectionError

_DEFAULT_PORTS = {"http": 80, "https": 443}


@dataclass(frozen=True)
class Endpoint:
    url: str
    token: str = field(repr=False)
    # A Unix socket's path, or a host and port.
    address: str | tuple[str, int]
    # The Host header, and the path under which a proxy has put the server.
    authority: str = "localhost"
    prefix: str = ""

    @classmethod
    def parse(cls, url: str, token: str) -> Endpoint:
        # A token often comes from a file, with its byte order mark or line break.
        url, token = url.strip(), token.lstrip("\ufeff").strip()
        if not _is_one_word(token):
            raise ValueError("The token must be printable ASCII with no spaces, and not empty.")
        if url.startswith("unix:") and url != "unix:":
            return cls(url, token, url.removeprefix("unix:"))

        parts = urlsplit(url)
        if "@" in parts.netloc or parts.query:
            raise ValueError("A server's URL has no user, password or query. Give a token.")
        if parts.scheme not in _DEFAULT_PORTS or not parts.hostname or not _is_one_word(url):
            raise ValueError(f"A server's URL is http://…, https://… or unix:PATH, not {url!r}.")
        address = (parts.hostname, parts.port or _DEFAULT_PORTS[parts.scheme])
        return cls(url, token, address, parts.netloc, parts.path.rstrip("/"))

    @functools.cached_property
    def tls(self) -> ssl.SSLContext | None:
        return ssl.create_default_context() if urlsplit(self.url).scheme == "https" else None


def _is_one_word(text: str) -> bool:
    return bool(text) and text.isascii() and text.isprintable() and " " not in text


def _local_environment() -> dict[str, str]:
    # The default runtime is the first python3 on PATH, and should have the caller's packages.
    folders = [os.path.dirname(sys.executable), *os.get_exec_path()]
    environment = {**os.environ, "PATH": os.pathsep.join(filter(None, folders))}
    # Without a URL, it is some other server's.
    environment.pop("MANTLET_TOKEN", None)
    return environment


class LocalServer:
    """The server that `mantlet connect` finds or starts. It exits when it is idle."""

    def __init__(self) -> None:
        # The folder decides the configuration, so a later chdir must not lead to another server.
        self._folder = os.getcwd()
        self._environment = _local_environment()
        self._endpoint: Endpoint | None = None
        self._lock = ProcessLock()

    async def locate(self, io: Io, missed: Endpoint | None = None) -> Endpoint:
        """Callers that have missed it together share one new answer."""
        if self._endpoint is None or self._endpoint is missed:
            return await io.offload(self._find, missed)
        return self._endpoint

    def _find(self, missed: Endpoint | None) -> Endpoint:
        with self._lock.here():
            if self._endpoint is None or self._endpoint is missed:
                self._endpoint = self._ask()
            return self._endpoint

    def _ask(self) -> Endpoint:
        answer = subprocess.run(
            [program_path(), "connect", "--json"],
            cwd=self._folder,
            env=self._environment,
            stdin=subprocess.DEVNULL,
            capture_output=True,
        )
        if answer.returncode != 0:
            cause = answer.stderr.decode(errors="replace").strip()
            raise ServerConnectionError(f"The local server did not start. {cause}")
        found = json.loads(answer.stdout)
        return Endpoint.parse(found["url"], found["token"])
