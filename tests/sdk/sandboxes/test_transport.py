import asyncio
import contextlib
import http.client
import http.server
import multiprocessing
import socket
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from scene import TOKEN, Server, start_python

import mantlet
import mantlet.aio
from mantlet._http import client_for


class Relay(http.server.BaseHTTPRequestHandler):
    """A proxy under /mantlet, which spoils its next replies as `server.faults` says."""

    protocol_version = "HTTP/1.1"

    def relay(self):
        proxy = self.server
        proxy.requests.append(self.client_address)
        body = self.rfile.read(int(self.headers["Content-Length"]))
        fault = proxy.faults.pop(0) if proxy.faults else None
        if isinstance(fault, int):
            return self.send_error(fault)
        with contextlib.closing(http.client.HTTPConnection(proxy.upstream)) as upstream:
            upstream.request(self.command, self.path.removeprefix("/mantlet"), body, self.headers)
            reply = upstream.getresponse()
            content = reply.read()
        self.send_response(reply.status)
        if fault != "unsized":
            self.send_header("Content-Length", len(content))
        self.end_headers()
        self.close_connection = fault is not None
        return self.wfile.write(content[:-1] if fault == "cut" else content)

    do_GET = do_POST = do_PUT = do_DELETE = relay  # noqa: N815


@pytest.fixture
def proxy(served):
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Relay) as server:
        server.upstream, server.faults, server.requests = served.url.partition("//")[2], [], []
        client = client_for(f"http://127.0.0.1:{server.server_port}/mantlet/", TOKEN)
        server.Sandbox = mantlet.Sandbox.bound_to(client)
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        client.close()
        server.shutdown()


def test_requests_share_a_connection(proxy):
    with proxy.Sandbox.create() as box:
        box.execute("1")
    assert (len(proxy.requests), len(set(proxy.requests))) == (3, 1)


def test_a_creation_whose_reply_is_lost_happens_once(proxy):
    proxy.faults = ["cut", 502]
    with proxy.Sandbox.create(metadata={"test": "once"}) as box:
        made = [each.id for each in proxy.Sandbox.list() if each.metadata == box.metadata]
    assert made == [box.id]


def test_an_execution_whose_reply_is_lost_is_not_repeated(proxy):
    with proxy.Sandbox.create() as box:
        box.execute("n = 0")
        proxy.faults = ["cut", 502]
        with pytest.raises(mantlet.ServerConnectionError, match="may have taken effect"):
            box.execute("n += 1")
        with pytest.raises(mantlet.ServerError, match=r"not a Mantlet server's.*502"):
            box.execute("n += 1")
        proxy.faults = ["unsized"]
        assert box.execute("n").text == "1"


def test_what_was_refused_for_overload_is_sent_again_but_not_for_ever(proxy):
    with proxy.Sandbox.create() as box:
        proxy.faults = [429, None, 429]
        box.upload("a", b"whole")
        assert box.execute("open('a').read()").text == "'whole'"
        proxy.faults = [429]
        assert box.execute("open('b').read()", files={"b": "whole"}).text == "'whole'"
        proxy.faults = [429] * 4
        with pytest.raises(mantlet.ServerError) as raised:
            box.execute("")
        assert (raised.value.status, proxy.faults) == (429, [])


def test_a_download_that_is_cut_is_an_error(proxy, tmp_path):
    with proxy.Sandbox.create() as box:
        box.upload("a", b"whole")
        proxy.faults = ["cut"]
        with pytest.raises(mantlet.ServerConnectionError):
            box.download("a", tmp_path)
    assert list(tmp_path.iterdir()) == []


def test_threads_and_forked_processes_get_their_own_replies(box):
    def count_from(start):
        for n in range(start, start + 25):
            assert box.execute(f"{n}").text == f"{n}"

    count_from(0)
    fork = multiprocessing.get_context("fork")
    children = [fork.Process(target=count_from, args=[start]) for start in (100, 200)]
    for child in children:
        child.start()
    with ThreadPoolExecutor() as pool:
        list(pool.map(count_from, (300, 400, 500)))
    for child in children:
        child.join()
    assert [child.exitcode for child in children] == [0, 0]


def test_a_sandbox_carries_on_after_a_restart_on_a_unix_socket(tmp_path):
    listen = f"unix:{tmp_path}/s"
    with Server(tmp_path, listen=listen):
        box = mantlet.Sandbox.bound_to(client_for(listen, TOKEN)).create()
        box.execute("x = 1")
    with Server(tmp_path, listen=listen):
        assert box.execute("x").text == "1"


def test_tls_takes_only_a_trusted_certificate(tmp_path, monkeypatch):
    making = "req -x509 -newkey ed25519 -nodes -subj /CN=test -keyout key.pem -out cert.pem"
    command = ["openssl", *making.split(), "-addext", "subjectAltName=IP:127.0.0.1"]
    subprocess.run(command, cwd=tmp_path, check=True, capture_output=True)
    content = bytes(range(256)) * 20_000

    async def round_trip(client):
        async with mantlet.aio.Sandbox.bound_to(client).create() as box:
            await box.upload("a", content)
            return await box.download("a")

    with Server(tmp_path, flags=["--tls-cert", "cert.pem", "--tls-key", "key.pem"]) as server:
        with pytest.raises(mantlet.ServerConnectionError, match="certificate"):
            server.Sandbox.list()
        monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "cert.pem"))
        trusting = client_for(server.url, TOKEN)
        assert asyncio.run(round_trip(trusting)) == content
        with mantlet.Sandbox.bound_to(trusting).create() as box:
            assert box.execute("print(1)", on_stdout=len, files={"a": content}).stdout == "1\n"
        trusting.close()


def test_a_server_that_is_not_there_is_named():
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{reserved.getsockname()[1]}"
        with pytest.raises(mantlet.ServerConnectionError, match=f"Cannot reach {url}"):
            mantlet.Sandbox.bound_to(client_for(url, TOKEN)).list()


def test_tokens_and_urls_are_checked(served, monkeypatch):
    monkeypatch.setenv("MANTLET_URL", served.url)
    monkeypatch.setenv("MANTLET_TOKEN", f"\ufeff{TOKEN}\r\n")
    assert mantlet.Sandbox.list(name="none") == []
    for token, error in [
        ("wrong", mantlet.AuthenticationError),
        ("a\r\nOrigin: b", ValueError),
        ("", mantlet.MantletError),
    ]:
        monkeypatch.setenv("MANTLET_TOKEN", token)
        with pytest.raises(error, match=r"(?i)token"):
            mantlet.Sandbox.list()
    for url in ("localhost:7420", "ftp://localhost", "http://me:secret@localhost", "unix:"):
        with pytest.raises(ValueError, match="URL") as raised:
            client_for(url, TOKEN)
        assert "secret" not in str(raised.value)


def test_it_needs_nothing_that_only_unix_has(served):
    program = """
import os, socket, sys
import asyncio, subprocess, random  # They know their platform.
del socket.AF_UNIX, socket.MSG_DONTWAIT, os.fork, os.register_at_fork
sys.modules.update(fcntl=None, pwd=None, resource=None, termios=None, typing_extensions=None)
import mantlet
with mantlet.Sandbox.create() as box:
    print(box.execute("1 + 1").text)
"""
    child = start_python(program, MANTLET_URL=served.url, MANTLET_TOKEN=TOKEN)
    assert child.communicate()[0] == "2\n"
