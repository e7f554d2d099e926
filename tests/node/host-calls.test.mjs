import assert from "node:assert/strict";
import { test } from "node:test";
import {
  RunDetachedBridgeRequestError,
  RunError,
  RunHostFunctionError,
  RunProtocolError,
} from "mantlet";
import { api, createGate, hostFunctions, recordingApi } from "./support/api.mjs";
import { answering, ask, caughtBy, failureOf, resultOf, suspensionOf } from "./support/runs.mjs";

function throwing(error) {
  function fail() {
    throw error;
  }
  return { hostFunctions: { api: { fail } } };
}

/** `api.step(name)` takes a moment, and logs when it starts and ends. */
function stepLog() {
  const events = [];
  async function step(name) {
    events.push(`start ${name}`);
    await api.after(100);
    events.push(`end ${name}`);
  }
  return { events, hostFunctions: { api: { ...api, step } } };
}

test("arguments are spread, without `this`", async () => {
  function describe(...args) {
    return { args, self: this };
  }
  const value = await resultOf("return api.describe(1, undefined, [2]);", {
    hostFunctions: { api: { describe } },
  });
  assert.deepEqual(value, { args: [1, undefined, [2]], self: undefined });
});

test("arguments are copied when the call is made", async () => {
  const source = "const list = [1]; const call = api.echo(list); list.push(2); return await call;";
  assert.deepEqual(await resultOf(source, { hostFunctions }), [1]);
});

test("an argument that cannot be copied throws at the call", async () => {
  const caught = await caughtBy("api.echo(() => {})", { hostFunctions });
  assert.deepEqual([caught.name, caught.code], ["TypeError", "RUN_SERIALIZATION_ERROR"]);
});

test("a call is a frozen thenable, not a Promise", async () => {
  const source = `
    const call = api.echo(1);
    await call;
    return {
      frozen: Object.isFrozen(call),
      isPromise: call instanceof Promise,
      tag: call[Symbol.toStringTag],
      chained: await call.finally(() => 5).then((n) => n + 1),
      recovered: await api.fail().catch(() => "recovered"),
    };`;
  assert.deepEqual(await resultOf(source, { hostFunctions }), {
    frozen: true,
    isPromise: false,
    tag: "Promise",
    chained: 2,
    recovered: "recovered",
  });
});

test("a call reaches the host once, however often it is awaited", async () => {
  const { calls, hostFunctions } = recordingApi();
  await resultOf("const call = api.echo(1); await Promise.all([call, call]); await call;", {
    hostFunctions,
  });
  assert.deepEqual(calls, [["echo", 1]]);
});

test("calls start when they are awaited, so those awaited in turn run in turn", async () => {
  const { events, hostFunctions } = stepLog();
  await resultOf("const a = api.step('a'), b = api.step('b'); await b; await a;", {
    hostFunctions,
  });
  assert.deepEqual(events, ["start b", "end b", "start a", "end a"]);
});

test("calls awaited together run together", async () => {
  const { reached, open, hostFunctions } = createGate();
  const release = () => reached.then(open);
  await resultOf("await Promise.all([gate.wait(), other.release()]);", {
    hostFunctions: { ...hostFunctions, other: { release } },
    limits: { timeoutMs: 10_000 },
  });
});

test("a call that was never awaited fails the run and never reaches the host", async () => {
  const { calls, hostFunctions } = recordingApi();
  const error = await failureOf("api.echo('forgotten'); return 1;", { hostFunctions });
  assert.ok(error instanceof RunDetachedBridgeRequestError);
  assert.deepEqual(error.details, {
    id: 1,
    kind: "hostFunction",
    name: "api.echo",
    status: "idle",
  });
  assert.deepEqual(calls, []);
});

test("the loser of a race finishes before the run completes", async () => {
  const { events, hostFunctions } = stepLog();
  const source = "return await Promise.race([api.step('loser'), api.echo('winner')]);";
  assert.equal(await resultOf(source, { hostFunctions }), "winner");
  assert.deepEqual(events, ["start loser", "end loser"]);
});

test("a caught Promise.all may leave a call in flight", async () => {
  const { events, hostFunctions } = stepLog();
  const caught = await caughtBy("await Promise.all([api.step('a'), api.fail()])", {
    hostFunctions,
  });
  assert.equal(caught.code, "RUN_HOST_FUNCTION_ERROR");
  assert.deepEqual(events, ["start a", "end a"]);
});

test("the outcome of a call left in flight is dropped", async () => {
  const { calls, hostFunctions } = recordingApi();
  hostFunctions.api.failLater = () => api.after(30).then(api.fail);
  const source = `
    api.after(30).then(() => api.echo("too late"));
    return await Promise.race([api.failLater(), api.echo("winner")]);`;
  assert.equal(await resultOf(source, { hostFunctions }), "winner");
  assert.ok(!calls.flat().includes("too late"));
});

test("a call left in flight is still held to the deadline", async () => {
  const source = "return await Promise.race([api.never(), api.echo(1)]);";
  const error = await failureOf(source, { hostFunctions, limits: { timeoutMs: 200 } });
  assert.equal(error.code, "RUN_TIMEOUT");
});

for (const [when, delayMs] of [
  ["before", 0],
  ["after", 50],
]) {
  test(`a loser that interrupts ${when} the program returns interrupts the run`, async () => {
    const slowAsk = async () => (delayMs ? api.after(delayMs).then(ask) : ask());
    const input = { hostFunctions: { api: { ...api, slowAsk } } };
    const source = "return await Promise.race([api.slowAsk(), api.after(5, 'winner')]);";

    const first = await suspensionOf(source, input);
    assert.equal(first.interruptions[0].hostFunctionName, "api.slowAsk");
    assert.equal(await resultOf(source, { ...input, ...answering(first, "loser") }), "winner");
  });
}

test("a host exception is hidden from the program", async () => {
  const source = `try { await api.fail(); } catch (error) {
    return [error.name, error.message, error.code, JSON.stringify([error, error.stack, error.cause])];
  }`;
  const secret = Object.assign(new TypeError("hunter2"), { code: "hunter2", details: "hunter2" });
  for (const thrown of [secret, "hunter2", null]) {
    const [name, message, code, everything] = await resultOf(source, throwing(thrown));
    assert.deepEqual(
      [name, message, code],
      ["Error", "Host function failed.", "RUN_HOST_FUNCTION_ERROR"],
    );
    assert.doesNotMatch(everything, /hunter2/);
  }
});

test("an uncaught host exception reaches the caller as the cause", async () => {
  const original = new Error("The database is down.");
  const error = await failureOf("await api.fail();", throwing(original));
  assert.ok(error instanceof RunHostFunctionError);
  assert.equal(error.message, "Host function failed.");
  assert.equal(error.cause, original);
});

test("the cause is that of the failure that escaped, not of the latest", async () => {
  const source = `
    const first = await api.fail("first").catch((error) => error);
    await api.fail("second").catch(() => {});
    throw first;`;
  assert.equal((await failureOf(source, { hostFunctions })).cause.message, "first");
});

test("a RunError shows the program its name, message and code, and no more", async () => {
  class QuotaError extends RunError {}
  const input = throwing(new QuotaError("Spent.", "QUOTA", { tenant: "private" }));
  const expected = { name: "QuotaError", message: "Spent.", code: "QUOTA" };
  assert.deepEqual(await caughtBy("await api.fail()", input), expected);

  const rest = await resultOf("return api.fail().catch((e) => [e.details, e.stack]);", input);
  assert.doesNotMatch(JSON.stringify(rest), /private|host-calls\.test/);

  const { name, message, code } = await failureOf("await api.fail();", input);
  assert.deepEqual({ name, message, code }, expected);
});

test("a RunProtocolError from the host cannot be caught", async () => {
  const input = throwing(new RunProtocolError("Out of step."));
  const error = await failureOf("try { await api.fail(); } catch {}", input);
  assert.ok(error instanceof RunProtocolError);
  assert.equal(error.message, "Out of step.");
});

test("a host function may start a run of its own", async () => {
  const nested = (n) => resultOf(`return await api.echo(${n} + 1);`, { hostFunctions });
  const value = await resultOf("return await api.nested(1);", {
    hostFunctions: { api: { nested } },
  });
  assert.equal(value, 2);
});

test("runs at once each get their own answers", async () => {
  const ids = [...Array(16).keys()];
  const runs = ids.map((id) => {
    const whoAmI = () => api.after(id % 4, id);
    const source = "return [await api.whoAmI(), await api.whoAmI()];";
    return resultOf(source, { hostFunctions: { api: { whoAmI } } });
  });
  assert.deepEqual(
    await Promise.all(runs),
    ids.map((id) => [id, id]),
  );
});
