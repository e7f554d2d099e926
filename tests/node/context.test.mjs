import assert from "node:assert/strict";
import { AsyncLocalStorage } from "node:async_hooks";
import { test } from "node:test";
import { createRunner, getHostFunctionContext } from "mantlet";
import { api } from "./support/api.mjs";
import { answering, ask, failureOf, resultOf, SECRET, suspensionOf } from "./support/runs.mjs";

/** `api.note()` and `api.ask()` keep the context of each call. */
function contextRecorder() {
  const contexts = [];
  function note() {
    contexts.push(getHostFunctionContext());
  }
  function noteAndAsk(question) {
    note();
    return ask(question);
  }
  return { contexts, note, hostFunctions: { api: { ...api, note, ask: noteAndAsk } } };
}

test("there is no context outside a call", () => {
  assert.throws(getHostFunctionContext, (error) => error.constructor === Error);
});

test("there is no context once the call has settled", async () => {
  let later;
  function leave() {
    later = api.after(20).then(getHostFunctionContext);
    later.catch(() => {});
  }
  await resultOf("await api.leave(); await api.after(60);", {
    hostFunctions: { api: { ...api, leave } },
  });
  await assert.rejects(later, (error) => error.constructor === Error);
});

test("the context follows each call's asynchronous work", async () => {
  async function indexAfter(ms) {
    await api.after(ms);
    return getHostFunctionContext().requestIndex;
  }
  const source = "return await Promise.all([30, 1, 15].map((ms) => api.indexAfter(ms)));";
  assert.deepEqual(await resultOf(source, { hostFunctions: { api: { indexAfter } } }), [1, 2, 3]);
});

test("the caller's AsyncLocalStorage is visible in every call", async () => {
  const user = new AsyncLocalStorage();
  const current = () => user.getStore();
  const input = {
    runner: createRunner({ syncHostFunctions: { sync: { current } } }),
    hostFunctions: { api: { current } },
  };
  const source = "return [await api.current(), sync.current(), await api.current()].join();";
  const runs = ["ada", "grace"].map((name) => user.run(name, () => resultOf(source, input)));
  assert.deepEqual(await Promise.all(runs), ["ada,ada,ada", "grace,grace,grace"]);
});

test("all kinds of call share the index, and each kind counts its own ids", async () => {
  const { contexts, note, hostFunctions } = contextRecorder();
  const runner = createRunner({ syncHostFunctions: { sync: { note } } });
  await resultOf("await api.note(); sync.note(); await api.note();", { runner, hostFunctions });

  const { invocationId } = contexts[0];
  assert.match(invocationId, /^run-\d+$/);
  assert.deepEqual(
    contexts.map((context) => [context.requestIndex, context.requestId, context.hostFunctionName]),
    [
      [1, `${invocationId}:bridge-1`, "api.note"],
      [2, `${invocationId}:sync-1`, "sync.note"],
      [3, `${invocationId}:bridge-2`, "api.note"],
    ],
  );
});

test("the logical run id survives a resume, and the invocation id does not", async () => {
  const { contexts, hostFunctions } = contextRecorder();
  const source = "await api.ask();";
  const first = await suspensionOf(source, { hostFunctions });
  await resultOf(source, { hostFunctions, ...answering(first) });
  await suspensionOf(source, { hostFunctions });

  const [original, resumed, other] = contexts;
  assert.match(original.logicalRunId, /^[0-9a-f]{32}$/);
  assert.equal(resumed.logicalRunId, original.logicalRunId);
  assert.notEqual(other.logicalRunId, original.logicalRunId);
  assert.notEqual(resumed.invocationId, original.invocationId);
});

test("the idempotency key is unique to a call and stable across resumes", async () => {
  const { contexts, hostFunctions } = contextRecorder();
  const source = "await api.ask(); await api.note(); await api.note();";
  const first = await suspensionOf(source, { hostFunctions });
  await resultOf(source, { hostFunctions, ...answering(first) });
  await resultOf(source, { hostFunctions, ...answering(first) });
  await suspensionOf(source, { hostFunctions });

  const keys = contexts.map((context) => context.idempotencyKey);
  const [asked, resumed, resumedAgain, otherRun] = [
    keys[0],
    keys.slice(1, 4),
    keys.slice(4, 7),
    keys[7],
  ];
  assert.equal(typeof asked, "string");
  assert.equal(resumed[0], asked);
  assert.deepEqual(resumedAgain, resumed);
  assert.equal(new Set([...resumed, otherRun]).size, 4);
});

test("only the call that is invoked again has `resume`", async () => {
  const { contexts, hostFunctions } = contextRecorder();
  const source = "await api.ask({ cents: 5n }); await api.note();";
  const first = await suspensionOf(source, { hostFunctions });
  await resultOf(source, { hostFunctions, ...answering(first, new Date(0)) });

  const resume = { interruptionId: "interrupt-1", payload: { cents: 5n }, resolution: new Date(0) };
  assert.deepEqual(
    contexts.map((context) => context.resume),
    [undefined, resume, undefined],
  );
});

const ENDINGS = {
  "a timeout": { source: "await api.hold();", limits: { timeoutMs: 1000 } },
  "an abort": { source: "await Promise.all([api.hold(), api.abort()]);" },
  "a fatal failure": {
    source: "await Promise.all([api.hold(), api.untilHeld().then(() => api.echo())]);",
    limits: { maxBridgeRequests: 2 },
  },
};

for (const [ending, { source, limits }] of Object.entries(ENDINGS)) {
  test(`a call's signal fires on ${ending}`, async () => {
    const controller = new AbortController();
    const events = [];
    const held = Promise.withResolvers();
    function hold() {
      held.resolve();
      const { abortSignal } = getHostFunctionContext();
      events.push(abortSignal.aborted ? "born aborted" : "started");
      abortSignal.addEventListener("abort", () => events.push("aborted"));
      return api.never();
    }
    const hostFunctions = {
      api: { ...api, hold, untilHeld: () => held.promise, abort: () => controller.abort() },
    };
    await failureOf(source, { hostFunctions, limits, abortSignal: controller.signal });
    assert.deepEqual(events, ["started", "aborted"]);
  });
}

test("a call's signal fires on suspension", async () => {
  const { contexts, hostFunctions } = contextRecorder();
  const runner = createRunner({ continuationSecret: SECRET });
  await suspensionOf("await api.ask();", { runner, hostFunctions });
  assert.equal(contexts[0].abortSignal.aborted, true);
});

test("two resumes of one token share a key only if they make the same call", async () => {
  const keys = [];
  const send = () => keys.push(getHostFunctionContext().idempotencyKey);
  const input = { hostFunctions: { api: { ask, send } } };
  const source = "await api.send(await api.ask());";
  const suspension = await suspensionOf(source, input);
  for (const answer of ["approved", "denied", "approved"]) {
    await resultOf(source, { ...input, ...answering(suspension, answer) });
  }
  assert.notEqual(keys[0], keys[1]);
  assert.equal(keys[0], keys[2]);
});

test("another copy of the package sees the same context", async () => {
  const copy = await import(`${import.meta.resolve("mantlet")}?copy`);
  const name = () => copy.getHostFunctionContext().hostFunctionName;
  assert.equal(
    await resultOf("return api.name();", { hostFunctions: { api: { name } } }),
    "api.name",
  );
});
