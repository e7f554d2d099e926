// What a program can make the application do, beyond the calls that it is allowed.

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { createRunner, RunProtocolError } from "mantlet";
import { failureOf, KiB, MiB, resultOf } from "./support/runs.mjs";

const withoutSecret = createRunner();

test("no host function starts after one has ended the run", async () => {
  const paid = [];
  const api = {
    pay: (number) => paid.push(number),
    stop() {
      throw new RunProtocolError("stop");
    },
  };
  const source = "await Promise.all([api.pay(1), api.stop(), api.pay(2), api.pay(3)]);";
  assert.equal((await failureOf(source, { hostFunctions: { api } })).message, "stop");
  await sleep(20);
  assert.deepEqual(paid, [1]);
});

test("calls stop starting while the program leaves their replies unread", async () => {
  let calls = 0;
  function read() {
    calls++;
    return "x".repeat(256 * KiB);
  }
  const input = { runner: withoutSecret, hostFunctions: { api: { read } } };
  const start =
    "const all = Promise.all(Array.from({ length: 200 }, () => api.read().then(() => 1)));";

  assert.equal(await resultOf(`${start} return (await all).length;`, input), 200);
  calls = 0;
  const spinning = `${start} await 0; await 0; await 0; for (;;);`;
  await failureOf(spinning, { ...input, limits: { timeoutMs: 500 } });
  assert.ok(calls > 0 && calls < 64, `${calls} calls`);
});

test("the arguments of calls that wait for their turn are bounded", async () => {
  const source = `
    const text = "x".repeat(500_000);
    for (let i = 0; i < input; i++) {
      api.wait(text).catch(() => {});
      await 0;
    }
    return "queued";`;
  const input = {
    runner: withoutSecret,
    hostFunctions: { api: { wait: () => sleep(400) } },
    limits: { memoryLimitBytes: 8 * MiB },
  };
  assert.equal(await resultOf(source, { ...input, input: 40 }), "queued");
  assert.equal((await failureOf(source, { ...input, input: 100 })).code, "RUN_BRIDGE_LIMIT");
});

test("a far index costs the application no memory for the indices before it", async () => {
  const before = process.memoryUsage().heapUsed;
  const objects = await resultOf(
    "return Array.from({ length: 20_000 }, () => Object.assign(Object.create(null), { 1000: 0 }));",
  );
  assert.ok(process.memoryUsage().heapUsed - before < 60 * MiB);
  assert.deepEqual({ ...objects[0] }, { 1000: 0 });
});

test("patterns cross unless they hold very many Unicode properties", async () => {
  const patterns = (count) => `return Array.from({ length: ${count} }, () => /\\p{Lu}/u);`;
  assert.equal((await resultOf(patterns(100))).length, 100);
  assert.match((await failureOf(patterns(1100))).message, /too many Unicode properties/);
});

test("console output to a closed pipe does not crash the application", async () => {
  const application = `
    import { run } from "mantlet";
    for (let i = 0; i < 3; i++) await run({ source: "console.log('hello')" });`;
  const child = spawn(process.execPath, ["--input-type=module", "--eval", application], {
    cwd: import.meta.dirname,
    stdio: ["ignore", "pipe", "inherit"],
  });
  child.stdout.destroy();
  assert.deepEqual(await once(child, "exit"), [0, null]);
});
