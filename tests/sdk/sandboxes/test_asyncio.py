import asyncio
import inspect
import os
import threading

import pytest
from sandboxes.served import ENDLESS, TICKING

import mantlet
import mantlet.aio


def test_it_has_the_methods_and_parameters_of_the_blocking_api():
    def surface(kind):
        methods = inspect.getmembers(kind, inspect.isroutine)
        return {
            name: inspect.signature(each).parameters for name, each in methods if name[0] != "_"
        }

    assert surface(mantlet.aio.Sandbox) == surface(mantlet.Sandbox)


def test_a_sandboxs_whole_life(served, tmp_path):
    sandboxes = served.AsyncSandbox
    content = os.urandom(3 << 20)

    async def main():
        async with sandboxes.create(name="async") as box:
            await box.upload("data", content)
            await box.execute("size = len(open('data', 'rb').read())")
            await box.hibernate()
            async with await box.fork() as fork:
                assert (await fork.execute("size")).text == str(len(content))
                await fork.download("data", tmp_path)
            assert (await asyncio.create_task(sandboxes.get_or_create("async"))).id == box.id
        assert await sandboxes.list(name="async") == []

    asyncio.run(main())
    assert (tmp_path / "data").read_bytes() == content


def test_files_of_any_size_go_in_and_out_with_an_execution(served):
    sizes = [0, 1, 2, 3, 786_431, 786_432, 786_433, 3_000_001]
    files = {f'"é\\{size}': os.urandom(size) for size in sizes}
    code = "import os, shutil\nfor name in os.listdir(): shutil.copy(name, name + '.copy')"

    async def main():
        async with served.AsyncSandbox.create() as box:
            assert (await box.execute("1", files={})).text == "1"
            return await box.execute(code, files=files)

    assert asyncio.run(main()).files == {f"{name}.copy": data for name, data in files.items()}


def test_executions_and_their_host_functions_do_not_hold_up_each_other(served):
    both_have_called = threading.Barrier(2, timeout=60)
    heard = []

    async def double(n):
        await asyncio.sleep(0)
        return 2 * n

    async def hear(text):
        heard.append(text)

    async def work(n):
        tools = {"t": {"double": double, "meet": both_have_called.wait}}
        async with served.AsyncSandbox.create() as box:
            await box.execute(
                f"t.meet(); print(t.double({n}))", host_functions=tools, on_stdout=hear
            )

    async def main():
        await asyncio.gather(work(1), work(2))

    asyncio.run(main())
    assert sorted("".join(heard).split()) == ["2", "4"]


@pytest.mark.parametrize("code", [ENDLESS, "x = 1; crm.find()", "x = 1; shop.refund(amount=1)"])
def test_cancelling_interrupts_and_keeps_the_state(served, code):
    async def main():
        begun = asyncio.Event()

        async def find():
            begun.set()
            await asyncio.Event().wait()

        def note(_):
            begun.set()

        async with served.AsyncSandbox.create() as box:
            task = asyncio.create_task(
                box.execute(
                    code, host_functions={"crm.find": find}, on_stdout=note, on_approval=note
                )
            )
            await begun.wait()
            task.cancel()
            with pytest.raises(asyncio.CancelledError):
                await task
            assert (await box.execute("x")).text == "1"

    asyncio.run(main())


def test_cancelling_one_that_waits_its_turn_spares_the_one_that_runs(served):
    async def main():
        ticks = asyncio.Queue()
        async with served.AsyncSandbox.create() as box:
            running = asyncio.create_task(box.execute(TICKING, on_stdout=ticks.put))
            await ticks.get()
            with pytest.raises(asyncio.TimeoutError):
                await asyncio.wait_for(box.execute("ran = True"), 0.1)
            for _ in range(ticks.qsize() + 20):
                await asyncio.wait_for(ticks.get(), 30)
            await box.interrupt()
            assert (await running).status == "cancelled"
            assert (await box.execute("ran")).error.name == "NameError"

    asyncio.run(main())


def test_the_blocking_api_works_inside_an_event_loop(box):
    async def as_in_a_notebook():
        return box.execute("1 + 1").text

    assert asyncio.run(as_in_a_notebook()) == "2"


def test_a_host_function_whose_iterator_has_ended_fails_like_any_other(served):
    async def main():
        async with served.AsyncSandbox.create() as box:
            tools = {"rows.next": lambda: next(iter([]))}
            return await box.execute("rows.next()", host_functions=tools)

    assert asyncio.run(main()).error.message == "Host function failed."
