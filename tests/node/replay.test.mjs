import assert from "node:assert/strict";
import { test } from "node:test";
import { RunError, RunProtocolError } from "mantlet";
import { api, hostFunctions, recordingApi } from "./support/api.mjs";
import { transparentRunner as runner } from "./support/codecs.mjs";
import { runApp } from "./support/processes.mjs";
import { answering, failureOf, resultOf, suspensionOf } from "./support/runs.mjs";

/** Runs `statements`, which set `seen`, and returns it as of the first attempt and of a replay. */
async function originalAndReplay(statements, input = { hostFunctions }) {
  const source = `${statements}\nawait api.ask(seen); return seen;`;
  const first = await suspensionOf(source, input);
  const replay = await resultOf(source, { ...input, ...answering(first) });
  return [first.interruptions[0].payload, replay];
}

function* xorshift128Plus(seed) {
  let [a, b] = [seed.slice(0, 16), seed.slice(16)].map((half) => BigInt(`0x${half}`));
  while (true) {
    a = BigInt.asUintN(64, a ^ (a << 23n));
    [a, b] = [b, a ^ b ^ (a >> 17n) ^ (b >> 26n)];
    yield Number(BigInt.asUintN(64, a + b) >> 11n) / 2 ** 53;
  }
}

test("calls are replayed in the order in which they settled", async () => {
  const [original, replay] = await originalAndReplay(`
    const seen = [];
    await Promise.all([80, 1, 40].map(async (ms) => seen.push(await api.after(ms, ms))));`);
  assert.equal(original.length, 3);
  assert.deepEqual(replay, original);
});

test("failures are replayed as the program first saw them", async () => {
  function deny() {
    throw new RunError("Denied.", "DENIED");
  }
  const [original, replay] = await originalAndReplay(
    `const outcomes = await Promise.allSettled([api.fail(), api.deny(), api.missing()]);
     const seen = outcomes.map(({ reason }) => [reason.name, reason.message, reason.code]);`,
    { hostFunctions: { api: { ...api, deny } } },
  );
  assert.deepEqual(replay, original);
});

test("a replayed failure that escapes keeps the host's code", async () => {
  const source = "const error = await api.fail().catch((e) => e); await api.ask(); throw error;";
  const first = await suspensionOf(source, { hostFunctions });
  const error = await failureOf(source, { hostFunctions, ...answering(first) });
  assert.equal(error.code, "RUN_HOST_FUNCTION_ERROR");
});

test("the clock starts at the wall time and advances 1 ms with each read", async () => {
  const before = Date.now();
  const reads = await resultOf("return [Date.now(), new Date().getTime(), Date(), Date.now()];");
  const [start] = reads;
  assert.ok(before <= start && start <= Date.now() + 1);
  assert.deepEqual([reads[1], typeof reads[2], reads[3]], [start + 1, "string", start + 3]);
});

test("an answer sets the clock to the time at which it settled", async () => {
  const source = "const start = Date.now(); await api.after(60); return Date.now() - start;";
  assert.ok((await resultOf(source, { hostFunctions })) >= 50);
});

test("a replay sees the same clock, random numbers and UUIDs", async () => {
  const [original, replay] = await originalAndReplay(`
    const sample = () => [Date.now(), new Date(), Math.random(), crypto.randomUUID()];
    const seen = [sample(), await api.after(5), sample()];`);
  assert.deepEqual(replay, original);
});

test("every run draws different random numbers", async () => {
  const draws = new Set();
  for (let run = 0; run < 8; run++) draws.add(await resultOf("return Math.random();"));
  assert.equal(draws.size, 8);
});

test("random numbers are xorshift128+ of the recorded seed", async () => {
  const source = "await api.ask(Array.from({ length: 5 }, Math.random));";
  const { continuation, interruptions } = await suspensionOf(source, { runner, hostFunctions });
  const expected = xorshift128Plus(continuation.determinism.randomSeed).take(5).toArray();
  assert.deepEqual(interruptions[0].payload, expected);
});

test("local time is UTC whatever the host's zone", async () => {
  const source = "return [new Date(0).getTimezoneOffset(), new Date(1970, 0, 1).getTime()];";
  const { stdout } = await runApp("run-once", [JSON.stringify({ source })], { TZ: "Asia/Tokyo" });
  assert.deepEqual(JSON.parse(stdout).value, [0, 0]);
});

test("a run resumes in another process, in another time zone", async () => {
  const source = `
    const seen = [Math.random(), new Date().toString(), await api.echo("kept")];
    return [seen, await api.ask(seen)];`;
  const attempt = async (input, TZ) => {
    const { stdout } = await runApp("run-once", [JSON.stringify({ source, ...input })], { TZ });
    return JSON.parse(stdout);
  };
  const first = await attempt({}, "Asia/Tokyo");
  const second = await attempt(answering(first, "yes"), "America/Lima");
  assert.deepEqual(second, { status: "completed", value: [first.interruptions[0].payload, "yes"] });
});

const DIVERGENCES = {
  "another name": (ledger) => Object.assign(ledger[0], { bindingName: "api.after" }),
  "other arguments": (ledger) => Object.assign(ledger[0], { inputJson: "[[1],2]" }),
  "another kind of call": (ledger) => {
    const { bindingName, inputJson, status, valueJson } = ledger[0];
    ledger[0] = { bindingName, inputJson, status, valueJson, bridgeKind: "sync-host" };
  },
  "a program that finishes early": (ledger) => Object.assign(ledger[0], { valueJson: "[0]" }),
};

for (const [divergence, edit] of Object.entries(DIVERGENCES)) {
  test(`a replay that meets ${divergence} fails without calling the host`, async () => {
    const { calls, hostFunctions } = recordingApi();
    const source = "try { if (await api.echo(1)) await api.ask(); } catch {}";
    const first = await suspensionOf(source, { runner, hostFunctions });
    edit(first.continuation.ledger);

    calls.length = 0;
    const error = await failureOf(source, { runner, hostFunctions, ...answering(first) });
    assert.ok(error instanceof RunProtocolError, error.stack);
    assert.deepEqual(calls, []);
  });
}
