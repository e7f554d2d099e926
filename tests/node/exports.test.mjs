import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { test } from "node:test";
import * as mantlet from "mantlet";
import * as reference from "run";
import { hostFunctions } from "./support/api.mjs";
import { answering, runner, SECRET } from "./support/runs.mjs";

test("everything that Run SDK exports is exported", () => {
  const missing = Object.keys(reference).filter((name) => !(name in mantlet));
  assert.deepEqual(missing, []);
});

test("importing the package loads no addon, and none of Node's heavy modules", () => {
  const script = `await import("mantlet");
    const isHeavy = (name) => /^NativeModule (https?|tls|child_process|crypto)$/.test(name);
    const heavy = process.moduleLoadList.filter(isHeavy);
    const addons = process.report.getReport().sharedObjects.filter((path) => path.endsWith(".node"));
    console.log(JSON.stringify([...heavy, ...addons]));`;
  const words = ["--input-type=module", "--eval", script];
  assert.equal(execFileSync(process.execPath, words, { encoding: "utf8" }), "[]\n");
});

test("a completed result has a status and a value, and nothing else", async () => {
  assert.deepEqual(await mantlet.run({ source: "return 1;" }), { status: "completed", value: 1 });
  assert.deepEqual(await mantlet.run({ source: "" }), { status: "completed", value: undefined });
});

test("an interrupted result has a continuation and its interruptions, and nothing else", async () => {
  const source = "await api.ask('Refund?', 2);";
  const { continuation, ...rest } = await runner.run({ source, hostFunctions });
  assert.equal(typeof continuation, "string");
  assert.deepEqual(rest, {
    status: "interrupted",
    interruptions: [
      {
        id: "interrupt-1",
        hostFunctionName: "api.ask",
        arguments: ["Refund?", 2],
        payload: "Refund?",
      },
    ],
  });
});

test("isRunInterruptedResult knows an interrupted result by its shape", () => {
  const interrupted = { status: "interrupted", interruptions: [], continuation: undefined };
  assert.equal(mantlet.isRunInterruptedResult(interrupted), true);

  const others = [
    null,
    undefined,
    "interrupted",
    { ...interrupted, status: "completed" },
    { ...interrupted, interruptions: {} },
    { status: "interrupted", interruptions: [] },
  ];
  for (const other of others) assert.equal(mantlet.isRunInterruptedResult(other), false);
});

test("run rereads RUN_CONTINUATION_SECRET on every call", async (t) => {
  t.after(() => delete process.env.RUN_CONTINUATION_SECRET);
  const input = { source: "return await api.ask();", hostFunctions };

  delete process.env.RUN_CONTINUATION_SECRET;
  await assert.rejects(mantlet.run(input), {
    name: "TypeError",
    message: /Continuation signing is not configured/,
  });

  process.env.RUN_CONTINUATION_SECRET = SECRET;
  const resume = { ...input, ...answering(await mantlet.run(input), "yes") };
  assert.equal((await mantlet.run(resume)).value, "yes");

  process.env.RUN_CONTINUATION_SECRET = `another ${SECRET}`;
  await assert.rejects(mantlet.run(resume), mantlet.RunProtocolError);
});

test("a runner without a secret takes the one in the environment", async (t) => {
  t.after(() => delete process.env.RUN_CONTINUATION_SECRET);
  process.env.RUN_CONTINUATION_SECRET = SECRET;
  const input = { source: "return await api.ask();", hostFunctions };
  const first = await mantlet.createRunner().run(input);
  assert.equal((await runner.run({ ...input, ...answering(first, "yes") })).value, "yes");
});
