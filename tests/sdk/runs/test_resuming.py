import pytest
from scene import SECRET, TOKEN, output_of

import mantlet
from mantlet import RunError

KEY = "a secret of at least thirty-two bytes"
SOURCE = "const n = await shop.count(); return [n, await shop.pay(5)]"


class Shop:
    def __init__(self):
        self.calls = []
        self.keys = set()
        self.functions = {"shop": {"count": self.count, "pay": self.pay, "refund": self.refund}}

    def count(self):
        self.calls.append("count")
        return 3

    def pay(self, cents):
        context = mantlet.get_host_function_context()
        self.keys.add(context.idempotency_key)
        if context.resume is None:
            context.interrupt({"question": f"Pay {cents}?"})
        self.calls.append("pay")
        return [context.resume.payload["question"], context.resume.resolution]

    def refund(self, *, amount):
        self.calls.append("refund")
        return amount


def test_an_interrupted_run_resumes_without_repeating_a_call(api, where):
    shop = Shop()
    runner = api.Runner(continuation_secret=KEY) if where == "local" else api.Runner()
    first = runner.run(SOURCE, host_functions=shop.functions)
    (waiting,) = first.interruptions
    assert (first.status, waiting.kind, waiting.arguments) == ("interrupted", "host", [5])
    assert waiting.payload == {"question": "Pay 5?"}

    answer = {"continuation": first.continuation, "resolutions": {waiting.id: "yes"}}
    assert runner.run(SOURCE, host_functions=shop.functions, **answer).value == [
        3,
        ["Pay 5?", "yes"],
    ]
    assert shop.calls == ["count", "pay"]
    assert len(shop.keys) == 1


def test_a_token_resumes_only_with_its_secret_and_context():
    job = {"host_functions": Shop().functions, "continuation_secret": KEY}
    first = mantlet.run(SOURCE, continuation_context="kim", **job)
    job |= {"continuation": first.continuation, "resolutions": {first.interruptions[0].id: 1}}
    for wrong, reason in [
        ({"continuation_context": "lee"}, "mismatch"),
        ({"continuation_context": "kim", "continuation_secret": KEY * 2}, "foreign"),
    ]:
        with pytest.raises(RunError) as caught:
            mantlet.run(SOURCE, **job | wrong)
        assert caught.value.details["reason"] == reason
    assert mantlet.run(SOURCE, continuation_context="kim", **job).status == "completed"


def test_an_interruption_needs_a_secret(monkeypatch):
    with pytest.raises(mantlet.ConfigurationError, match="continuation_secret"):
        mantlet.run(SOURCE, host_functions=Shop().functions)
    monkeypatch.setenv("RUN_CONTINUATION_SECRET", KEY)
    assert mantlet.run(SOURCE, host_functions=Shop().functions).status == "interrupted"


def test_the_guard_denies_one_call_and_filters_another(guard):
    functions = {"db": {"purge": pytest.fail, "read": lambda: f"key {SECRET}"}}
    assert (
        SECRET not in mantlet.run("return db.read()", host_functions=functions, guard=guard).value
    )
    with pytest.raises(RunError, match="Not today") as caught:
        mantlet.run("await db.purge()", host_functions=functions, guard=guard)
    assert caught.value.code == "RUN_POLICY_DENIED"


@pytest.mark.parametrize("arguments", ["new Map([['amount', 5000]])", "{amount: 5000n}"])
def test_a_function_gets_no_shape_but_the_one_that_was_judged(guard, arguments):
    shop = Shop()
    with pytest.raises(RunError):
        mantlet.run(f"await shop.refund({arguments})", host_functions=shop.functions, guard=guard)
    assert shop.calls == []


@pytest.mark.parametrize("through", ["resolution", "inbox"])
@pytest.mark.parametrize("approves", [True, False])
def test_an_approval_decides_a_waiting_run(guard, through, approves):
    shop = Shop()
    runner = mantlet.Runner(guard=guard)
    source = "await shop.count(); return shop.refund({amount: 500}).catch(() => 'refused')"
    first = runner.run(source, host_functions=shop.functions)
    (waiting,) = first.interruptions
    assert waiting.kind == "approval"
    assert runner.resume(first.run_id, host_functions=shop.functions).status == "interrupted"

    resolutions = {waiting.id: approves} if through == "resolution" else None
    if through == "inbox":
        (guard.approvals.approve if approves else guard.approvals.deny)(waiting.approval_id)
    last = runner.resume(first.run_id, host_functions=shop.functions, resolutions=resolutions)
    assert last.value == (500 if approves else "refused")
    assert shop.calls == (["count", "refund"] if approves else ["count"])


def test_another_process_resumes_a_stored_run(where, guard, server, tmp_path):
    source = "return await shop.refund({amount: 500})"
    first = mantlet.run(source, host_functions={"shop.refund": pytest.fail}, guard=guard)
    guard.approvals.approve(first.interruptions[0].approval_id)
    variables = {"MANTLET_URL": server.url, "MANTLET_TOKEN": TOKEN} if where == "server" else {}
    options = f"{{'guard': scene.local_guard({str(tmp_path)!r})}}" if where == "local" else "{}"
    program = f"""
import mantlet, scene
functions = {{"shop.refund": lambda *, amount: amount + 1}}
print(mantlet.Runner(**{options}).resume({first.run_id!r}, host_functions=functions).value)
"""
    assert output_of(program, **variables) == "501"
