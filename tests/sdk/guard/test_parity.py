"""One policy gives the same decisions through Node, Python and HTTP."""

import http.client
import json
import os
import random
import subprocess
from pathlib import Path

import pytest
from scene import TOKEN, Server

import mantlet

POLICY = """
schemaVersion: "1"
mode: enforce
defaultEffect: deny
identity: {require: [principal.id]}
rules:
  - {id: reads, effect: allow, when: {tool.name: {in: [list, refund, send]}}}
  - {id: admins, effect: allow, when: {principal.roles: {containsAny: [admin]}}}
  - id: large
    effect: require_approval
    when: {tool.name: refund, arguments.amount: {greaterThan: 100}}
    approval: {}
  - {id: huge, effect: deny, when: {tool.name: refund, arguments.amount: {greaterThan: 1e6}}}
  - {id: outside, effect: deny, when: {tool.name: send, arguments.to: {matches: "é|@rival\\\\."}}}
  - {id: frozen, effect: deny, when: {environment: production, tool.name: purge}}
"""


def generated_actions():
    choose = random.Random(4).choice
    amounts = [0, 100, 100.5, -1, 1e6 + 1, 2**53 - 1, 1e300, "500", None, True, [500], {"a": 1}]
    for number in range(300):
        action = {
            "id": f"action-{number}",
            "principal": {
                "id": choose(["kim", "kim", "kim", ""]),
                "roles": choose([[], ["admin"]]),
            },
            "agent": {"id": "support"},
            "environment": choose(["production", "test"]),
            "server": {"id": "shop"},
            "tool": {"name": choose(["list", "refund", "refund", "send", "purge"])},
            "arguments": {"amount": choose(amounts), "to": choose(["a@rival.example", "é😀", "b"])},
        }
        yield action


def through_node(policy, actions, state):
    words = ["node", Path(__file__).with_name("evaluate.mjs"), policy, state]
    return json.loads(subprocess.check_output(words, input=json.dumps(actions).encode()))


def through_http(url, actions):
    connection = http.client.HTTPConnection(url.removeprefix("http://"))
    for action in actions:
        headers = {"Authorization": f"Bearer {TOKEN}"}
        connection.request("POST", "/v1/decisions", json.dumps(action), headers)
        yield json.load(connection.getresponse())
    connection.close()


def lasting_part(decision):
    varying = ("id", "evaluatedAt", "durationMs", "approval", "approvalRequest")
    return {key: value for key, value in decision.items() if key not in varying}


def agreed_decisions(folder, policy, actions):
    with Server(folder, policy) as server:
        local = mantlet.Guard(folder / "policy.yaml", state_dir=folder / "python")
        remote = mantlet.connect(server.url, TOKEN).Guard()
        python, *others = (
            [lasting_part(decision) for decision in decisions]
            for decisions in (
                [local.evaluate(action).json for action in actions],
                [remote.evaluate(action).json for action in actions],
                through_node(folder / "policy.yaml", actions, folder / "node"),
                through_http(server.url, actions),
            )
        )
    for other in others:
        assert other == python
    return python


def test_generated_actions(tmp_path):
    decisions = agreed_decisions(tmp_path, POLICY, list(generated_actions()))
    rules = {decision["ruleId"] for decision in decisions}
    assert rules > {"reads", "admins", "large", "huge", "outside", "frozen"}


if "MANTLET_CASES" in os.environ:
    FOLDERS = sorted(Path(os.environ["MANTLET_CASES"]).glob("policy/*"))

    @pytest.mark.parametrize(
        "folder",
        [each for each in FOLDERS if not (each / "dvar.lock.json").exists()],
        ids=lambda each: each.name,
    )
    def test_sample_policies(tmp_path, folder):
        cases = [json.loads(line) for line in (folder / "cases.jsonl").read_bytes().splitlines()]
        policy = (folder / "policy.yaml").read_text()
        decisions = agreed_decisions(tmp_path, policy, [case["action"] for case in cases])
        assert [each["effect"] for each in decisions] == [c["expect"]["effect"] for c in cases]
