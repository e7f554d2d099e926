import assert from "node:assert/strict";
import { test } from "node:test";
import { createRunner, RunBridgeLimitError, RunProtocolError } from "mantlet";
import { api, hostFunctions, recordingApi } from "./support/api.mjs";
import {
  answering,
  caughtBy,
  failureOf,
  MiB,
  resultOf,
  SECRET,
  suspensionOf,
} from "./support/runs.mjs";

const runnerWith = (sync) =>
  createRunner({ syncHostFunctions: { sync }, continuationSecret: SECRET });
const runner = runnerWith(api);

test("the program gets a value, though the handler may be asynchronous", async () => {
  const source = "return [sync.echo(new Set([1])), sync.after(5, 1) + 1];";
  assert.deepEqual(await resultOf(source, { runner }), [new Set([1]), 2]);
});

test("nothing else in the program runs while it waits", async () => {
  const source = `
    const seen = [];
    const call = api.echo().then(() => seen.push("call"));
    await null;
    await null;
    Promise.resolve().then(() => seen.push("microtask"));
    seen.push(sync.after(30, "sync"));
    await call;
    return seen;`;
  assert.deepEqual(await resultOf(source, { runner, hostFunctions }), [
    "sync",
    "microtask",
    "call",
  ]);
});

test("a handler's exception is thrown, with its message hidden", async () => {
  const caught = await caughtBy("sync.fail('hunter2')", { runner });
  assert.equal(caught.code, "RUN_HOST_FUNCTION_ERROR");
  assert.doesNotMatch(caught.message, /hunter2/);
});

test("an uncaught exception reaches the caller as the cause", async () => {
  assert.equal((await failureOf("sync.fail('down');", { runner })).cause.message, "down");
});

test("an undeclared path throws", async () => {
  assert.match((await caughtBy("sync.missing()", { runner })).message, /sync\.missing/);
});

test("a synchronous function cannot interrupt", async () => {
  const error = await failureOf("try { sync.ask(); } catch {}", { runner });
  assert.ok(error instanceof RunProtocolError);
});

test("the deadline covers a blocked program", async () => {
  const error = await failureOf("sync.never();", { runner, limits: { timeoutMs: 100 } });
  assert.equal(error.code, "RUN_TIMEOUT");
});

test("values and failures are replayed without calling the handler again", async () => {
  const recording = recordingApi();
  const input = { runner: runnerWith(recording.hostFunctions.api), hostFunctions };
  const source = `
    const seen = [sync.echo(1)];
    try { sync.fail(); } catch (error) { seen.push(error.code); }
    return [...seen, await api.ask(), sync.echo(2)];`;

  const first = await suspensionOf(source, input);
  assert.equal(first.interruptions[0].id, "interrupt-3");
  const value = await resultOf(source, { ...input, ...answering(first, "yes") });
  assert.deepEqual(value, [1, "RUN_HOST_FUNCTION_ERROR", "yes", 2]);
  assert.deepEqual(recording.calls, [["echo", 1], ["fail"], ["echo", 2]]);
});

test("the buffer must fit within the memory limit", async () => {
  const bufferBytes = 32 + 4 * MiB;
  await resultOf("sync.echo();", { runner, limits: { memoryLimitBytes: bufferBytes } });
  const error = await failureOf("", { runner, limits: { memoryLimitBytes: bufferBytes - 1 } });
  assert.ok(error instanceof RunBridgeLimitError);
});

test("the buffer must fit within 64 MiB", async () => {
  const withOutput = (maxHostFunctionOutputBytes) => ({
    runner,
    limits: { memoryLimitBytes: 256 * MiB, maxHostFunctionOutputBytes },
  });
  await resultOf("sync.echo();", withOutput(64 * MiB - 32));
  assert.ok((await failureOf("", withOutput(64 * MiB - 31))) instanceof RunBridgeLimitError);
});
