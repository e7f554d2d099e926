import dataclasses
import decimal
import math
import pickle
import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import date, datetime, timezone

import numpy
import pytest

import mantlet
from mantlet import RunError


def failure_of(api, source, **options):
    with pytest.raises(RunError) as caught:
        api.run(source, **options)
    return caught.value


def test_typescript_gets_its_input_and_host_functions(api):
    def list_orders(customer):
        return [{"customer": customer, "cents": 250}] * 2

    result = api.run(
        "const all: any[] = await store.listOrders(input.id); return [all.length, all[1]];",
        input={"id": "c-42"},
        host_functions={"store": {"listOrders": list_orders}},
    )
    assert (result.status, result.value) == ("completed", [2, {"customer": "c-42", "cents": 250}])


def test_one_object_becomes_keyword_arguments(api):
    functions = {"shop.refund": lambda order, amount=1: f"{order}:{amount}"}
    source = "return [await shop.refund({order: 7, amount: undefined}), await shop.refund(8, 2)]"
    assert api.run(source, host_functions=functions).value == ["7:1", "8:2"]


def test_values_come_back_as_they_went(api):
    moment = datetime(2025, 1, 2, 3, 4, 5, 6000, timezone.utc)
    values = [None, True, 0, 1, -1.5, 2**70, "", "é😀\ud800<", b"\0\xff", moment, math.inf, [], {}]
    values.append({"__proto__": {"a": [1]}, "b": 1})
    assert api.run("return input", input=values).value == values
    nan, zero = api.run("return input", input=[math.nan, -0.0]).value
    assert math.isnan(nan)
    assert math.copysign(1, zero) == -1


def test_pythons_own_types_become_the_nearest(api):
    point = dataclasses.make_dataclass("Point", ["x"])(1)
    given = [(1,), {2}, {3: 4}, point, decimal.Decimal("1.10"), date(2025, 1, 2)]
    expected = [[1], [2], {"3": 4}, {"x": 1}, "1.10", "2025-01-02"]
    assert api.run("return input", input=given).value == expected
    numbers = [numpy.arange(2), numpy.float32("inf"), numpy.float64(0.5), numpy.bool_(True)]
    assert api.run("return input", input=numbers).value == [[0, 1], math.inf, 0.5, True]


def test_javascripts_own_types_become_the_nearest(api):
    source = """return [new Map([['a', 1]]), /a/g, [1, , 3], new Error('no'), new Date(NaN),
        new Uint16Array([1, 2, 3]).subarray(1, 2), Object.assign(Object.create(null), {a: 1})]"""
    error = {"name": "Error", "message": "no"}
    assert api.run(source).value == [
        [["a", 1]],
        "/a/g",
        [1, None, 3],
        error,
        None,
        b"\2\0",
        {"a": 1},
    ]


def test_a_cycle_and_a_deep_value_cross():
    cycle = mantlet.run("const a = []; a.push(a); return a")
    assert cycle.value[0] is cycle.value
    assert "…" in repr(cycle)
    assert mantlet.run("let a = []; for (let i = 0; i < 1000; i++) a = [a]; return a").value


def test_a_value_that_is_huge_only_in_python_is_refused():
    assert len(mantlet.run("const a = []; a[999] = 1; return a").value) == 1000
    error = failure_of(mantlet, "const a = []; a[4e9] = 1; return a")
    assert error.code == "RUN_SERIALIZATION_ERROR"


def test_a_programs_error_has_its_name_line_and_console(api):
    error = failure_of(api, "console.warn('before');\nthrow new RangeError('a\\n\\x1b[2Jb')")
    assert (error.code, error.name) == ("RUN_USER_SOURCE_ERROR", "RangeError")
    assert "run.js:2" in error.stack
    assert error.console == [mantlet.ConsoleLine("warn", "before")]
    assert str(error).startswith("RangeError: a\\n\\x1b[2Jb")
    assert pickle.loads(pickle.dumps(error)).stack == error.stack


def test_only_a_run_errors_message_reaches_the_program(api):
    def refuse():
        raise RunError("No such order.", "NOT_FOUND")

    functions = {"a": {"refuse": refuse, "crash": lambda: {}["private"], "odd": object}}
    source = """const seen = [];
        for (const f of [a.refuse, a.crash, a.odd])
            await f().catch((e) => seen.push([e.code, e.message]));
        return seen"""
    refused, crashed, odd = api.run(source, host_functions=functions).value
    assert refused == ["NOT_FOUND", "No such order."]
    assert crashed == ["RUN_HOST_FUNCTION_ERROR", "Host function failed."]
    assert odd[0] == "RUN_SERIALIZATION_ERROR"
    error = failure_of(api, "await a.crash()", host_functions=functions)
    assert isinstance(error.__cause__, KeyError)


def test_large_results_arrive_and_too_large_ones_are_refused(api):
    functions = {"h.text": lambda size: "x" * size}
    source = "return Promise.all(input.map((n) => h.text(n).then((t) => t.length, (e) => e.code)))"
    result = api.run(source, input=[3_500_000] * 5 + [17_000_000], host_functions=functions)
    assert result.value == [3_500_000] * 5 + ["RUN_SERIALIZATION_ERROR"]


def test_half_a_character_harms_nothing(api):
    def refuse(text):
        raise RunError(text)

    source = r"const half = '\ud800'; console.log(half); await h.refuse(half); // " + "\udfff"
    error = failure_of(api, source, host_functions={"h.refuse": refuse})
    assert (error.code, len(error.console)) == ("RUN_ERROR", 1)
    assert failure_of(api, r"throw new Error('\ud800')").code == "RUN_USER_SOURCE_ERROR"


def test_console_lines_are_streamed_and_kept(api):
    heard = []
    source = "console.log('a', 1); await h.f(); console.error('b')"
    result = api.run(source, on_console=heard.append, host_functions={"h.f": lambda: None})
    assert heard == result.console
    assert [(line.level, line.text) for line in heard] == [("log", "a 1"), ("error", "b")]


def test_a_runs_limits_override_its_runners(api):
    runner = api.Runner(limits={"max_result_bytes": 10})
    source = "return 'x'.repeat(100)"
    assert failure_of(runner, source).code == "RUN_SERIALIZATION_ERROR"
    assert runner.run(source, limits={"max_result_bytes": 1000}).value == "x" * 100
    assert failure_of(api, "for (;;);", limits={"timeout_ms": 50}).code == "RUN_TIMEOUT"


def test_mistakes_are_named(api):
    async def later():
        pass

    with pytest.raises(TypeError, match="Did you mean host_functions"):
        api.run("", hostFunctions={})
    with pytest.raises(TypeError, match="Did you mean timeout_ms"):
        api.run("", limits={"timeout": 1})
    with pytest.raises(ValueError, match="positive integer"):
        api.run("", limits={"timeout_ms": 0})
    with pytest.raises(TypeError, match=r"input .* object is not data"):
        api.run("", input=object())
    with pytest.raises(TypeError, match=r"needs mantlet\.aio"):
        api.run("", host_functions={"a.later": later})
    with pytest.raises(TypeError, match=r"mantlet\.Guard, not str"):
        api.run("", guard="policy.yaml")
    with pytest.raises(ValueError, match="Math"):
        api.run("", host_functions={"Math.f": print})


def test_host_functions_run_in_the_callers_thread_and_may_start_runs():
    def nested(n):
        return [threading.get_ident(), mantlet.run("return input * 2", input=n).value]

    def work(n):
        source = "const [thread, n] = await h.nested(input); return [String(thread), n]"
        value = mantlet.run(source, input=n, host_functions={"h.nested": nested}).value
        return value == [str(threading.get_ident()), n * 2]

    with ThreadPoolExecutor(8) as pool:
        assert all(pool.map(work, range(40)))


def test_a_notebook_shows_a_programs_text_as_text():
    result = mantlet.run("console.log('<img src=x>'); return {'<b>': '</pre><script>'}")
    html = result._repr_html_()
    assert "&lt;img src=x&gt;" in html
    assert "&lt;/pre&gt;&lt;script&gt;" in html
    assert not any(tag in html for tag in ("<img", "<b>", "<script"))


def test_showing_a_value_that_repeats_its_parts_is_bounded():
    result = mantlet.run("let a = [1]; for (let i = 0; i < 60; i++) a = [a, a]; return a")
    assert len(repr(result)) < 30_000
    assert len(result._repr_html_()) < 30_000
