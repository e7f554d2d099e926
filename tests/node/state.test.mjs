// The state that a codec is given, and the checks on what a codec gives back.

import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { test } from "node:test";
import { createRunner, RunProtocolError } from "mantlet";
import * as reference from "run";
import { api, hostFunctions, recordingApi } from "./support/api.mjs";
import { transparentRunner as runner, transparentCodec } from "./support/codecs.mjs";
import { referenceApi } from "./support/reference.mjs";
import { answering, failureOf, resultOf, suspensionOf } from "./support/runs.mjs";

const SOURCE = `
  const one: number = await api.echo(1);
  await api.fail("hunter2").catch(() => {});
  await api.ask("?");`;

const stateOf = async (source, input) =>
  (await suspensionOf(source, { runner, hostFunctions, ...input })).continuation;

test("the state has exactly the documented keys", async () => {
  const { logicalRunId, scopeHash, determinism, ledger, ...rest } = await stateOf(SOURCE);
  assert.deepEqual(rest, {
    version: 2,
    runtime: "run-replay-v2",
    serde: "run-js-v1",
    source: SOURCE,
  });
  assert.match(logicalRunId, /^[0-9a-f]{32}$/);
  assert.match(scopeHash, /^[0-9a-f]{64}$/);
  assert.deepEqual(Object.keys(determinism).sort(), ["dateNowMs", "randomSeed"]);
  assert.match(determinism.randomSeed, /^[0-9a-f]{32}$/);
  assert.equal(ledger.length, 3);
});

test("each ledger entry has exactly the keys of its status", async () => {
  const [fulfilled, rejected, interrupted] = (await stateOf(SOURCE)).ledger;
  assert.ok(Number.isSafeInteger(fulfilled.dateNowMs) && rejected.dateNowMs >= fulfilled.dateNowMs);
  assert.deepEqual(fulfilled, {
    bindingName: "api.echo",
    inputJson: "[[1],1]",
    status: "fulfilled",
    settledOrder: 1,
    dateNowMs: fulfilled.dateNowMs,
    valueJson: "[1]",
  });
  assert.deepEqual(rejected, {
    bindingName: "api.fail",
    inputJson: '[[1],"hunter2"]',
    status: "rejected",
    settledOrder: 2,
    dateNowMs: rejected.dateNowMs,
    error: { name: "Error", message: "Host function failed.", code: "RUN_HOST_FUNCTION_ERROR" },
  });
  assert.deepEqual(interrupted, {
    bindingName: "api.ask",
    inputJson: '[[1],"?"]',
    status: "interrupted",
    interruptionId: "interrupt-3",
    payloadJson: '["?"]',
  });
});

test("the state gains a `mantlet` member only when timers or the console were used", async () => {
  const input = { onConsole() {} };
  assert.ok(!("mantlet" in (await stateOf("await api.ask();", input))));
  assert.ok("mantlet" in (await stateOf("console.log(); await api.ask();", input)));
  const sleeping = "await new Promise((resolve) => setTimeout(resolve)); await api.ask();";
  assert.ok("mantlet" in (await stateOf(sleeping, input)));
});

test("the scope hash is the SHA-256 of the encoded scope", async () => {
  const sha256 = (text) => createHash("sha256").update(text).digest("hex");
  const source = "await api.ask();";
  const scope = [
    { audience: 1, bindingManifest: 2, continuationContext: -1, transformedSourceHash: 4 },
    "run",
    [3],
    "api.ask",
    sha256(source),
  ];
  const state = await stateOf(source, { hostFunctions: { api: { ask: api.ask } } });
  assert.equal(state.scopeHash, sha256(JSON.stringify(scope)));
});

test("synchronous calls, modules and a full scope are recorded as Run SDK records them", async () => {
  const options = {
    continuationCodec: transparentCodec,
    continuationAudience: "billing",
    syncHostFunctions: { sync: api },
  };
  const inputWith = (api) => ({
    source: "await import('a'); sync.echo(1n); try { sync.fail(); } catch {} await api.ask();",
    sourceType: "function-body",
    hostFunctions: { b: { z: api.echo, a: api.echo }, api, B: api, a_b: api, a: api },
    moduleLoader: { identity: "v1", normalize: (name) => `/${name}`, load: () => "export {};" },
    continuationContext: { at: new Date(0), tenant: "<acme>" },
  });
  const ours = (await createRunner(options).run(inputWith(api))).continuation;
  const theirs = (await reference.createRunner(options).run(inputWith(referenceApi))).continuation;
  assert.deepEqual(ours.ledger, theirs.ledger);
  assert.equal(ours.scopeHash, theirs.scopeHash);
});

const set = (changes) => (state) => Object.assign(state, changes);
const setInEntry = (index, changes) => (state) => Object.assign(state.ledger[index], changes);

const BAD_STATES = {
  "another version": set({ version: 3 }),
  "another runtime": set({ runtime: "run-replay-v3" }),
  "another encoding": set({ serde: "json" }),
  "another source": set({ source: "return 1;" }),
  "another scope": set({ scopeHash: "0".repeat(64) }),
  "a further key": set({ note: "" }),
  "a missing key": (state) => delete state.determinism,
  "a malformed run id": set({ logicalRunId: 5 }),
  "a malformed seed": set({ determinism: { dateNowMs: 0, randomSeed: "not hex" } }),
  "a malformed `mantlet` member": set({ mantlet: 5 }),
  "an empty ledger": set({ ledger: [] }),
  "a ledger that is no list": set({ ledger: {} }),
  "an entry that is no object": (state) => state.ledger.splice(0, 1, null),
  "an entry with a further key": setInEntry(0, { note: "" }),
  "an unknown status": setInEntry(0, { status: "pending" }),
  "an undecodable value": setInEntry(0, { valueJson: "[1" }),
  "an undecodable payload": setInEntry(2, { payloadJson: "{" }),
  "arguments that are no array": setInEntry(2, { inputJson: '["?"]' }),
  "an id that is out of place": setInEntry(2, { interruptionId: "interrupt-1" }),
  "a repeated settlement order": setInEntry(1, { settledOrder: 1 }),
  "a gap in the settlement order": setInEntry(1, { settledOrder: 3 }),
  "a time that is no number": setInEntry(0, { dateNowMs: "now" }),
};

for (const [fault, edit] of Object.entries(BAD_STATES)) {
  test(`a state with ${fault} is refused before any call`, async () => {
    const { calls, hostFunctions } = recordingApi();
    const first = await suspensionOf(SOURCE, { runner, hostFunctions });
    edit(first.continuation);

    calls.length = 0;
    const error = await failureOf(SOURCE, { runner, hostFunctions, ...answering(first) });
    assert.ok(error instanceof RunProtocolError, error.stack);
    assert.deepEqual(calls, []);
  });
}

test("a state must be within the limits of the run that resumes it", async () => {
  const first = await suspensionOf(SOURCE, { runner, hostFunctions });
  const resume = { runner, hostFunctions, ...answering(first) };
  await resultOf(SOURCE, { ...resume, limits: { maxBridgeRequests: 3 } });

  for (const limits of [{ maxBridgeRequests: 2 }, { maxHostFunctionArgumentsBytes: 8 }]) {
    assert.ok((await failureOf(SOURCE, { ...resume, limits })) instanceof RunProtocolError);
  }
});
