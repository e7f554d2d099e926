import assert from "node:assert/strict";
import { test } from "node:test";
import { createRunner, getHostFunctionContext, RunProtocolError } from "mantlet";
import { api, hostFunctions, recordingApi } from "./support/api.mjs";
import { answering, ask, failureOf, resultOf, suspensionOf } from "./support/runs.mjs";

const idsOf = (suspension) => suspension.interruptions.map(({ id }) => id);

test("a resumed run continues without repeating finished calls", async () => {
  const { calls, hostFunctions } = recordingApi();
  const source = "return [await api.echo('before'), await api.ask('?'), await api.echo('after')];";
  const first = await suspensionOf(source, { hostFunctions });
  const value = await resultOf(source, { hostFunctions, ...answering(first, "yes") });

  assert.deepEqual(value, ["before", "yes", "after"]);
  assert.deepEqual(calls, [
    ["echo", "before"],
    ["ask", "?"],
    ["ask", "?"],
    ["echo", "after"],
  ]);
});

test("the program sees what the host function returns, not the resolution", async () => {
  const refund = () => (ask() ? "refunded" : "declined");
  const input = { hostFunctions: { api: { refund } } };
  const source = "return await api.refund();";
  const first = await suspensionOf(source, input);
  assert.equal(await resultOf(source, { ...input, ...answering(first, false) }), "declined");
});

test("suspending runs no catch or finally block", async () => {
  const { calls, hostFunctions } = recordingApi();
  const source = `
    try {
      await api.ask();
    } catch {
      await api.echo("catch");
    } finally {
      await api.echo("finally");
    }`;
  const first = await suspensionOf(source, { hostFunctions });
  assert.deepEqual(calls, [["ask"]]);

  await resultOf(source, { hostFunctions, ...answering(first) });
  assert.deepEqual(calls, [["ask"], ["ask"], ["echo", "finally"]]);
});

test("other branches go on, and their interruptions come as one batch in call order", async () => {
  const slowAsk = (question) => api.after(40, question).then(ask);
  const source = `await Promise.all([
    api.after(10).then(() => api.ask("fourth")),
    api.slowAsk("second"),
    api.ask("third"),
  ]);`;
  const first = await suspensionOf(source, { hostFunctions: { api: { ...api, slowAsk } } });
  assert.deepEqual(
    first.interruptions.map(({ id, payload }) => [id, payload]),
    [
      ["interrupt-2", "second"],
      ["interrupt-3", "third"],
      ["interrupt-4", "fourth"],
    ],
  );
});

test("a batch may be answered in parts, and the rest stay pending without being called", async () => {
  const { calls, hostFunctions } = recordingApi();
  const source = "return await Promise.all([api.ask('a'), api.ask('b')]);";
  const first = await suspensionOf(source, { hostFunctions });

  calls.length = 0;
  const second = await suspensionOf(source, {
    hostFunctions,
    continuation: first.continuation,
    resolutions: [{ interruptionId: "interrupt-2", value: "B" }],
  });
  assert.deepEqual(calls, [["ask", "b"]]);
  assert.deepEqual(second.interruptions, [first.interruptions[0]]);
  assert.deepEqual(await resultOf(source, { hostFunctions, ...answering(second, "A") }), [
    "A",
    "B",
  ]);
});

test("a call may interrupt again under the same id", async () => {
  function signInThenApprove() {
    const { resume, interrupt } = getHostFunctionContext();
    if (!resume) interrupt("sign in");
    if (resume.payload === "sign in") interrupt("approve");
    return resume.resolution;
  }
  const input = { hostFunctions: { api: { signInThenApprove } } };
  const source = "return await api.signInThenApprove();";

  const first = await suspensionOf(source, input);
  const second = await suspensionOf(source, { ...input, ...answering(first) });
  assert.deepEqual(idsOf(second), idsOf(first));
  assert.equal(second.interruptions[0].payload, "approve");
  assert.equal(await resultOf(source, { ...input, ...answering(second, "yes") }), "yes");
});

test("the interrupt signal counts only if it escapes the host function", async () => {
  function swallow() {
    try {
      ask();
    } catch (signal) {
      return [signal instanceof Error, signal.name];
    }
  }
  const value = await resultOf("return await api.swallow();", {
    hostFunctions: { api: { swallow } },
  });
  assert.deepEqual(value, [true, "HostFunctionInterruptSignal"]);
});

test("an error that is only named like the signal is an ordinary failure", async () => {
  function imitate() {
    throw Object.assign(new Error(), { name: "HostFunctionInterruptSignal", payload: 1 });
  }
  const error = await failureOf("await api.imitate();", { hostFunctions: { api: { imitate } } });
  assert.equal(error.code, "RUN_HOST_FUNCTION_ERROR");
});

test("the payload and the arguments are as they were, whatever the host does later", async () => {
  function askThenEdit(order) {
    try {
      ask(order);
    } finally {
      order.cents = 500;
    }
  }
  const { interruptions } = await suspensionOf("await api.askThenEdit({ cents: 5 });", {
    hostFunctions: { api: { askThenEdit } },
  });
  assert.deepEqual(interruptions[0].payload, { cents: 5 });
  assert.deepEqual(interruptions[0].arguments, [{ cents: 5 }]);
});

test("without a secret or a codec, only suspending fails", async () => {
  const input = { runner: createRunner(), hostFunctions };
  assert.equal(await resultOf("return await api.echo(1);", input), 1);

  const error = await failureOf("await api.ask();", input);
  assert.ok(error instanceof TypeError);
  assert.match(error.message, /Continuation signing is not configured/);
});

const yes = { interruptionId: "interrupt-2", value: true };
const BAD_RESOLUTIONS = {
  "no resolutions": undefined,
  "an empty list": [],
  "something that is no list": yes,
  "an unknown id": [{ ...yes, interruptionId: "interrupt-9" }],
  "the id of a finished call": [{ ...yes, interruptionId: "interrupt-1" }],
  "a duplicate": [yes, yes],
  "an entry without a value": [{ interruptionId: yes.interruptionId }],
  "an entry with a further key": [{ ...yes, note: "" }],
  "an entry that is no object": [null],
};

for (const [fault, resolutions] of Object.entries(BAD_RESOLUTIONS)) {
  test(`resuming with ${fault} is refused before any call`, async () => {
    const { calls, hostFunctions } = recordingApi();
    const source = "await api.echo(); await api.ask();";
    const { continuation } = await suspensionOf(source, { hostFunctions });

    calls.length = 0;
    const error = await failureOf(source, { hostFunctions, continuation, resolutions });
    assert.ok(error instanceof RunProtocolError, error.stack);
    assert.deepEqual(calls, []);
    await resultOf(source, { hostFunctions, continuation, resolutions: [yes] });
  });
}

test("resolutions without a token are refused", async () => {
  assert.ok((await failureOf("", { resolutions: [yes] })) instanceof RunProtocolError);
});

test("a resolution that cannot be copied is refused", async () => {
  const first = await suspensionOf("await api.ask();", { hostFunctions });
  const error = await failureOf("await api.ask();", {
    hostFunctions,
    ...answering(first, () => {}),
  });
  assert.equal(error.code, "RUN_SERIALIZATION_ERROR");
});

test("forty interruptions in a row each resume, and the token grows with the ledger only", async () => {
  const { calls, hostFunctions } = recordingApi();
  const source = "let sum = 0; for (let i = 0; i < 40; i++) sum += await api.ask(i); return sum;";
  const sizes = [];
  let answer = {};
  for (let round = 1; round <= 40; round++) {
    const suspension = await suspensionOf(source, { hostFunctions, ...answer });
    assert.deepEqual(idsOf(suspension), [`interrupt-${round}`]);
    sizes.push(suspension.continuation.length);
    answer = answering(suspension, 1);
  }

  assert.equal(await resultOf(source, { hostFunctions, ...answer }), 40);
  assert.equal(calls.length, 80);
  assert.ok(sizes.at(-1) - sizes[0] < 40 * 256, `The token grew to ${sizes.at(-1)} bytes.`);
});
