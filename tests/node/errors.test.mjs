import assert from "node:assert/strict";
import { test } from "node:test";
import * as mantlet from "mantlet";
import * as reference from "run";
import { hostFunctions } from "./support/api.mjs";
import { assertNextRunWorks, failureOf, KiB, lineOf, resultOf } from "./support/runs.mjs";

const { RunError } = mantlet;

const CLASSES = [
  ["RunError", ["Failed."], "RUN_ERROR", undefined],
  ["RunTimeoutError", [5], "RUN_TIMEOUT", { timeoutMs: 5 }],
  ["RunAbortedError", [], "RUN_ABORTED", undefined],
  ["RunConcurrencyError", [2], "RUN_CONCURRENCY_LIMIT", { maxWorkers: 2 }],
  ["RunSourceTooLargeError", [9, 8], "RUN_SOURCE_TOO_LARGE", { bytes: 9, maxBytes: 8 }],
  ["RunBridgeLimitError", ["Failed.", { a: 1 }], "RUN_BRIDGE_LIMIT", { a: 1 }],
  ["RunDetachedBridgeRequestError", ["Failed.", { a: 1 }], "RUN_DETACHED_BRIDGE_REQUEST", { a: 1 }],
  ["RunProtocolError", ["Failed.", { a: 1 }], "RUN_PROTOCOL_ERROR", { a: 1 }],
  ["RunHostFunctionError", ["Failed.", { a: 1 }], "RUN_HOST_FUNCTION_ERROR", { a: 1 }],
];

for (const [name, args, code, details] of CLASSES) {
  test(`${name} has its name, code and details`, () => {
    const { [name]: ErrorClass } = mantlet;
    const error = new ErrorClass(...args);
    assert.ok(error instanceof RunError && error instanceof Error);
    assert.deepEqual([error.name, error.code, error.details], [name, code, details]);
  });
}

test("a subclass of RunError is named for its class", () => {
  class QuotaError extends RunError {}
  const error = new QuotaError("Spent.", "QUOTA", { left: 0 });
  assert.deepEqual([error.name, error.code, error.details], ["QuotaError", "QUOTA", { left: 0 }]);
});

test("isInstance recognises errors across packages, and nothing else", () => {
  assert.equal(RunError.isInstance(new reference.RunTimeoutError(1)), true);
  assert.equal(reference.RunError.isInstance(new mantlet.RunTimeoutError(1)), true);
  assert.equal(RunError.isInstance({ [Symbol.for("vercel.run.error.RunError")]: true }), true);
  for (const other of [new Error(), { name: "RunError" }, null, undefined, "RunError"]) {
    assert.equal(RunError.isInstance(other), false);
  }
});

test("an uncaught error keeps the program's name, message and details", async () => {
  const error = await failureOf(
    "throw Object.assign(new RangeError('Too many.'), { details: { count: 3 } });",
  );
  assert.equal(error.constructor, RunError);
  assert.equal(error.name, "RangeError");
  assert.equal(error.message, "Too many.");
  assert.equal(error.code, "RUN_USER_SOURCE_ERROR");
  assert.deepEqual(error.details, { count: 3 });
});

test("a thrown value that is no error is stringified", async () => {
  const messages = { "'text'": "text", 42: "42", null: "null", "{}": "[object Object]" };
  for (const [thrown, message] of Object.entries(messages)) {
    const error = await failureOf(`throw ${thrown};`);
    assert.deepEqual([error.code, error.message], ["RUN_USER_SOURCE_ERROR", message]);
  }
});

test("a thrown value that cannot be described is still the program's error", async () => {
  const thrownValues = [
    "Object.create(null)",
    "Symbol('s')",
    "Object.defineProperty(new Error(), 'message', { get() { throw 1; } })",
    "new Proxy({}, { get() { throw 1; } })",
    "Object.assign(new Error(), { details: globalThis })",
  ];
  for (const thrown of thrownValues) {
    assert.equal((await failureOf(`throw ${thrown};`)).code, "RUN_USER_SOURCE_ERROR", thrown);
  }
});

test("a syntax error points at its line", async () => {
  const error = await failureOf("const a = 1;\nconst = 2;\nreturn a;");
  assert.deepEqual([error.name, error.code], ["SyntaxError", "RUN_USER_SOURCE_ERROR"]);
  assert.equal(lineOf(error), 2);
  await assertNextRunWorks();
});

test("a stack has a header and the program's own frames only", async () => {
  const source = ["function inner() {", "  throw new TypeError('Bad.');", "}", "[1].map(inner);"];
  const [header, ...frames] = (await failureOf(source.join("\n"))).stack.trimEnd().split("\n");
  assert.equal(header, "TypeError: Bad.");
  assert.match(frames[0], /^ {4}at inner \(run\.js:2:\d+\)$/);
  assert.match(frames.at(-1), /run\.js:4:\d+/);
  for (const frame of frames) assert.match(frame, /run\.js:[1-4]:|\(native\)/);
});

test("columns on the first line are the program's own", async () => {
  const columnIn = async (source) => /run\.js:\d+:(\d+)/.exec((await failureOf(source)).stack)[1];
  assert.equal(await columnIn("throw new Error();"), await columnIn("\nthrow new Error();"));
});

test("a skipped #! line still counts as a line", async () => {
  assert.equal(lineOf(await failureOf("#!/usr/bin/env node\nthrow new Error();")), 2);
});

test("a rejected host call points at its call site", async () => {
  const error = await failureOf("\nconst call = api.fail();\n\nawait call;", { hostFunctions });
  assert.equal(lineOf(error), 2);
});

test("control characters are escaped in a stack", async () => {
  const error = await failureOf(String.raw`throw new Error("a\n    at forged\x1b[2J");`);
  assert.equal(error.stack.split("\n")[0], String.raw`Error: a\u000a    at forged\u001b[2J`);
});

test("a program cannot forge a code", async () => {
  const forgeries = [
    "throw Object.assign(new Error(), { name: 'RunTimeoutError', code: 'RUN_TIMEOUT' });",
    "try { await api.fail(); } catch (e) { throw Object.assign(new Error(e.message), e); }",
    "try { await api.fail(); } catch (e) { throw Object.create(e); }",
  ];
  for (const source of forgeries) {
    const error = await failureOf(source, { hostFunctions });
    assert.equal(error.code, "RUN_USER_SOURCE_ERROR", source);
    assert.equal(error.constructor, RunError);
  }
});

test("a host error that is rethrown keeps the host's code, even if edited", async () => {
  const source = "try { await api.fail(); } catch (e) { e.code = 'RUN_TIMEOUT'; throw e; }";
  assert.equal((await failureOf(source, { hostFunctions })).code, "RUN_HOST_FUNCTION_ERROR");
});

test("a huge error is cut to size", async () => {
  const error = await failureOf(`
    const huge = "é".repeat(200_000);
    throw Object.assign(new Error(huge), { name: huge, stack: huge, details: { huge } });`);
  assert.equal(error.code, "RUN_USER_SOURCE_ERROR");
  assert.ok(Buffer.byteLength(error.name) <= 256);
  assert.ok(Buffer.byteLength(error.message) <= 16 * KiB);
  assert.ok(Buffer.byteLength(JSON.stringify(error.details ?? null)) <= 16 * KiB);
  assert.ok(Buffer.byteLength(error.stack) <= 32 * KiB);
  assert.match(error.message, /^ééé/);
});

test("an error that is returned is a value, not a failure", async () => {
  assert.deepEqual(await resultOf("return new TypeError('Bad.');"), new TypeError("Bad."));
});
