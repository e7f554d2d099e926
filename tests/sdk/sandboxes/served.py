"""The real server, in a folder of its own."""

import json
import os
import subprocess
import sys
import time
from pathlib import Path

import mantlet
import mantlet.aio
from mantlet._http import Request, client_for
from mantlet._program import program_path

TOKEN = "an-admin-token-for-tests"
PACKAGE_ROOT = str(Path(mantlet.__file__).parents[1])

# With nothing to preload, its first sandbox starts at once.
PLAIN = {"sandbox": {"python": sys.executable, "preload": []}}
CONFIG = {
    **PLAIN,
    "policy": "policy.yaml",
    "commands": {"shop": {"refund": {"command": "/bin/echo", "args": ["refunded", "{amount}"]}}},
}
POLICY = {
    "schemaVersion": "1",
    "mode": "enforce",
    "defaultEffect": "allow",
    "rules": [
        {
            "id": "ask",
            "effect": "require_approval",
            "when": {"tool.name": "refund"},
            "approval": {},
        },
        {"id": "never", "effect": "deny", "when": {"tool.name": "purge"}, "message": "Not today."},
        {"id": "no-interns", "effect": "deny", "when": {"agent.id": "intern"}},
    ],
}

# It tells `on_stdout` when it is running.
ENDLESS = "import time; x = 1; print('started'); time.sleep(600)"
TICKING = "import time\nwhile True: print('tick'); time.sleep(0.01)"


class Server:
    def __init__(self, folder, *arguments, listen="127.0.0.1:0"):
        (folder / "mantlet.yaml").write_text(json.dumps(CONFIG))
        (folder / "policy.yaml").write_text(json.dumps(POLICY))
        self._process = subprocess.Popen(
            [program_path(), "serve", "--json", "--listen", listen, *arguments],
            cwd=folder,
            env={**os.environ, "MANTLET_TOKEN": TOKEN, "MANTLET_STATE_DIR": str(folder / "state")},
            stdout=subprocess.PIPE,
        )
        self.url = json.loads(self._process.stdout.readline())["url"]
        self.client = client_for(self.url, TOKEN)
        self.Sandbox = mantlet.Sandbox.bound_to(self.client)
        self.AsyncSandbox = mantlet.aio.Sandbox.bound_to(self.client)

    def client_as(self, **terms):
        token = self.client.request(Request("POST", "/v1/tokens", body=terms))["token"]
        return client_for(self.url, token)

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self.client.close()
        self._process.terminate()
        self._process.communicate()


def start_python(program, **environment):
    """Another process, which finds its server by the environment."""
    inherited = {name: text for name, text in os.environ.items() if not name.startswith("MANTLET")}
    return subprocess.Popen(
        [sys.executable, "-c", program],
        env={**inherited, "PYTHONPATH": PACKAGE_ROOT, **environment},
        stdout=subprocess.PIPE,
        text=True,
    )


def eventually(ask):
    deadline = time.monotonic() + 60
    while not (answer := ask()):
        assert time.monotonic() < deadline, "It never came true."
        time.sleep(0.02)
    return answer
