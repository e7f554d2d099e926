import assert from "node:assert/strict";
import { test } from "node:test";
import { api, hostFunctions } from "./support/api.mjs";
import { answering, caughtBy, failureOf, resultOf, suspensionOf } from "./support/runs.mjs";
import { promptly } from "./support/waiting.mjs";

const SLEEP = "const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));";

test("a timer waits in real time, and the program's clock shows it", async () => {
  const start = performance.now();
  const seen = await resultOf(`${SLEEP}
    const start = Date.now();
    await sleep(80);
    return Date.now() - start;`);
  assert.ok(performance.now() - start >= 78);
  assert.ok(seen >= 78, `The program saw ${seen} ms.`);
});

test("microtasks come first, then timers by delay, then by creation", async () => {
  const seen = await resultOf(`${SLEEP}
    const seen = [];
    setTimeout(() => seen.push("late"), 100);
    setTimeout(() => {
      seen.push("first");
      queueMicrotask(() => seen.push("between"));
    }, 0);
    setTimeout(() => seen.push("second"), 0);
    queueMicrotask(() => seen.push("microtask"));
    seen.push("now");
    await sleep(120);
    return seen;`);
  assert.deepEqual(seen, ["now", "microtask", "first", "between", "second", "late"]);
});

test("a timer passes on its further arguments", async () => {
  const source = "return new Promise((resolve) => setTimeout((a, b) => resolve(a + b), 0, 1, 2));";
  assert.equal(await resultOf(source), 3);
});

test("an odd delay counts as none", async () => {
  const source = `${SLEEP} for (const ms of [undefined, -5, NaN, "1", null, 0.5]) await sleep(ms);`;
  await promptly(resultOf(source));
});

test("a cleared timer does not fire, even when it is already due", async () => {
  const seen = await resultOf(`${SLEEP}
    const seen = [];
    clearTimeout(setTimeout(() => seen.push("cleared at once")));
    setTimeout(() => clearTimeout(due));
    const due = setTimeout(() => seen.push("cleared when due"));
    for (const unknown of [undefined, null, 999, "text"]) clearTimeout(unknown);
    await sleep(20);
    return seen;`);
  assert.deepEqual(seen, []);
});

test("an interval repeats until it is cleared", async () => {
  const ticks = await resultOf(`${SLEEP}
    let ticks = 0;
    await new Promise((resolve) => {
      const timer = setInterval(() => ++ticks === 3 && resolve(clearInterval(timer)), 1);
    });
    await sleep(20);
    return ticks;`);
  assert.equal(ticks, 3);
});

test("a callback must be a function, never text to compile", async () => {
  for (const name of ["setTimeout", "setInterval", "queueMicrotask"]) {
    assert.equal((await caughtBy(`${name}("globalThis.ran = true")`)).name, "TypeError");
  }
});

test("timers still pending when the program returns are dropped", async () => {
  const source = "setTimeout(() => { throw 1; }, 20_000); setInterval(() => {}, 1); return 1;";
  assert.equal(await promptly(resultOf(source)), 1);
});

test("an exception in a callback fails the run", async () => {
  for (const name of ["setTimeout", "queueMicrotask"]) {
    const error = await failureOf(`${SLEEP}
      ${name}(() => { throw new RangeError("In a callback."); });
      await sleep(1000);`);
    assert.deepEqual([error.code, error.message], ["RUN_USER_SOURCE_ERROR", "In a callback."]);
  }
});

test("a sleep longer than the deadline is a timeout", async () => {
  const error = await promptly(
    failureOf(`${SLEEP} await sleep(1e6);`, { limits: { timeoutMs: 100 } }),
  );
  assert.equal(error.code, "RUN_TIMEOUT");
});

test("the number of pending timers has a bound", async () => {
  const start = (count) => `for (let i = 0; i < ${count}; i++) setTimeout(() => {}, 1e6)`;
  assert.equal(await caughtBy(start(1000)), undefined);
  assert.equal((await failureOf(start(1e6))).code, "RUN_USER_SOURCE_ERROR");
});

test("timers take no request index and do not count as calls", async () => {
  const source = `${SLEEP} for (let i = 0; i < 5; i++) await sleep(0); await api.ask();`;
  const first = await suspensionOf(source, { hostFunctions, limits: { maxBridgeRequests: 1 } });
  assert.equal(first.interruptions[0].id, "interrupt-1");
});

test("a pending timer does not delay suspension", async () => {
  const source = `${SLEEP} await Promise.all([sleep(20_000), api.ask()]);`;
  await promptly(suspensionOf(source, { hostFunctions }));
});

test("a replay does not wait for timers that have fired", async () => {
  const source = `${SLEEP} await sleep(1200); return await api.ask();`;
  const first = await suspensionOf(source, { hostFunctions });
  const resume = { hostFunctions, ...answering(first, "yes"), limits: { timeoutMs: 1100 } };
  assert.equal(await resultOf(source, resume), "yes");
});

test("a replay fires timers in their original order among calls, at the same times", async () => {
  const source = `${SLEEP}
    const seen = [];
    const note = (label) => () => seen.push([label, Date.now()]);
    await Promise.all([
      api.after(30).then(note("slow call")),
      sleep(45).then(note("late timer")),
      api.after(1).then(note("fast call")),
      sleep(15).then(note("early timer")),
    ]);
    await api.ask(seen);
    return seen;`;
  const first = await suspensionOf(source, { hostFunctions });
  const replay = await resultOf(source, { hostFunctions, ...answering(first) });
  assert.deepEqual(replay, first.interruptions[0].payload);
});

test("timers stand still while a run is suspended", async () => {
  const source = `${SLEEP}
    const timeout = sleep(600).then(() => "timed out");
    return [await Promise.race([timeout, api.ask().then((answer) => api.after(20, answer))]), await timeout];`;
  const first = await suspensionOf(source, { hostFunctions });
  await api.after(700);
  const value = await resultOf(source, { hostFunctions, ...answering(first, "approved") });
  assert.deepEqual(value, ["approved", "timed out"]);
});

test("an interval that is always due does not keep a run from being suspended", async () => {
  const source = `${SLEEP}
    setInterval(() => { for (let i = 0; i < 3e5; i++); }, 1);
    await sleep(20);
    return await api.ask();`;
  const suspension = await suspensionOf(source, { hostFunctions });
  assert.equal(await resultOf(source, { hostFunctions, ...answering(suspension, 1) }), 1);
});
