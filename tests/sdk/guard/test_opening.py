import json

import pytest
from scene import POLICY, TOKEN

import mantlet
from mantlet import ConfigurationError

PURGE = {"tool": {"name": "purge"}}
READ = {"tool": {"name": "read"}}
NOTHING = {"schemaVersion": "1", "mode": "enforce", "defaultEffect": "deny", "rules": []}


@pytest.fixture
def named_server(server, monkeypatch):
    monkeypatch.setenv("MANTLET_URL", server.url)
    monkeypatch.setenv("MANTLET_TOKEN", TOKEN)


def test_a_policy_comes_from_a_file_or_a_configuration(tmp_path):
    text = "\ufeff" + json.dumps(POLICY, indent=1).replace("\n", "\r\n")
    (tmp_path / "policy.yaml").write_text(text, newline="")
    (tmp_path / "mantlet.yaml").write_text("policy: policy.yaml\n")
    for source in ({"policy": tmp_path / "policy.yaml"}, {"config": tmp_path / "mantlet.yaml"}):
        guard = mantlet.Guard(**source, state_dir=tmp_path / "state")
        assert (guard.evaluate(PURGE).rule_id, guard.evaluate(READ).effect) == ("never", "allow")


def test_mistakes_are_named(tmp_path):
    with pytest.raises(ConfigurationError, match="Give Guard a policy"):
        mantlet.Guard()
    with pytest.raises(ConfigurationError, match=r"absent\.yaml"):
        mantlet.Guard(tmp_path / "absent.yaml", state_dir=tmp_path)
    with pytest.raises(ConfigurationError, match="defaultEffect"):
        mantlet.Guard({**NOTHING, "defaultEfect": "allow"}, state_dir=tmp_path)
    with pytest.raises(TypeError, match="Did you mean state_dir"):
        mantlet.Guard(NOTHING, stateDir=tmp_path)
    with pytest.raises(ConfigurationError, match="guard"):
        mantlet.run("", context={"environment": "production"})


@pytest.mark.usefixtures("named_server")
def test_mantlet_url_gives_the_servers_policy():
    assert mantlet.Guard().evaluate(PURGE).rule_id == "never"
    with pytest.raises(mantlet.RunError, match="Not today"):
        mantlet.run("await db.purge()", host_functions={"db.purge": pytest.fail})


@pytest.mark.usefixtures("named_server")
def test_a_policy_named_in_code_holds_despite_mantlet_url(tmp_path):
    guard = mantlet.Guard(NOTHING, state_dir=tmp_path)
    assert (mantlet.Guard().evaluate(READ).effect, guard.evaluate(READ).effect) == ("allow", "deny")
    assert mantlet.run("return db.read()", host_functions={"db.read": lambda: 1}).value == 1
    with pytest.raises(mantlet.RunError) as caught:
        mantlet.run("await db.read()", host_functions={"db.read": pytest.fail}, guard=guard)
    assert caught.value.code == "RUN_POLICY_DENIED"


def test_a_server_refuses_what_it_would_ignore(server, tmp_path):
    connection = mantlet.connect(server.url, TOKEN)
    with pytest.raises(ConfigurationError, match="this guard's policy"):
        connection.Guard(NOTHING)
    with pytest.raises(ConfigurationError, match="this guard's output"):
        connection.Guard(output={"maxBytes": 1})
    with pytest.raises(ConfigurationError, match="not that server's"):
        connection.run("", guard=mantlet.Guard(NOTHING, state_dir=tmp_path))
    with pytest.raises(ConfigurationError, match="continuation_context"):
        connection.run("", continuation_context="kim")


def test_an_agents_token_cannot_approve_its_own_call(server):
    runner = mantlet.connect(server.url, server.token_for("agent")).Runner()
    functions = {"shop.refund": lambda *, amount: amount}
    first = runner.run("return shop.refund({amount: 500})", host_functions=functions)
    (waiting,) = first.interruptions
    with pytest.raises(mantlet.ForbiddenError):
        runner.resume(first.run_id, host_functions=functions, resolutions={waiting.id: True})

    approver = mantlet.connect(server.url, server.token_for("approver"))
    approver.Guard().approvals.approve(waiting.approval_id)
    assert runner.resume(first.run_id, host_functions=functions).value == 500
