// Node is the reference for the guest's library. A test hands over a function, which is run from
// its source text in both places, so it cannot use variables from the test file.

import assert from "node:assert/strict";
import { Console } from "node:console";
import { run } from "mantlet";

process.env.TZ = "UTC";

const AsyncFunction = (async () => {}).constructor;
const LIMITS = { maxSourceBytes: 1 << 24, maxResultBytes: 1 << 24, maxConsoleOutputBytes: 1 << 24 };

/** Runs a function in the guest alone, and returns its result and its console lines. */
export function inGuest(action) {
  return runInGuest(`return (${action})();`);
}

/** Checks that for each list of arguments, `action` returns the same or throws the same type. */
export async function assertSameResults(action, cases = [[]]) {
  const source = `
    const outcomes = [];
    for (const values of JSON.parse(${JSON.stringify(JSON.stringify(cases))})) {
      try {
        outcomes.push(await (${action})(...values));
      } catch (error) {
        outcomes.push({ threw: error.name });
      }
    }
    return outcomes;`;
  const { value: actual } = await runInGuest(source);
  const { value: expected } = await runInNode(source);
  assertSameItems(actual, expected, cases);
}

/** Checks that `action` prints the same lines, and prints them to the same stream. */
export async function assertSameOutput(action, ...values) {
  const source = `await (${action})(...${JSON.stringify(values)});`;
  const { lines } = await runInGuest(source);
  const { lines: expected } = await runInNode(source);
  const actual = lines.map(({ level, text }) => ({
    stream: level === "warn" || level === "error" ? "stderr" : "stdout",
    text,
  }));
  assertSameItems(actual, expected, []);
}

function assertSameItems(actual, expected, inputs) {
  for (const [index, item] of expected.entries()) {
    const input = inputs[index];
    assert.deepEqual({ input, output: actual[index] }, { input, output: item });
  }
  assert.equal(actual.length, expected.length);
}

async function runInGuest(source) {
  const lines = [];
  const result = await run({ source, limits: LIMITS, onConsole: (line) => lines.push(line) });
  assert.equal(result.status, "completed");
  return { value: result.value, lines };
}

async function runInNode(source) {
  const lines = [];
  const sink = (stream) => ({ write: (text) => lines.push({ stream, text: text.slice(0, -1) }) });
  const console = new Console({
    stdout: sink("stdout"),
    stderr: sink("stderr"),
    ignoreErrors: false,
    colorMode: false,
  });
  return { value: await new AsyncFunction("console", source)(console), lines };
}
