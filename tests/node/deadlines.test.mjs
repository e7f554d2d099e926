import assert from "node:assert/strict";
import { getEventListeners } from "node:events";
import { test } from "node:test";
import { createRunner, RunAbortedError, RunTimeoutError } from "mantlet";
import { api, hostFunctions, recordingApi } from "./support/api.mjs";
import { transparentCodec } from "./support/codecs.mjs";
import {
  answering,
  assertNextRunWorks,
  failureOf,
  resultOf,
  suspensionOf,
} from "./support/runs.mjs";
import { promptly } from "./support/waiting.mjs";

const ENDLESS = {
  "a loop": "while (true) {}",
  "a loop after a call": "await api.echo(); while (true) {}",
  "a loop in a timer": "await new Promise(() => setTimeout(() => { while (true) {} }));",
  "a loop that catches everything": "while (true) { try { while (true) {} } catch {} }",
  "a loop in a getter of the result": "return { get value() { while (true) {} } };",
  "a chain of microtasks": "while (true) await null;",
  "a chain of timers": "await new Promise(() => setInterval(() => {}, 0));",
  "a flood of console lines": "while (true) console.log('again');",
  "a backtracking pattern": "/^(a+)+$/.test('a'.repeat(64) + 'b');",
  "a built-in that ignores interrupts": "new Array(2 ** 32 - 1).join('');",
  "a host function that never returns": "await api.never();",
};

for (const [what, source] of Object.entries(ENDLESS)) {
  const input = { hostFunctions, onConsole() {} };

  test(`a deadline ends ${what}`, async () => {
    const error = await promptly(failureOf(source, { ...input, limits: { timeoutMs: 100 } }));
    assert.ok(error instanceof RunTimeoutError, error.stack);
    assert.deepEqual(error.details, { timeoutMs: 100 });
    await assertNextRunWorks();
  });

  test(`an abort ends ${what}`, async () => {
    const abortSignal = AbortSignal.timeout(60);
    const error = await promptly(failureOf(source, { ...input, abortSignal }));
    assert.ok(error instanceof RunAbortedError, error.stack);
    await assertNextRunWorks();
  });
}

test("stringifying a billion-slot array times out on time", async () => {
  for (const source of ["JSON.stringify(new Array(1e9));", "String(new Array(1e9));"]) {
    // With memory to spare, so that it is the deadline that ends the run.
    const limits = { timeoutMs: 100, memoryLimitBytes: 2 ** 30 };
    assert.equal((await promptly(failureOf(source, { limits }))).code, "RUN_TIMEOUT");
  }
});

test("a loop of 1e8 iterations completes under a generous timeout", async () => {
  const source = "let i = 0; while (i < 1e8) i++; return i;";
  assert.equal(await resultOf(source, { limits: { timeoutMs: 120_000 } }), 1e8);
});

test("a promise that can never settle times out at once", async () => {
  const sources = [
    "await new Promise(() => {});",
    "await api.echo(); await new Promise(() => {});",
    "await new Promise((resolve) => clearTimeout(setTimeout(resolve, 20_000)));",
  ];
  for (const source of sources) {
    const error = await promptly(failureOf(source, { hostFunctions }));
    assert.ok(error instanceof RunTimeoutError);
    assert.deepEqual(error.details, { timeoutMs: 30_000 });
  }
});

test("the deadline covers the codec's work", async () => {
  const continuationCodec = { ...transparentCodec, encode: api.never };
  const runner = createRunner({ continuationCodec, limits: { timeoutMs: 200 } });
  const error = await promptly(failureOf("await api.ask();", { runner, hostFunctions }));
  assert.equal(error.code, "RUN_TIMEOUT");
});

test("each attempt has its own deadline", async () => {
  const source = "return await api.ask();";
  const input = { hostFunctions, limits: { timeoutMs: 1000 } };
  const first = await suspensionOf(source, input);
  await api.after(1050);
  assert.equal(await resultOf(source, { ...input, ...answering(first, "late") }), "late");
});

test("a run that was aborted beforehand calls nothing", async () => {
  const { calls, hostFunctions } = recordingApi();
  const abortSignal = AbortSignal.abort();
  const error = await failureOf("await api.echo();", { hostFunctions, abortSignal });
  assert.ok(error instanceof RunAbortedError);
  assert.deepEqual(calls, []);
});

test("after an abort from within a host function, no further call is made", async () => {
  const controller = new AbortController();
  const { calls, hostFunctions } = recordingApi();
  const error = await failureOf("try { await control.stop(); } finally { await api.echo(); }", {
    hostFunctions: { ...hostFunctions, control: { stop: () => controller.abort() } },
    abortSignal: controller.signal,
  });
  assert.ok(error instanceof RunAbortedError);
  assert.deepEqual(calls, []);
});

test("a finished run leaves no listener on its signal", async () => {
  const abortSignal = new AbortController().signal;
  await resultOf("return 1;", { abortSignal });
  await failureOf("throw 1;", { abortSignal });
  await suspensionOf("await api.ask();", { abortSignal, hostFunctions });
  assert.deepEqual(getEventListeners(abortSignal, "abort"), []);
});
