// @ai-sdk/code-mode, unmodified, with its dependency `run` overridden by the tarball.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { test } from "node:test";
import { pathToFileURL } from "node:url";
import { installProject, tarball } from "./support/project.mjs";

const project = await installProject({
  dependencies: { "@ai-sdk/code-mode": "1.0.42", ai: "7.0.85" },
  overrides: { run: `file:${tarball()}` },
});
const { ai, codeMode, MockLanguageModelV4 } = await import(
  pathToFileURL(project.add("code-mode.mjs"))
);

const runCodeMode = codeMode.experimental_runCodeMode;
const INTERRUPTING = { approval: { mode: "interrupt" } };
const REFUND_PROGRAM = `
  const order: { cents: number } = await tools.order({ id: 7 });
  return await tools.refund({ cents: order.cents });`;

const toolOf = (execute, more) =>
  ai.tool({ inputSchema: ai.jsonSchema({ type: "object" }), execute, ...more });

function createShop() {
  const calls = [];
  function order({ id }) {
    calls.push("order");
    return { cents: id * 100 };
  }
  function refund({ cents }) {
    calls.push("refund");
    return { refunded: cents };
  }
  return {
    calls,
    tools: { order: toolOf(order), refund: toolOf(refund, { needsApproval: true }) },
  };
}

function answer(interrupt, approved, tools) {
  return codeMode.experimental_continueCodeModeApproval({
    interrupt,
    approvalResponse: { approvalId: interrupt.interruptId, approved },
    tools,
    options: INTERRUPTING,
  });
}

/** A model that writes one program and then stops. */
function modelWriting(js) {
  const reply = (content, unified) => ({
    content: [content],
    finishReason: { unified },
    usage: { inputTokens: { total: 1 }, outputTokens: { total: 1 } },
    warnings: [],
  });
  const input = JSON.stringify({ js });
  const replies = [
    reply({ type: "tool-call", toolCallId: "call-1", toolName: "code_mode", input }, "tool-calls"),
    reply({ type: "text", text: "Done." }, "stop"),
  ];
  return new MockLanguageModelV4({ doGenerate: async () => replies.shift() });
}

test("the package that code mode knows as `run` is Mantlet", () => {
  const require = createRequire(join(project.folder, "node_modules/@ai-sdk/code-mode/"));
  const manifest = JSON.parse(readFileSync(require.resolve("run/package.json"), "utf8"));
  assert.equal(manifest.name, "mantlet");
});

test("a TypeScript program calls tools together", async () => {
  const js = "return await Promise.all([1, 2].map((id: number) => tools.order({ id })));";
  const value = await runCodeMode({ js, tools: createShop().tools });
  assert.deepEqual(value, [{ cents: 100 }, { cents: 200 }]);
});

test("tools named a-b and a_b are both callable, and distinct", async () => {
  const tools = { "a-b": toolOf(() => "hyphen"), a_b: toolOf(() => "underscore") };
  const js = "return [await tools['a-b']({}), await tools.a_b({})];";
  assert.deepEqual(await runCodeMode({ js, tools }), ["hyphen", "underscore"]);
});

test("an approved tool runs once, and earlier tools do not run again", async () => {
  const { calls, tools } = createShop();
  const interrupt = await runCodeMode({ js: REFUND_PROGRAM, tools, options: INTERRUPTING });
  assert.ok(codeMode.experimental_isCodeModeApprovalInterrupt(interrupt));
  assert.deepEqual(calls, ["order"]);

  assert.deepEqual(await answer(interrupt, true, tools), { refunded: 700 });
  assert.deepEqual(calls, ["order", "refund"]);
});

test("a denied tool does not run", async () => {
  const { calls, tools } = createShop();
  const interrupt = await runCodeMode({ js: REFUND_PROGRAM, tools, options: INTERRUPTING });
  await assert.rejects(answer(interrupt, false, tools), codeMode.CodeModeToolApprovalDeniedError);
  assert.deepEqual(calls, ["order"]);
});

test("a batch of approvals is shown one at a time, and resumes when all are answered", async () => {
  const { calls, tools } = createShop();
  const js = "return await Promise.all([1, 2].map((cents) => tools.refund({ cents })));";
  const first = await runCodeMode({ js, tools, options: INTERRUPTING });
  const second = await answer(first, true, tools);
  assert.deepEqual([first.input, second.input, calls], [{ cents: 1 }, { cents: 2 }, []]);
  assert.deepEqual(await answer(second, true, tools), [{ refunded: 1 }, { refunded: 2 }]);
});

test("in an agent loop, an approval surfaces as the framework's own", async () => {
  const { calls, tools } = createShop();
  const result = await ai.generateText({
    model: modelWriting(REFUND_PROGRAM),
    prompt: "Refund order 7.",
    tools: { ...tools, code_mode: codeMode.experimental_codeModeTool(INTERRUPTING) },
    experimental_toolCallers: { order: ["code_mode"], refund: ["code_mode"] },
    stopWhen: ai.isStepCount(3),
  });

  const interrupt = codeMode.experimental_getCodeModeInterrupt(result);
  const [{ content }] = codeMode.experimental_toCodeModeApprovalMessages(interrupt);
  const [call, request] = content;
  assert.deepEqual([call.toolName, call.input], ["refund", { cents: 700 }]);
  assert.deepEqual([request.type, request.toolCallId], ["tool-approval-request", call.toolCallId]);
  assert.deepEqual(calls, ["order"]);

  assert.deepEqual(await answer(interrupt, true, tools), { refunded: 700 });
  assert.deepEqual(calls, ["order", "refund"]);
});

const FAILURES = {
  "a timeout": ["while (true) {}", { name: "CodeModeTimeoutError" }, { timeoutMs: 200 }],
  "an oversized source": [
    "return 1;",
    { name: "CodeModeSourceTooLargeError" },
    { maxSourceBytes: 5 },
  ],
  "too many calls": [
    "for (const id of [1, 2]) await tools.order({ id });",
    { name: "CodeModeBridgeLimitError" },
    { maxBridgeRequests: 1 },
  ],
  "a bad limit": [
    "",
    { name: "TypeError", message: /executionPolicy\.timeoutMs/ },
    { timeoutMs: -1 },
  ],
  "a forgotten await": ["tools.order({});", { name: "CodeModeDetachedBridgeRequestError" }],
  "an unknown tool": ["await tools.missing({});", { name: "CodeModeToolError" }],
  "a missing approval": ["await tools.refund({});", { name: "CodeModeToolApprovalRequiredError" }],
  "a syntax error": ["\nconst = 1;", { name: "SyntaxError", stack: /code-mode\.js:2:\d+/ }],
  "a thrown error": ["\n\nnull.cents;", { name: "TypeError", stack: /code-mode\.js:3:\d+/ }],
};

for (const [failure, [js, expected, executionPolicy]] of Object.entries(FAILURES)) {
  test(`${failure} is reported in code mode's own terms`, async () => {
    const { tools } = createShop();
    await assert.rejects(runCodeMode({ js, tools, options: { executionPolicy } }), expected);
  });
}
