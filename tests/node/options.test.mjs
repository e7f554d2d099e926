import assert from "node:assert/strict";
import { test } from "node:test";
import { createRunner, run } from "mantlet";
import { transparentCodec } from "./support/codecs.mjs";
import { failureOf, resultOf, SECRET } from "./support/runs.mjs";

const LIMITS = [
  "timeoutMs",
  "memoryLimitBytes",
  "maxStackSizeBytes",
  "maxSourceBytes",
  "maxResultBytes",
  "maxConsoleOutputBytes",
  "maxHostFunctionArgumentsBytes",
  "maxHostFunctionOutputBytes",
  "maxBridgeRequests",
  "maxInFlightBridgeRequests",
  "maxContinuationBytes",
];

test("a secret needs 32 bytes, as a string or as bytes", () => {
  for (const continuationSecret of ["x".repeat(32), "é".repeat(16), new Uint8Array(32)]) {
    createRunner({ continuationSecret });
  }
  for (const continuationSecret of ["x".repeat(31), new Uint8Array(31)]) {
    assert.throws(() => createRunner({ continuationSecret }), {
      name: "TypeError",
      message: /at least 32 bytes/,
    });
  }
});

test("a secret and a codec cannot be used together", () => {
  assert.throws(
    () => createRunner({ continuationSecret: SECRET, continuationCodec: transparentCodec }),
    { name: "TypeError", message: /cannot be used together/ },
  );
});

test("an audience has 1 to 512 bytes", () => {
  for (const continuationAudience of ["a", "a".repeat(512)]) createRunner({ continuationAudience });
  for (const continuationAudience of ["", "a".repeat(513), "é".repeat(257), 5]) {
    assert.throws(() => createRunner({ continuationAudience }), TypeError);
  }
});

test("continuationMaxAgeMs is a positive integer", () => {
  createRunner({ continuationSecret: SECRET, continuationMaxAgeMs: 30 * 86_400_000 });
  for (const continuationMaxAgeMs of [0, -1, 1.5, "1000"]) {
    assert.throws(() => createRunner({ continuationSecret: SECRET, continuationMaxAgeMs }), {
      name: "TypeError",
      message: /continuationMaxAgeMs/,
    });
  }
});

for (const name of LIMITS) {
  test(`${name} is an integer from 1 to 2147483647`, async () => {
    assert.equal(await resultOf("return 1;", { limits: { [name]: 2 ** 31 - 1 } }), 1);
    assert.equal(await resultOf("return 1;", { limits: { [name]: undefined } }), 1);

    const expected = { name: "TypeError", message: new RegExp(`limits\\.${name}`) };
    for (const value of [0, -1, 1.5, 2 ** 31, Number.NaN, Number.POSITIVE_INFINITY, "10"]) {
      await assert.rejects(run({ source: "", limits: { [name]: value } }), expected);
    }
  });
}

test("a runner's bad limit throws at construction", () => {
  assert.throws(() => createRunner({ limits: { timeoutMs: 0 } }), {
    name: "TypeError",
    message: /limits\.timeoutMs/,
  });
});

test("a run's limits override the runner's one key at a time", async () => {
  const runner = createRunner({ limits: { maxResultBytes: 10, maxSourceBytes: 50 } });
  const source = "return 'x'.repeat(20);";
  const limits = { maxResultBytes: 100 };

  assert.equal((await failureOf(source, { runner })).code, "RUN_SERIALIZATION_ERROR");
  assert.equal(await resultOf(source, { runner, limits }), "x".repeat(20));
  const tooLong = await failureOf(source.padEnd(51), { runner, limits });
  assert.equal(tooLong.code, "RUN_SOURCE_TOO_LARGE");
});

test("a misspelt option or limit is refused, and the nearest is named", async () => {
  assert.throws(() => createRunner({ continuationSecrets: SECRET }), {
    name: "TypeError",
    message: /continuationSecret\b/,
  });
  await assert.rejects(run({ source: "", limits: { timeOutMS: 5 } }), {
    name: "TypeError",
    message: /timeoutMs/,
  });
});

test("bad input rejects and never throws", async () => {
  const inputs = [undefined, null, {}, { source: 5 }, { source: "", sourceType: "script" }];
  for (const input of inputs) await assert.rejects(run(input), TypeError);
});

test("input is checked in the documented order", async () => {
  // Every fault is present at first. Each round repairs the one that was reported.
  const faults = [
    ["hostFunctions", { JSON: {} }, { message: /Reserved host function namespace/ }],
    ["sourceType", "script", { message: /sourceType/ }],
    ["moduleLoader", { load: 5 }, { message: /loader/i }],
    ["limits", { timeoutMs: 0 }, { message: /limits\.timeoutMs/ }],
    ["abortSignal", AbortSignal.abort(), { code: "RUN_ABORTED" }],
    ["source", " ".repeat(300_000), { code: "RUN_SOURCE_TOO_LARGE" }],
    ["continuation", "not a token", { code: "RUN_PROTOCOL_ERROR" }],
  ];
  const runner = createRunner({ continuationSecret: SECRET });
  for (const [index, [key, , expected]] of faults.entries()) {
    const input = { source: "", ...Object.fromEntries(faults.slice(index)) };
    await assert.rejects(runner.run(input), expected, key);
  }
});
