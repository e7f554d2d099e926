"""The main job: a guarded program waits for an approval and resumes, and a sandbox keeps state."""

import json

import mantlet

ASK = {"id": "ask", "effect": "require_approval", "when": {"tool.name": "refund"}, "approval": {}}
POLICY = {"schemaVersion": "1", "mode": "enforce", "defaultEffect": "allow", "rules": [ASK]}

guard = mantlet.Guard(POLICY)
runner = mantlet.Runner(guard=guard)
functions = {"orders.refund": lambda *, id: f"refunded {id}"}

source = "const id: number = 7; return await orders.refund({ id });"
first = runner.run(source, host_functions=functions)
(question,) = guard.approvals.list()
guard.approvals.approve(question.id)
last = runner.resume(first.run_id, host_functions=functions)

box = mantlet.Sandbox.create()
box.execute("x = 6")
box.hibernate()
print(json.dumps([first.status, last.value, box.execute("x * 7").text]))
