import assert from "node:assert/strict";
import { test } from "node:test";
import {
  createRunner,
  RunBridgeLimitError,
  RunError,
  RunProtocolError,
  RunSourceTooLargeError,
} from "mantlet";
import { api, hostFunctions, recordingApi } from "./support/api.mjs";
import {
  answering,
  assertNextRunWorks,
  caughtBy,
  failureOf,
  KiB,
  MiB,
  resultOf,
  suspensionOf,
} from "./support/runs.mjs";

const recurseTo = (depth) => `
  const depth = (n) => (n === 0 ? 0 : 1 + depth(n - 1));
  return depth(${depth});`;

/** `api.slow()` takes a moment, and `peak()` tells how many calls were ever in flight together. */
function concurrencyMeter() {
  let inFlight = 0;
  let peak = 0;
  async function slow(value) {
    peak = Math.max(peak, ++inFlight);
    await api.after(100);
    inFlight--;
    return value;
  }
  return { hostFunctions: { api: { slow } }, peak: () => peak };
}

const callTogether = (count) =>
  `return await Promise.all(Array.from({ length: ${count} }, (_, i) => api.slow(i)));`;

test("maxSourceBytes counts UTF-8 bytes, inclusively", async () => {
  const source = "return 'é';";
  assert.equal(await resultOf(source, { limits: { maxSourceBytes: 12 } }), "é");

  const error = await failureOf(source, { limits: { maxSourceBytes: 11 } });
  assert.ok(error instanceof RunSourceTooLargeError);
  assert.deepEqual(error.details, { bytes: 12, maxBytes: 11 });
});

test("a source may have 256 KiB by default", async () => {
  assert.equal(await resultOf("return 1;".padEnd(256 * KiB)), 1);
  assert.equal((await failureOf("return 1;".padEnd(256 * KiB + 1))).code, "RUN_SOURCE_TOO_LARGE");
});

test("maxResultBytes counts the encoded form, inclusively", async () => {
  // Encoded as ["é\u003C"].
  const source = "return 'é<';";
  assert.equal(await resultOf(source, { limits: { maxResultBytes: 12 } }), "é<");

  const error = await failureOf(source, { limits: { maxResultBytes: 11 } });
  assert.equal(error.code, "RUN_SERIALIZATION_ERROR");
  assert.deepEqual(error.details, { bytes: 12, maxBytes: 11 });
});

test("a result may have 1 MiB by default", async () => {
  assert.equal((await resultOf(`return "x".repeat(${MiB - 4});`)).length, MiB - 4);
  const error = await failureOf(`return "x".repeat(${MiB - 3});`);
  assert.deepEqual(error.details, { bytes: MiB + 1, maxBytes: MiB });
});

test("oversized arguments are a catchable error, and the host is not called", async () => {
  const { calls, hostFunctions } = recordingApi();
  const input = { hostFunctions, limits: { maxHostFunctionArgumentsBytes: 11 } };

  // Encoded as [[1],"abc"].
  assert.equal(await caughtBy("await api.echo('abc')", input), undefined);
  assert.equal((await caughtBy("await api.echo('abcd')", input)).name, "Error");
  assert.deepEqual(calls, [["echo", "abc"]]);
});

test("an oversized host result rejects that call only", async () => {
  const input = { hostFunctions, limits: { maxHostFunctionOutputBytes: 7 } };
  assert.equal(await resultOf("return await api.echo('abc');", input), "abc");
  assert.equal((await caughtBy("await api.echo('abcd')", input)).code, "RUN_SERIALIZATION_ERROR");
  assert.equal((await failureOf("await api.echo('abcd');", input)).code, "RUN_SERIALIZATION_ERROR");
});

test("maxHostFunctionOutputBytes also bounds payloads and resolutions", async () => {
  const input = { hostFunctions, limits: { maxHostFunctionOutputBytes: 7 } };
  const oversizedPayload = await failureOf("await api.ask('abcd');", input);
  assert.equal(oversizedPayload.code, "RUN_SERIALIZATION_ERROR");

  const source = "return await api.ask('abc');";
  const first = await suspensionOf(source, input);
  assert.equal(await resultOf(source, { ...input, ...answering(first, "abc") }), "abc");
  const oversizedAnswer = await failureOf(source, { ...input, ...answering(first, "abcd") });
  assert.equal(oversizedAnswer.code, "RUN_SERIALIZATION_ERROR");
});

test("one call beyond maxBridgeRequests is fatal, even if caught", async () => {
  const callTimes = (count) =>
    `try { for (let i = 0; i < ${count}; i++) await api.echo(i); } catch {}`;
  await resultOf(callTimes(256), { hostFunctions });

  const error = await failureOf(callTimes(257), { hostFunctions });
  assert.ok(error instanceof RunBridgeLimitError);
  assert.equal(error.details.maxBridgeRequests, 256);
  assert.match(error.details.invocationId, /^run-\d+$/);
});

test("maxBridgeRequests counts synchronous and loader calls too", async () => {
  const source = "sync.one(); await api.echo(); await import('empty');";
  const input = {
    runner: createRunner({ syncHostFunctions: { sync: { one: () => 1 } } }),
    hostFunctions,
    sourceType: "function-body",
    moduleLoader: { normalize: (name) => name, load: () => "" },
  };
  await resultOf(source, { ...input, limits: { maxBridgeRequests: 4 } });
  const error = await failureOf(source, { ...input, limits: { maxBridgeRequests: 3 } });
  assert.equal(error.code, "RUN_BRIDGE_LIMIT");
});

test("maxBridgeRequests counts replayed calls", async () => {
  const source = "await api.echo(); await api.ask(); await api.echo();";
  const resume = { hostFunctions, ...answering(await suspensionOf(source, { hostFunctions })) };
  await resultOf(source, { ...resume, limits: { maxBridgeRequests: 3 } });
  const error = await failureOf(source, { ...resume, limits: { maxBridgeRequests: 2 } });
  assert.equal(error.code, "RUN_BRIDGE_LIMIT");
});

test("calls beyond the default of 32 in flight wait their turn", async () => {
  const { hostFunctions, peak } = concurrencyMeter();
  assert.deepEqual(await resultOf(callTogether(80), { hostFunctions }), [...Array(80).keys()]);
  assert.equal(peak(), 32);
});

test("a call beyond an in-flight limit that the caller set is fatal", async () => {
  const { hostFunctions } = concurrencyMeter();
  const input = { hostFunctions, limits: { maxInFlightBridgeRequests: 32 } };
  await resultOf(callTogether(32), input);

  const error = await failureOf(callTogether(33), input);
  assert.ok(error instanceof RunBridgeLimitError);
  assert.equal(error.details.maxInFlightBridgeRequests, 32);
});

test("maxContinuationBytes bounds the ledger", async () => {
  const source = "await api.echo('x'.repeat(10_000)); await api.ask();";
  await suspensionOf(source, { hostFunctions, limits: { maxContinuationBytes: 64 * KiB } });
  const error = await failureOf(source, { hostFunctions, limits: { maxContinuationBytes: KiB } });
  assert.ok(error instanceof RunProtocolError);
});

test("maxContinuationBytes bounds the token that is presented", async () => {
  const source = "await api.ask();";
  const first = await suspensionOf(source, { hostFunctions });
  const resume = { hostFunctions, ...answering(first) };
  const size = first.continuation.length;

  await resultOf(source, { ...resume, limits: { maxContinuationBytes: size } });
  const error = await failureOf(source, { ...resume, limits: { maxContinuationBytes: size - 1 } });
  assert.ok(error instanceof RunProtocolError);
});

test("an allocation beyond memoryLimitBytes is a catchable error", async () => {
  const allocate = `new Uint8Array(${24 * MiB})`;
  assert.equal(await caughtBy(allocate, { limits: { memoryLimitBytes: 32 * MiB } }), undefined);

  const caught = await caughtBy(allocate, { limits: { memoryLimitBytes: 16 * MiB } });
  assert.equal(caught.name, "InternalError");
  assert.match(caught.message, /out of memory/);
});

const MEMORY_BOMBS = {
  arrays: "const all = []; while (true) all.push(new Array(10_000).fill(0));",
  "small objects": "let list = null; while (true) list = { list };",
  strings: "const all = []; while (true) all.push('x'.repeat(10_000) + all.length);",
  "map entries": "const map = new Map(); while (true) map.set(map.size, {});",
};

for (const [kind, source] of Object.entries(MEMORY_BOMBS)) {
  test(`filling memory with ${kind} is an out-of-memory error`, async () => {
    for (const memoryLimitBytes of [2 * MiB, 16 * MiB]) {
      const error = await failureOf(source, { limits: { memoryLimitBytes, timeoutMs: 10_000 } });
      assert.equal(error.code, "RUN_USER_SOURCE_ERROR");
      assert.match(error.message, /out of memory/);
    }
    await assertNextRunWorks();
  });
}

test("a limit too tiny to start under is an out-of-memory error too", async () => {
  for (const memoryLimitBytes of [1, KiB, 64 * KiB]) {
    const limits = { memoryLimitBytes, timeoutMs: 10_000 };
    const error = await failureOf(MEMORY_BOMBS.arrays, { limits });
    assert.ok(error instanceof RunError);
    assert.match(error.message, /out of memory/);
  }
  await assertNextRunWorks();
});

test("the default stack holds 2,180 frames", async () => {
  assert.equal(await resultOf(recurseTo(2180)), 2180);
});

test("maxStackSizeBytes means what it says, above the default and below", async () => {
  assert.equal(await resultOf(recurseTo(8000), { limits: { maxStackSizeBytes: 32 * MiB } }), 8000);
  const error = await failureOf(recurseTo(2180), { limits: { maxStackSizeBytes: 64 * KiB } });
  assert.equal(error.name, "RangeError");
});

test("endless recursion is a RangeError, which the program may catch", async () => {
  const recurse = "const recurse = () => 1 + recurse(); recurse()";
  assert.equal((await caughtBy(recurse)).name, "RangeError");

  const error = await failureOf(recurse);
  assert.equal(error.name, "RangeError");
  assert.equal(error.code, "RUN_USER_SOURCE_ERROR");
  await assertNextRunWorks();
});

test("6,000 nested parentheses are a syntax or stack error", async () => {
  const nested = (depth) => `return ${"(".repeat(depth)}1${")".repeat(depth)};`;
  assert.equal(await resultOf(nested(100)), 1);

  const error = await failureOf(nested(6000));
  assert.equal(error.code, "RUN_USER_SOURCE_ERROR");
  assert.match(error.name, /^(SyntaxError|RangeError)$/);
  await assertNextRunWorks();
});

test("data that fits in 32 MiB on Run SDK fits here, and twice as much does not", async () => {
  const limits = { memoryLimitBytes: 32 * MiB };
  const builders = [
    "Array.from({ length: 200_000 * input }, (_, id) => ({ id, name: 'n' + id, v: id / 2 }))",
    "Array.from({ length: 1500 * input }, () => new Array(1500).fill(0))",
    "new Uint8Array(30_000_000 * input)",
    "'x'.repeat(30_000_000 * input)",
  ];
  for (const builder of builders) {
    assert.ok(await resultOf(`return (${builder}).length;`, { limits, input: 1 }));
    assert.match((await failureOf(builder, { limits, input: 2 })).message, /out of memory/);
  }
});
