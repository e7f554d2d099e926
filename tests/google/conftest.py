"""Google's clients, unmodified, against a real server."""

import fcntl
import json
import os
import socket
import struct
import subprocess
from pathlib import Path

import pytest

PROGRAM = Path(__file__).parents[2] / "build/release/bin/mantlet"
SIOCSIFFLAGS = 0x8914
IFF_UP = 1


def pytest_configure():
    """Left to their defaults, the clients call Google. So before any is imported, this process
    moves to a network that has only loopback, and takes the server with it."""
    user, group = os.getuid(), os.getgid()
    if user != 0:
        os.unshare(os.CLONE_NEWUSER)
        Path("/proc/self/setgroups").write_text("deny")
        Path("/proc/self/uid_map").write_text(f"{user} {user} 1")
        Path("/proc/self/gid_map").write_text(f"{group} {group} 1")
    os.unshare(os.CLONE_NEWNET)
    with socket.socket() as control:
        fcntl.ioctl(control, SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", IFF_UP))

    for name in list(os.environ):
        if name.startswith(("GOOGLE_", "MANTLET_")) or name.lower().endswith("_proxy"):
            del os.environ[name]


class Server:
    def __init__(self, folder):
        self.folder = folder
        self.token = self.new_token()
        self.start("127.0.0.1:0")

    def command(self, *words):
        return [PROGRAM, "--state-dir", self.folder / "state", *words]

    def new_token(self, *options):
        command = self.command("tokens", "create", "--role", "agent", *options)
        return subprocess.check_output(command, cwd=self.folder, text=True).strip()

    def start(self, address):
        command = self.command("serve", "--json", "--listen", address)
        self.process = subprocess.Popen(command, cwd=self.folder, stdout=subprocess.PIPE)
        self.url = json.loads(self.process.stdout.readline())["url"]

    def stop(self):
        self.process.terminate()
        self.process.communicate()
        assert self.process.returncode == 0

    def restart(self):
        self.stop()
        self.start(self.url.removeprefix("http://"))

    def client_options(self, token=None):
        from google.oauth2.credentials import Credentials

        return {
            "project": "p",
            "location": "l",
            "credentials": Credentials(token=token or self.token),
            "http_options": {"base_url": self.url},
        }


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    server = Server(tmp_path_factory.mktemp("server"))
    yield server
    server.stop()
