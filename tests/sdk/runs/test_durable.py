"""Durable runs, whose processes are really killed."""

import asyncio
import contextlib
import json
import multiprocessing
import os
import signal
import sqlite3
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from scene import TOKEN, Server, local_guard, start_python

import mantlet
import mantlet.aio

PAYMENTS = """const first = await bank.pay("ann");
const second = await bank.%s("bob");
return [first, second, await bank.pay("cy")];"""
ALL_PAID = ["paid ann", "paid bob", "paid cy"]


class Bank:
    """Its effects are lines in a file, which outlive the process that had them."""

    def __init__(self, folder, kind=mantlet.Runner, **options):
        self.ledger = Path(folder) / "ledger"
        self.signal_at_bob = None
        self.functions = {"bank": {"pay": self.pay, "set": self.pay}}
        tools = {"bank.set": {"idempotent": True}}
        self.runner = kind(store=Path(folder) / "runs.db", tools=tools, **options)

    def pay(self, payee):
        with self.ledger.open("a") as ledger:
            print(payee, mantlet.get_host_function_context().idempotency_key, file=ledger)
        if payee == "bob" and self.signal_at_bob:
            os.kill(os.getpid(), self.signal_at_bob)
        return f"paid {payee}"

    def payees(self):
        return self.ledger.read_text().split()[::2]

    def resume(self, run_id):
        return self.runner.resume(run_id, host_functions=self.functions)


def pay_until_bob(folder, verb, number):
    bank = Bank(folder, lease_seconds=1)
    bank.signal_at_bob = number
    try:
        bank.runner.run(
            PAYMENTS % verb,
            host_functions=bank.functions,
            metadata={"verb": verb},
            on_start=lambda run_id: print(run_id, flush=True),
        )
    except mantlet.RunError as error:
        print(json.dumps([error.code, error.run_id]))


def start_paying(folder, verb, number):
    process = start_python(
        f"import runpy; runpy.run_path({__file__!r})['pay_until_bob']"
        f"({str(folder)!r}, {verb!r}, {int(number)})"
    )
    return process, process.stdout.readline().strip()


def crashed_run(folder, verb):
    process, run_id = start_paying(folder, verb, signal.SIGKILL)
    process.communicate()
    assert process.returncode == -signal.SIGKILL
    return run_id


def test_a_finished_call_is_not_repeated_and_an_idempotent_one_is_with_its_key(tmp_path):
    run_id = crashed_run(tmp_path, "set")
    bank = Bank(tmp_path)
    [stored] = bank.runner.runs.list(status="running", abandoned=True)
    assert (stored.id, stored.abandoned, stored.metadata) == (run_id, True, {"verb": "set"})

    result = bank.resume(run_id)
    assert (result.run_id, result.value) == (run_id, ALL_PAID)
    assert bank.payees() == ["ann", "bob", "bob", "cy"]
    assert len(set(bank.ledger.read_text().splitlines())) == 3
    timeline = bank.runner.runs.timeline(run_id)
    assert timeline.source == PAYMENTS % "set"
    assert "recovered" in [item["type"] for item in timeline.items]


@pytest.mark.parametrize(
    ("outcome", "finding", "second", "payees"),
    [
        ("happened", {"value": {"receipt": 7}}, {"receipt": 7}, ["ann", "bob", "cy"]),
        ("retry", {}, "paid bob", ["ann", "bob", "bob", "cy"]),
        ("fail", {"reason": "Unclear."}, None, ["ann", "bob"]),
    ],
)
def test_any_other_call_waits_for_a_person(tmp_path, outcome, finding, second, payees):
    run_id = crashed_run(tmp_path, "pay")
    bank = Bank(tmp_path)
    [doubt] = bank.resume(run_id).interruptions
    assert (doubt.kind, doubt.arguments, doubt.line) == ("unknownOutcome", ["bob"], 2)
    item = bank.runner.approvals.resolve(doubt.approval_id, outcome, **finding)
    assert (item.kind, item.outcome) == ("unknownOutcome", outcome)

    [report] = bank.runner.recover(host_functions=bank.functions)
    if outcome == "fail":
        assert report.status == "failed"
        assert (report.error.code, report.error.run_id) == ("RUN_OUTCOME_UNKNOWN", run_id)
    else:
        assert report.result.value == ["paid ann", second, "paid cy"]
    assert bank.payees() == payees


def test_asyncio_recovers_the_runs_that_it_is_asked_to(tmp_path):
    retried, doubted = crashed_run(tmp_path, "set"), crashed_run(tmp_path, "pay")
    bank = Bank(tmp_path, mantlet.aio.Runner)

    async def recover(**options):
        reports = await bank.runner.recover(**{"host_functions": bank.functions, **options})
        return [(report.run_id, report.status) for report in reports]

    async def main():
        assert await recover(host_functions={}) == [(retried, "skipped"), (doubted, "skipped")]
        chosen = await recover(filter=lambda run: run.metadata["verb"] == "pay")
        assert chosen == [(doubted, "interrupted")]
        [item] = await bank.runner.approvals.list(run_id=doubted)
        await bank.runner.approvals.resolve(item.id, "happened", value=None)
        assert await recover() == [(retried, "completed"), (doubted, "completed")]
        assert (await bank.runner.runs.get(doubted)).json["value"] == ["paid ann", None, "paid cy"]

    asyncio.run(main())


def test_a_process_that_has_stalled_past_its_lease_commits_nothing_more(tmp_path):
    process, run_id = start_paying(tmp_path, "set", signal.SIGSTOP)
    try:
        bank = Bank(tmp_path)
        while not bank.runner.runs.get(run_id).abandoned:
            time.sleep(0.05)
        assert bank.resume(run_id).value == ALL_PAID
        process.send_signal(signal.SIGCONT)
        assert json.loads(process.communicate(timeout=30)[0]) == ["RUN_LEASE_LOST", run_id]
    finally:
        process.kill()
    assert bank.payees() == ["ann", "bob", "bob", "cy"]


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_forks_have_their_own_runs_and_one_of_them_takes_over_anothers(tmp_path):
    bank = Bank(tmp_path)
    assert bank.runner.run("return 1").value == 1

    def die_in_mid_call():
        bank.signal_at_bob = signal.SIGKILL
        bank.runner.run(PAYMENTS % "set", host_functions=bank.functions)

    def exit_codes_of(*tasks):
        forks = [multiprocessing.get_context("fork").Process(target=task) for task in tasks]
        for fork in forks:
            fork.start()
        for fork in forks:
            fork.join(30)
            fork.kill()
        return [fork.exitcode for fork in forks]

    assert exit_codes_of(die_in_mid_call) == [-signal.SIGKILL]
    [stored] = bank.runner.runs.list(status="running")
    assert stored.abandoned

    racers = [lambda: bank.runner.recover(host_functions=bank.functions)] * 3
    assert exit_codes_of(*racers) == [0, 0, 0]
    assert bank.runner.runs.get(stored.id).json["value"] == ALL_PAID
    assert bank.payees() == ["ann", "bob", "bob", "cy"]


@pytest.mark.parametrize(("why", "recovered"), [(SystemExit, 1), (KeyboardInterrupt, 0)])
def test_an_exit_leaves_a_run_and_ctrl_c_cancels_it(tmp_path, why, recovered):
    def stop(payee):
        raise why

    bank = Bank(tmp_path)
    with pytest.raises(why):
        bank.runner.run(PAYMENTS % "set", host_functions={"bank.pay": bank.pay, "bank.set": stop})
    reports = bank.runner.recover(host_functions=bank.functions)
    assert [report.result.value for report in reports] == [ALL_PAID] * recovered


def test_asyncio_leaves_its_runs_but_not_one_that_it_has_cancelled(tmp_path):
    async def main():
        bank = Bank(tmp_path, mantlet.aio.Runner)
        arrivals = asyncio.Queue()

        async def hang(payee):
            arrivals.put_nowait(payee)
            await asyncio.Event().wait()

        functions = {"bank.pay": bank.pay, "bank.set": hang}
        tasks = []
        for _ in range(2):
            work = bank.runner.run(PAYMENTS % "set", host_functions=functions)
            tasks.append(asyncio.create_task(work))
            await arrivals.get()
        tasks[0].cancel()
        await bank.runner.leave()

        assert tasks[0].cancelled()
        assert tasks[1].exception().code == "RUN_LEASE_LOST"
        with pytest.raises(mantlet.RunError, match="takes no more"):
            await bank.runner.run("return 1")
        return tasks[1].exception().run_id

    left = asyncio.run(main())
    bank = Bank(tmp_path)
    [report] = bank.runner.recover(host_functions=bank.functions)
    assert (report.run_id, report.result.value) == (left, ALL_PAID)
    assert len(bank.runner.runs.list(status="cancelled")) == 1


@pytest.mark.parametrize("kind", [mantlet.Runner, mantlet.aio.Runner])
def test_an_error_of_on_console_stops_the_recovery_of_one_run(tmp_path, kind):
    def on_console(line):
        if line.text == "bad":
            raise OSError("The log is full.")

    bank = Bank(tmp_path)
    for word in ("bad", "good"):
        with pytest.raises(SystemExit):
            bank.runner.run(
                "await bank.set('ann'); console.log(input); return await bank.set('bob')",
                input=word,
                host_functions={"bank.set": sys.exit, "bank.pay": bank.pay},
            )
    runner = Bank(tmp_path, kind).runner
    reports = runner.recover(host_functions=bank.functions, on_console=on_console)
    bad, good = reports if kind is mantlet.Runner else asyncio.run(reports)
    assert (bad.status, str(bad.error)) == ("failed", "The log is full.")
    assert good.result.value == "paid bob"


def test_a_resume_that_cannot_read_the_runs_limits_says_so(tmp_path):
    bank = Bank(tmp_path)
    with pytest.raises(mantlet.RunError, match="no run any"):
        bank.resume("any")
    with contextlib.closing(sqlite3.connect(tmp_path / "runs.db")) as database:
        database.execute("ALTER TABLE runs RENAME TO lost")
    with pytest.raises(mantlet.MantletError) as failure:
        bank.resume("any")
    assert failure.value.code == "store.unavailable"


def test_a_guards_inbox_covers_its_runners_store(tmp_path):
    guard = local_guard(tmp_path / "state")
    runner = mantlet.Runner(guard=guard, store=tmp_path / "runs.db")
    functions = {"shop": {"refund": lambda order: order["amount"]}}
    waiting = runner.run("return await shop.refund({amount: 200})", host_functions=functions)
    [approval] = guard.approvals.list()
    assert local_guard(tmp_path / "state").approvals.list() == []
    guard.approvals.approve(approval.id)
    assert runner.resume(waiting.run_id, host_functions=functions).value == 200
    assert guard.runs.get(waiting.run_id).status == "completed"


def test_a_server_tells_the_id_and_shows_the_timeline(server):
    api = mantlet.connect(server.url, server.token_for("admin"))
    started = []
    with pytest.raises(mantlet.RunError) as failure:
        api.run("console.log('hi'); null.x", metadata={"order": 7}, on_start=started.append)
    assert [failure.value.run_id] == started
    assert api.runs.get(started[0]).metadata == {"order": 7}
    assert [item["text"] for item in api.runs.timeline(started[0]).items] == ["hi"]
    assert api.runs.list(status="failed")[0].id == started[0]
    with pytest.raises(mantlet.ConfigurationError, match="store cannot apply"):
        api.Runner(store="runs.db")


def test_a_host_functions_result_is_kept_until_the_server_is_back(tmp_path):
    restarts = []

    def start_again(url):
        time.sleep(2.5)
        return Server(tmp_path, listen=url.removeprefix("http://"))

    with Server(tmp_path) as first, ThreadPoolExecutor() as threads:

        def deploy():
            first.kill()
            restarts.append(threads.submit(start_again, first.url))
            return "deployed"

        try:
            api = mantlet.connect(first.url, TOKEN)
            result = api.run("return await ops.deploy()", host_functions={"ops.deploy": deploy})
        finally:
            for restart in restarts:
                restart.result().__exit__()
    assert (result.value, len(restarts)) == ("deployed", 1)


def test_mistakes_name_their_cause(tmp_path):
    for store in ("mysql://db/runs", "host=db dbname=runs", "postgresql:/db/runs"):
        with pytest.raises(mantlet.ConfigurationError, match="or a postgresql:// URL"):
            mantlet.Runner(store=store)
    with pytest.raises(mantlet.ConfigurationError, match="leaseSeconds"):
        mantlet.Runner(store=tmp_path / "runs.db", lease_seconds=0)
    with pytest.raises(mantlet.ConfigurationError, match="with a store"):
        mantlet.run("", metadata={"order": 7})
    with pytest.raises(mantlet.ConfigurationError, match="with a store"):
        mantlet.Runner().recover()
