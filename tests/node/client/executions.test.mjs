import assert from "node:assert/strict";
import { getEventListeners } from "node:events";
import { test } from "node:test";
import { getHostFunctionContext, RunError } from "mantlet";
import { FAKE_KEY } from "../support/guards.mjs";
import { evaluate, startConnected } from "./support.mjs";

const { admin, agent } = await startConnected();
const box = await agent.Sandbox.create();
const ENDLESS = "print('started', flush=True)\nwhile True: pass";
const REFUND = "print('asking'); shop.refund(amount=5)['stdout']";

test("an execution gives its output, result and files, and reads stdin and files", async () => {
  const code = `import sys
print(input(), open('in/a.txt').read()); print('é', file=sys.stderr)
open('out.bin', 'wb').write(open('b.bin', 'rb').read()[::-1])`;
  const files = { "in/a.txt": "naïve", "b.bin": Uint8Array.of(9, 0, 255, 1).subarray(1) };
  const done = await box.execute(code, { stdin: "hello\n", files });
  assert.partialDeepStrictEqual(done, {
    status: "completed",
    stdout: "hello naïve\n",
    stderr: "é\n",
    result: { "text/plain": "3" },
  });
  assert.deepEqual([done.files[0].path, [...done.files[0].bytes]], ["out.bin", [1, 255, 0]]);

  await using other = await agent.Sandbox.create();
  for (const returned of [done.files, JSON.parse(JSON.stringify(done)).files]) {
    const read = "import os; data = open('out.bin', 'rb').read(); os.remove('out.bin'); [*data]";
    assert.equal(await evaluate(other, read, { files: returned }), "[1, 255, 0]");
  }
});

test("an exception and a timeout are results, and the variables stay", async () => {
  const failed = await box.execute("kept = 1; 1 / 0");
  assert.deepEqual([failed.status, failed.error.name], ["failed", "ZeroDivisionError"]);
  assert.equal((await box.execute(ENDLESS, { timeoutMs: 100 })).status, "timeout");
  assert.equal(await evaluate(box, "kept"), "1");
});

test("output is heard while the code runs, and interrupt() ends it", async () => {
  const heard = [];
  const onStdout = (text) => heard.push(text) === 1 && box.interrupt();
  const { status, stdout } = await box.execute(ENDLESS, { onStdout });
  assert.deepEqual([status, heard.join("")], ["cancelled", stdout]);
  assert.match(stdout, /^started/);
});

test("streamed text is whole, however it is cut into packets", async () => {
  const heard = { stdout: "", stderr: "" };
  const onStdout = (text) => (heard.stdout += text);
  const onStderr = (text) => (heard.stderr += text);
  const code = "import sys; print('€\\u2028\\n\\ndata: x' * 40000); print('e', file=sys.stderr)";
  const { stdout, stderr } = await box.execute(code, { onStdout, onStderr });
  assert.ok(stdout === `${"€\u2028\n\ndata: x".repeat(40000)}\n` && heard.stdout === stdout);
  assert.deepEqual([heard.stderr, stderr], ["e\n", "e\n"]);
});

test("an abort rejects with its reason and frees the sandbox, wherever the code is", async () => {
  const stalled = (abort) => {
    abort();
    return new Promise(() => {});
  };
  for (const [code, optionsFor] of [
    [ENDLESS, (abort) => ({ onStdout: abort })],
    ["crm.find()", (abort) => ({ hostFunctions: { crm: { find: () => stalled(abort) } } })],
    [REFUND, (abort) => ({ onApproval: () => stalled(abort) })],
  ]) {
    const controller = new AbortController();
    const reason = new Error("enough");
    const options = { ...optionsFor(() => controller.abort(reason)), signal: controller.signal };
    await assert.rejects(box.execute(`mark = 7\n${code}`, options), (error) => error === reason);
    assert.equal(await evaluate(box, "seen = mark; del mark; seen"), "7");
    assert.deepEqual(getEventListeners(controller.signal, "abort"), []);
  }
  assert.deepEqual((await admin.approvals.list()).items, []);
});

test("an execution that is aborted before its turn leaves the running one alone", async () => {
  const started = Promise.withResolvers();
  const running = box.execute(ENDLESS, { onStdout: started.resolve });
  await started.promise;
  const queued = box.execute("ran = True", { signal: AbortSignal.timeout(50) });
  await assert.rejects(queued, { name: "TimeoutError" });
  assert.equal(await Promise.race([running, box.refresh().then(() => "running")]), "running");
  await box.interrupt();
  assert.equal((await running).status, "cancelled");
  assert.equal(await evaluate(box, "'ran' in globals()"), "False");
});

test("executions that are started together take turns, also with host functions", async () => {
  const order = [];
  const hostFunctions = { log: { add: async (entry) => order.push(entry) } };
  const handles = [box, await agent.Sandbox.get(box.id), box];
  const start = (handle, n) => evaluate(handle, `log.add(${n}); log.add(${n})`, { hostFunctions });
  await Promise.all(handles.map(start));
  assert.deepEqual(order, [0, 0, 1, 1, 2, 2]);
});

test("a host function that executes in its own sandbox is refused, and does not hang", async () => {
  const again = () => box.execute("1").catch(({ code }) => code);
  const hostFunctions = { api: { again } };
  assert.equal(await evaluate(box, "api.again()", { hostFunctions }), "'sandbox.busy'");
});

test("a listener that throws ends the execution with its error", async () => {
  const onStdout = () => Promise.reject(new Error("the page closed"));
  await assert.rejects(box.execute(ENDLESS, { onStdout }), /the page closed/);
  assert.equal(await evaluate(box, "1"), "1");
});

test("host functions pass the gate: allowed, filtered or denied", async () => {
  const calls = [];
  const find = async (query) => {
    calls.push([query, getHostFunctionContext().hostFunctionName]);
    return { key: FAKE_KEY, since: new Date(0) };
  };
  const hostFunctions = { crm: { find, note: () => {}, purge: () => calls.push("purged") } };
  assert.equal(
    await evaluate(box, "crm.note(), crm.find(id=7)", { hostFunctions }),
    "(None, {'key': '[REDACTED]', 'since': '1970-01-01T00:00:00.000Z'})",
  );
  assert.match((await box.execute("crm.purge()", { hostFunctions })).error.message, /Ask an admin/);
  assert.deepEqual(calls, [[{ id: 7 }, "crm.find"]]);
});

test("the code hears a RunError, and only the caller hears any other", async () => {
  const secret = new Error("password=hunter2");
  const crm = {
    told: () => Promise.reject(new RunError("No such customer.", "NOT_FOUND")),
    crashed: () => Promise.reject(secret),
    lossy: () => new Set(),
  };
  const errorOf = async (code) => (await box.execute(code, { hostFunctions: { crm } })).error;
  assert.match((await errorOf("crm.told()")).message, /No such customer/);
  assert.match((await errorOf("crm.lossy()")).message, /crm.lossy must be plain JSON/);
  const { cause, ...seen } = await errorOf("crm.crashed()");
  assert.equal(cause, secret);
  assert.doesNotMatch(JSON.stringify(seen), /hunter2/);
});

test("a call that needs approval interrupts, and any process can resume it", async () => {
  const first = await box.execute(REFUND);
  const [held] = first.interruptions;
  assert.deepEqual([first.status, first.stdout], ["interrupted", "asking\n"]);
  assert.deepEqual([held.hostFunctionName, held.arguments], ["shop.refund", [{ amount: 5 }]]);
  await assert.rejects(box.approve(held), { code: "auth.forbidden" });
  assert.equal((await box.resume(first, { waitForApproval: false })).status, "interrupted");

  const resumed = (await agent.Sandbox.get(box.id)).resume(first.number);
  await admin.approvals.approve(held.payload.approvalId);
  assert.equal((await resumed).result["text/plain"], "'refunded 5\\n'");
});

test("resume remembers the host functions, and without them leaves the call waiting", async () => {
  const hostFunctions = { bank: { refund: () => "done" } };
  const first = await box.execute("bank.refund()", { hostFunctions });
  await admin.approvals.approve(first.interruptions[0].payload.approvalId);
  await assert.rejects(box.resume(first.number), /hostFunctions lacks/);
  assert.equal((await box.resume(first)).result["text/plain"], "'done'");
});

test("onApproval hears of each held call once, and the execution goes on", async () => {
  await using own = await admin.Sandbox.create();
  const amounts = [];
  function onApproval(held) {
    const [{ amount }] = held.arguments;
    amounts.push(amount);
    return amount < 10 ? own.approve(held) : own.deny(held, "too much");
  }
  const code = "print(shop.refund(amount=5)['stdout'], end=''); shop.refund(amount=50)";
  const { stdout, error } = await own.execute(code, { onApproval });
  assert.deepEqual([amounts, stdout], [[5, 50], "refunded 5\n"]);
  assert.match(error.message, /too much/);
});

test("a mistake is named before anything runs", async () => {
  const { executions } = await box.refresh();
  for (const [options, message] of [
    [{ timeout: 5 }, /Did you mean timeoutMs/],
    [{ onStdout: "log" }, /onStdout must be a function/],
    [{ files: { "a.txt": 5 } }, /"a.txt" must be text or bytes/],
    [{ files: new Map() }, /files must be an object/],
    [{ files: { big: new Uint8Array((100 << 20) + 1) } }, /Send "big" with upload/],
    [{ files: { "../up": "x" } }, /\.\.\/up/],
    [{ hostFunctions: { shop: { refund() {} } } }, /shop/],
    [{ signal: AbortSignal.abort() }, /aborted/],
  ]) {
    await assert.rejects(box.execute("1", options), message);
  }
  await assert.rejects(box.execute(), /code must be a string/);
  assert.equal((await box.refresh()).executions, executions);
});
