import asyncio

import pytest


@pytest.fixture
def box(served):
    with served.Sandbox.create(language="javascript") as sandbox:
        yield sandbox


def test_it_gives_output_a_result_and_files(box):
    heard = []
    code = "console.log(readLine()); fs.copyFileSync('in', 'out'); 6 * 7"
    out = box.execute(code, stdin="hi\n", files={"in": b"\xff"}, on_stdout=heard.append)
    assert (box.language, out.text, out.files) == ("javascript", "42", {"out": b"\xff"})
    assert "".join(heard) == out.stdout == "hi\n"
    assert box.execute("null.x").error.name == "TypeError"


def test_its_state_survives_a_timeout_hibernation_and_a_fork(box):
    box.execute("class Till { total = 1 }; const till = new Till(); const read = () => till.total")
    assert box.execute("for (;;);", timeout_ms=100).status == "timeout"
    box.hibernate()
    with box.fork() as fork:
        assert fork.execute("++till.total").text == "2"
    assert box.execute("read()").text == "1"


def test_host_functions_pass_the_gate(box):
    def find(customer_id: int):
        return {"id": customer_id}

    purged = []
    tools = {"crm": {"find": find, "purge": purged.append}}
    both = "await Promise.all([1, 2].map((customer_id) => crm.find({ customer_id })))"
    assert box.execute(both, host_functions=tools).text == "[ { id: 1 }, { id: 2 } ]"
    assert "Not today" in box.execute("await crm.purge(1)", host_functions=tools).error.message
    assert purged == []


def test_an_approval_lets_it_go_on(box):
    out = box.execute("(await shop.refund({amount: 5})).stdout", on_approval=box.approve)
    assert out.text == "'refunded 5\\n'"


def test_cancelling_interrupts_and_keeps_the_state(served, box):
    async def main():
        same, lines = await served.AsyncSandbox.get(box.id), asyncio.Queue()
        code = "let x = 1; console.log('started'); for (;;);"
        task = asyncio.create_task(same.execute(code, on_stdout=lines.put))
        await lines.get()
        task.cancel()
        with pytest.raises(asyncio.CancelledError):
            await task
        return await same.execute("x")

    assert asyncio.run(main()).text == "1"
