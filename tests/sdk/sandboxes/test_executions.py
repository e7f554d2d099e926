import asyncio
import dataclasses
import datetime
import pickle
import queue
import signal
from concurrent.futures import ThreadPoolExecutor

import pytest
from sandboxes.served import ENDLESS, TICKING, eventually
from scene import TOKEN, start_python

import mantlet
from mantlet._http import Request

REFUND = "x = 1; print('asking'); shop.refund(amount=5)['stdout']"


def test_it_gives_output_a_result_and_files(box, tmp_path):
    (tmp_path / "c").write_bytes(b"\xff")
    code = """import sys
print(input()); print('é', file=sys.stderr)
open('all', 'wb').write(b''.join(open(name, 'rb').read() for name in ['a', 'in/b', 'c']))"""
    out = box.execute(code, stdin="hi\n", files={"a": b"\0", "in/b": "é", "c": tmp_path / "c"})
    assert (out.status, out.stdout, out.stderr) == ("completed", "hi\n", "é\n")
    assert (out.result, out.files) == ({"text/plain": "4"}, {"all": b"\0\xc3\xa9\xff"})
    assert out.raise_for_status() == pickle.loads(pickle.dumps(out))
    assert box.execute("None").text is None


def test_a_failure_is_a_result_until_it_is_raised(box):
    out = box.execute("print('so far'); 1 / 0")
    assert (out.status, out.stdout, out.error.name) == ("failed", "so far\n", "ZeroDivisionError")
    with pytest.raises(mantlet.ExecutionError, match="division by zero") as raised:
        out.raise_for_status()
    assert (raised.value.code, raised.value.execution) == ("execution.failed", out)


def test_a_timeout_and_a_crash_keep_the_state(box):
    box.execute("x = 1")
    assert box.execute("while True: pass", timeout_ms=100).status == "timeout"
    assert [notice.code for notice in box.execute("import os; os._exit(1)").notices] == [
        "rolled_back"
    ]
    assert box.execute("x").text == "1"


def test_output_arrives_while_the_code_runs(box):
    heard = []

    def hear(text):
        heard.append(text)
        box.interrupt()

    out = box.execute(ENDLESS, on_stdout=hear)
    assert (out.status, "".join(heard)) == ("cancelled", "started\n")


def test_each_stream_has_its_listener(box):
    out, errors = [], []
    code = "import sys; print('a\\n\\n' * 100_000); print('b', file=sys.stderr)"
    whole = box.execute(code, on_stdout=out.append, on_stderr=errors.append)
    assert ("".join(out), "".join(errors)) == (whole.stdout, "b\n")


def test_a_listeners_error_is_raised_as_it_is_and_ends_the_execution(box):
    def hear(text):
        raise BrokenPipeError(32, "the listener's own")

    with pytest.raises(BrokenPipeError, match="own"):
        box.execute(ENDLESS, on_stdout=hear)
    assert box.execute("x").text == "1"


def test_giving_up_ends_an_execution_that_has_begun_to_wait(box):
    def hear(text):
        with pytest.raises(mantlet.ConflictError, match="waiting"):
            box.execute("")
        raise BrokenPipeError

    with pytest.raises(BrokenPipeError):
        box.execute("x = 1; print(); crm.find()", host_functions={"crm.find": int}, on_stdout=hear)
    assert box.execute("x").text == "1"


@pytest.mark.parametrize("place", ["listener", "host function"])
def test_giving_up_spares_the_execution_that_has_followed(served, box, place):
    ticks = queue.Queue()

    async def follow():
        other = await served.AsyncSandbox.get(box.id)
        await other.execute(TICKING, on_stdout=ticks.put)

    def give_up(*_):
        box.interrupt()
        pool.submit(asyncio.run, follow())
        ticks.get(timeout=60)
        raise KeyboardInterrupt

    code = ENDLESS if place == "listener" else "t.give_up()"
    with ThreadPoolExecutor() as pool:
        with pytest.raises(KeyboardInterrupt):
            box.execute(code, host_functions={"t.give_up": give_up}, on_stdout=give_up)
        for _ in range(ticks.qsize() + 20):
            ticks.get(timeout=30)
        box.interrupt()


def test_an_interrupt_during_a_host_function_gives_cancelled(box, caplog):
    def find():
        box.interrupt()
        box.hibernate()  # It waits until the execution has ended.

    out = box.execute("print('so far'); crm.find()", host_functions={"crm.find": find})
    assert (out.status, out.stdout, caplog.text) == ("cancelled", "so far\n", "")


def test_executions_with_host_functions_take_turns(served, box):
    functions = {"crm.find": lambda *, n: n}

    def execute(sandbox, n):
        return sandbox.execute(f"crm.find(n={n}) + crm.find(n=0)", host_functions=functions)

    async def gather():
        handles = [await served.AsyncSandbox.get(box.id) for _ in range(8)]
        return await asyncio.gather(*map(execute, handles, range(8)))

    with ThreadPoolExecutor(8) as pool:
        in_threads = list(pool.map(execute, [box] * 8, range(8)))
    for outs in (in_threads, asyncio.run(gather())):
        assert [out.text for out in outs] == list("01234567")


def test_a_host_function_that_executes_in_its_own_sandbox_is_refused(box):
    def find():
        with pytest.raises(mantlet.ConflictError, match="is waiting"):
            box.execute("1")
        return "refused"

    assert box.execute("crm.find()", host_functions={"crm.find": find}).text == "'refused'"


def test_the_code_is_told_of_wrong_arguments_but_of_no_other_type_error(box):
    functions = {"crm.find": lambda *, customer: customer + 1}
    messages = [
        box.execute(code, host_functions=functions).error.message
        for code in ("crm.find(7)", "crm.find(customer=1, nme=2)", "crm.find(customer='7')")
    ]
    assert "too many positional" in messages[0]
    assert "unexpected keyword argument 'nme'" in messages[1]
    assert messages[2] == "Host function failed."


def test_a_tool_error_that_is_not_caught_has_its_code(box):
    def find():
        raise mantlet.RunError("Nobody.", "crm.none")

    assert box.execute("crm.find()", host_functions={"crm.find": find}).error.code == "crm.none"
    assert box.execute("1 / 0").error.code is None


def test_a_name_in_place_of_an_id_and_a_foreign_option_are_explained(served):
    with pytest.raises(mantlet.NotFoundError, match="Give its id"):
        served.Sandbox.get("chat-42")
    with pytest.raises(TypeError, match=r"The options are .*ttl_seconds"):
        served.Sandbox.create(gpu=True)


def test_calling_the_class_says_what_to_call():
    with pytest.raises(TypeError, match=r"Sandbox\.create"):
        mantlet.Sandbox(name="chat")


def test_host_functions_pass_the_gate(box):
    @dataclasses.dataclass
    class Customer:
        id: int
        since: datetime.date

    def find(customer_id: int):
        return Customer(customer_id, datetime.date(2025, 1, 2))

    purged = []
    tools = {"crm": {"find": find, "purge": purged.append}}
    found = box.execute("[crm.find(customer_id=n) for n in (1, 2)][1]", host_functions=tools)
    assert found.text == "{'id': 2, 'since': '2025-01-02'}"
    assert "Not today" in box.execute("crm.purge(1)", host_functions=tools).error.message
    assert purged == []


def test_a_sandbox_calls_as_whoever_was_acting_at_its_creation(served):
    def error_in(sandbox):
        with sandbox:
            return sandbox.execute("crm.find()", host_functions={"crm.find": int}).error

    with mantlet.acting_as({"agent": {"id": "intern"}}):
        interns = served.Sandbox.create()
        overridden = served.Sandbox.create(context={"agent": {"id": "support"}})
    assert "no-interns" in error_in(interns).message
    assert error_in(overridden) is None


@pytest.mark.parametrize(
    ("outcome", "seen"),
    [
        (mantlet.RunError("No such order.", "NOT_FOUND"), "NOT_FOUND No such order."),
        (OSError("password=hunter2"), "Host function failed."),
        (object(), "was called, but its result cannot be sent: an instance of object is not data"),
        (float("nan"), "cannot be sent"),
        (2**60, "would be rounded"),
        ("x" * (17 << 20), "cannot be sent"),
    ],
    ids=["shown", "hidden", "object", "nan", "integer", "large"],
)
def test_a_host_functions_failure_is_the_codes_to_catch(box, caplog, outcome, seen):
    def find():
        if isinstance(outcome, Exception):
            raise outcome
        return outcome

    code = "try: crm.find()\nexcept ToolError as error: print(error.code, error)"
    out = box.execute(code, host_functions={"crm.find": find})
    assert seen in out.stdout
    assert "hunter2" not in out.stdout
    assert ("crm.find" in caplog.text) != isinstance(outcome, mantlet.RunError)


def test_an_async_host_function_is_refused_before_anything_runs(box):
    async def find(): ...

    with pytest.raises(TypeError, match=r"mantlet\.aio"):
        box.execute("", host_functions={"crm.find": find})
    box.refresh()
    assert box.executions == 0


def test_an_approval_interrupts_and_resume_goes_on(box):
    tools = {"crm.note": str.upper}
    waiting = box.execute("crm.note(shop.refund(amount=5)['stdout'])", host_functions=tools)
    (approval,) = waiting.interruptions
    assert (waiting.status, approval.kind) == ("interrupted", "approval")
    assert (approval.host_function_name, approval.arguments) == ("shop.refund", [{"amount": 5}])
    assert box.resume(waiting, wait_for_approval=False) == waiting
    with pytest.raises(mantlet.ConflictError, match="waiting"):
        box.execute("1")
    box.approve(approval)
    assert box.resume(waiting).text == "'REFUNDED 5\\n'"


def test_an_agent_waits_for_somebody_else_to_decide(served):
    agents = mantlet.Sandbox.bound_to(served.client_as(role="agent"))
    asked = []
    with agents.create() as box, ThreadPoolExecutor() as pool:
        out = pool.submit(box.execute, REFUND, on_approval=asked.append)
        (approval,) = eventually(lambda: asked)
        with pytest.raises(mantlet.ForbiddenError):
            box.approve(approval)
        served.Sandbox.get(box.id).deny(approval, "No invoice.")
        assert "No invoice" in out.result().error.message
    assert len(asked) == 1


def test_another_handle_resumes_by_number(served, box):
    waiting = box.execute(REFUND)
    other = served.Sandbox.get(box.id)
    other.approve(waiting.interruptions[0])
    assert other.resume(waiting.number).stdout == "asking\n"


@pytest.mark.parametrize(
    "call",
    [
        f"{ENDLESS!r}, on_stdout=say",
        "'x = 1; crm.find()', host_functions={'crm.find': lambda: say('') or time.sleep(600)}",
        f"{REFUND!r}, on_approval=say",
    ],
    ids=["running", "in a host function", "waiting for approval"],
)
def test_ctrl_c_interrupts_and_keeps_the_state(served, box, call):
    program = f"""
import mantlet, signal, time
signal.signal(signal.SIGINT, signal.default_int_handler)
box = mantlet.Sandbox.get({box.id!r})
say = lambda _: print("begun", flush=True)
try:
    box.execute({call})
except KeyboardInterrupt:
    print("kept", box.execute("x").text)
"""
    child = start_python(program, MANTLET_URL=served.url, MANTLET_TOKEN=TOKEN)
    assert child.stdout.readline() == "begun\n"
    child.send_signal(signal.SIGINT)
    assert child.communicate(timeout=60)[0].endswith("kept 1\n")
    pending = served.client.request(Request("GET", "/v1/approvals"))["items"]
    assert box.id not in [approval.get("sandboxId") for approval in pending]


def test_too_many_bytes_of_files_are_refused_with_the_remedy(box, tmp_path):
    with open(tmp_path / "large", "wb") as file:
        file.truncate(50 << 30)
    with pytest.raises(mantlet.InvalidRequestError, match=r"upload\(\)"):
        box.execute("", files={"large": tmp_path / "large"})
