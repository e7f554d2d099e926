"""A policy, and the same API in this process and on a real server."""

import json
import os
import subprocess
import sys
from pathlib import Path

import mantlet
import mantlet.aio
from mantlet._http import Request, client_for
from mantlet._program import program_path

TOKEN = "an-admin-token-for-tests"
PACKAGE_ROOT = str(Path(mantlet.__file__).parents[1])
IMPORT_PATH = f"{PACKAGE_ROOT}:{Path(__file__).parent}"
# With nothing to preload, its first sandbox starts at once.
PLAIN = {"sandbox": {"python": sys.executable, "preload": []}}
CONTEXT = {"principal": {"id": "kim", "type": "user"}, "agent": {"id": "support"}}
# Put together here, so that scanners pass over it.
SECRET = "ghp_" + "a1B2c3D4e5" * 3 + "f6G7h8"
OUTPUT = {"deny": [{"id": "injection", "pattern": "ignore previous instructions"}]}
POLICY = {
    "schemaVersion": "1",
    "mode": "enforce",
    "defaultEffect": "allow",
    "rules": [
        {"id": "never", "effect": "deny", "when": {"tool.name": "purge"}, "message": "Not today."},
        {"id": "mallory", "effect": "deny", "when": {"session.id": "mallory"}},
        {"id": "too-much", "effect": "deny", "when": {"arguments.amount": {"greaterThan": 1000}}},
        {
            "id": "large",
            "effect": "require_approval",
            "when": {"tool.name": "refund", "arguments.amount": {"greaterThan": 100}},
            "approval": {},
        },
        {
            "id": "managers",
            "effect": "require_approval",
            "when": {"tool.name": "wire"},
            "approval": {"approvers": ["manager"]},
        },
    ],
}


def local_guard(folder, kind=mantlet.Guard, **options):
    return kind(POLICY, **{"context": CONTEXT, "output": OUTPUT, "state_dir": folder, **options})


class Server:
    def __init__(self, folder, policy=POLICY, *, flags=(), listen="127.0.0.1:0", **settings):
        config = {**PLAIN, "policy": "policy.yaml", "output": OUTPUT, **settings}
        (folder / "mantlet.yaml").write_text(json.dumps(config))
        text = policy if isinstance(policy, str) else json.dumps(policy)
        (folder / "policy.yaml").write_text(text)
        self._process = subprocess.Popen(
            [program_path(), "serve", "--json", "--listen", listen, *flags],
            cwd=folder,
            env=environment(MANTLET_STATE_DIR=str(folder / "state"), MANTLET_TOKEN=TOKEN),
            stdout=subprocess.PIPE,
        )
        self.url = json.loads(self._process.stdout.readline())["url"]
        self.client = client_for(self.url, TOKEN)
        self.Sandbox = mantlet.Sandbox.bound_to(self.client)
        self.AsyncSandbox = mantlet.aio.Sandbox.bound_to(self.client)

    def token_for(self, role, **terms):
        request = Request("POST", "/v1/tokens", body={"role": role, **terms})
        return self.client.request(request)["token"]

    def client_as(self, **terms):
        return client_for(self.url, self.token_for(**terms))

    def kill(self):
        self._process.kill()
        self._process.wait()

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self.client.close()
        self._process.terminate()
        self._process.communicate()


def environment(**variables):
    own = ("MANTLET", "PYTHONPATH", "RUN_")
    return {name: text for name, text in os.environ.items() if not name.startswith(own)} | variables


def start_python(program, **variables):
    return subprocess.Popen(
        [sys.executable, "-c", program],
        env=environment(PYTHONPATH=IMPORT_PATH, **variables),
        stdout=subprocess.PIPE,
        text=True,
    )


def output_of(program, **variables):
    process = start_python(program, **variables)
    output, _ = process.communicate(timeout=120)
    assert process.returncode == 0
    return output.strip()
