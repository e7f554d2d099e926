"""What the tests of sandboxes give their server, and run in it."""

import time

COMMANDS = {"shop": {"refund": {"command": "/bin/echo", "args": ["refunded", "{amount}"]}}}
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


def eventually(ask):
    deadline = time.monotonic() + 60
    while not (answer := ask()):
        assert time.monotonic() < deadline, "It never came true."
        time.sleep(0.02)
    return answer
