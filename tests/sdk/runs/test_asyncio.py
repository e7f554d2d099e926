import asyncio
import threading

import pytest

import mantlet
import mantlet.aio


def test_host_functions_of_both_kinds_overlap(aio):
    async def main():
        tasks, threads = asyncio.Barrier(2), threading.Barrier(2)

        async def meet():
            await tasks.wait()
            return mantlet.get_host_function_context().host_function_name

        functions = {"h": {"meet": meet, "block": lambda: threads.wait(30)}}
        source = "return Promise.all([h.meet(), h.meet(), h.block(), h.block()])"
        return await aio.run(source, host_functions=functions)

    first, second, *places = asyncio.run(main()).value
    assert (first, second, sorted(places)) == ("h.meet", "h.meet", [0, 1])


def test_many_runs_share_a_loop(aio):
    async def main():
        return await asyncio.gather(*(aio.run("return input + 1", input=n) for n in range(100)))

    assert [result.value for result in asyncio.run(main())] == list(range(1, 101))


def test_cancelling_a_run_cancels_its_calls(aio):
    async def main():
        started, cancelled = asyncio.Event(), asyncio.Event()

        async def hang():
            started.set()
            try:
                await asyncio.Event().wait()
            finally:
                cancelled.set()

        task = asyncio.create_task(aio.run("await h.hang()", host_functions={"h.hang": hang}))
        await started.wait()
        task.cancel()
        with pytest.raises(asyncio.CancelledError):
            await task
        await asyncio.wait_for(cancelled.wait(), 30)
        return await aio.run("return 1")

    assert asyncio.run(main()).value == 1


def test_the_deadline_ends_a_run_whose_call_hangs():
    functions = {"h.hang": asyncio.Event().wait}
    run = mantlet.aio.run("await h.hang()", host_functions=functions, limits={"timeout_ms": 200})
    with pytest.raises(mantlet.RunError) as caught:
        asyncio.run(run)
    assert caught.value.code == "RUN_TIMEOUT"


def test_an_approval_resumes_a_run(guard):
    async def main():
        runner = mantlet.aio.Runner(guard=guard)
        functions = {"shop.refund": lambda *, amount: amount}
        first = await runner.run("return shop.refund({amount: 500})", host_functions=functions)
        yes = {first.interruptions[0].id: True}
        return await runner.resume(first.run_id, host_functions=functions, resolutions=yes)

    assert asyncio.run(main()).value == 500


def test_the_blocking_api_works_inside_a_loop_as_in_a_notebook(api):
    async def main():
        return api.run("return h.f()", host_functions={"h.f": lambda: 1})

    assert asyncio.run(main()).value == 1
