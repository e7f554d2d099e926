import assert from "node:assert/strict";
import { test } from "node:test";
import { format } from "node:util";
import { api, hostFunctions } from "./support/api.mjs";
import { runApp } from "./support/processes.mjs";
import { answering, failureOf, KiB, resultOf, suspensionOf } from "./support/runs.mjs";

function capture(input = {}) {
  const lines = [];
  return {
    lines,
    texts: () => lines.map(({ text }) => text),
    input: { hostFunctions, onConsole: (line) => lines.push(line), ...input },
  };
}

function assertEndsWithOneNotice(lines) {
  assert.equal(lines.at(-1).level, "warn");
  assert.deepEqual(
    lines.filter(({ text }) => text.includes("truncated")),
    [lines.at(-1)],
  );
}

test("onConsole gets each line with its level", async () => {
  const levels = ["log", "info", "debug", "warn", "error"];
  const { lines, input } = capture();
  await resultOf(levels.map((level) => `console.${level}("${level}", 1);`).join(""), input);
  assert.deepEqual(
    lines,
    levels.map((level) => ({ level, text: `${level} 1` })),
  );
});

test("values print as in Node", async () => {
  const { texts, input } = capture();
  await resultOf("console.log(new Map([['a', [1n]]])); console.log(new Error('Bad.'));", input);
  assert.equal(texts()[0], format(new Map([["a", [1n]]])));
  assert.match(texts()[1], /^Error: Bad\./);
});

test("console.table prints a table", async () => {
  const { texts, input } = capture();
  await resultOf("console.table([{ cents: 5 }]);", input);
  assert.match(texts().join("\n"), /│ cents │\n.*\n.*│ 5 +│/);
});

test("a line arrives before a call that follows it", async () => {
  const { texts, input } = capture();
  const source = "console.log('first'); return await api.printed();";
  const value = await resultOf(source, { ...input, hostFunctions: { api: { printed: texts } } });
  assert.deepEqual(value, ["first"]);
});

test("lines printed before a failure or a timeout are not lost", async () => {
  for (const ending of ["throw new Error();", "while (true) {}"]) {
    const { texts, input } = capture({ limits: { timeoutMs: 500 } });
    await failureOf(`console.log("last words"); ${ending}`, input);
    assert.deepEqual(texts(), ["last words"]);
  }
});

test("each line appears once across resumes", async () => {
  const { texts, input } = capture();
  const source = `
    for (const round of [1, 2]) {
      console.log("asking", round);
      await api.ask();
      console.log("answered", round);
    }`;
  const first = await suspensionOf(source, input);
  assert.deepEqual(texts(), ["asking 1"]);
  const second = await suspensionOf(source, { ...input, ...answering(first) });
  await resultOf(source, { ...input, ...answering(second) });
  assert.deepEqual(texts(), ["asking 1", "answered 1", "asking 2", "answered 2"]);
});

test("output within the limit is not reported as truncated", async () => {
  const { texts, input } = capture();
  await resultOf(`console.log("x".repeat(${63 * KiB}));`, input);
  assert.deepEqual(texts(), ["x".repeat(63 * KiB)]);
});

test("the line that overflows and all later ones give way to one notice", async () => {
  const { lines, input } = capture({ limits: { maxConsoleOutputBytes: 20 } });
  const source = "console.log('fits'); console.log('é'.repeat(10)); console.log('a'); return 1;";
  assert.equal(await resultOf(source, input), 1);
  assert.deepEqual(lines.slice(0, -1), [{ level: "log", text: "fits" }]);
  assertEndsWithOneNotice(lines);
});

test("empty lines count towards the limit", async () => {
  const { lines, input } = capture({ limits: { maxConsoleOutputBytes: 100 } });
  await resultOf("for (let i = 0; i < 1000; i++) console.log();", input);
  assert.ok(lines.length <= 101);
  assertEndsWithOneNotice(lines);
});

test("the notice is not repeated on resume", async () => {
  const { lines, input } = capture({ limits: { maxConsoleOutputBytes: 20 } });
  const source = "console.log('x'.repeat(50)); await api.ask(); console.log('x'.repeat(50));";
  await resultOf(source, { ...input, ...answering(await suspensionOf(source, input)) });
  assertEndsWithOneNotice(lines);
});

test("an onConsole that throws harms neither the host nor the next run", async () => {
  await resultOf("console.log();", { onConsole: () => api.fail("In onConsole.") }).catch(() => {});
  assert.equal(await resultOf("return 1;"), 1);
});

test("without onConsole, lines go to stdout and stderr, with terminal codes escaped", async () => {
  const source = String.raw`
    console.log("log\t\x1b[2J");
    console.info("info");
    console.debug("debug");
    console.warn("warn");
    console.error("error");`;
  const { stdout, stderr } = await runApp("run-once", [JSON.stringify({ source })]);
  assert.equal(stdout, 'log\t\\u001b[2J\ninfo\ndebug\n{"status":"completed"}\n');
  assert.equal(stderr, "warn\nerror\n");
});
