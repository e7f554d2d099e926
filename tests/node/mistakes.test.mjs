// The mistakes that models and callers usually make each get an error that names the cause.

import assert from "node:assert/strict";
import { test } from "node:test";
import { createRunner } from "mantlet";
import { failureOf, resultOf } from "./support/runs.mjs";

const hostFunctions = { api: { echo: (value) => value } };

test("a main() that is not awaited fails, and does not pass for completed", async () => {
  const main = "async function main() { await api.echo(1); await api.echo(2); }";
  for (const ending of ["main();", "await api.echo(0); main().catch(console.error);"]) {
    for (const sourceType of ["function-body", "module"]) {
      const error = await failureOf(`${main} ${ending}`, { hostFunctions, sourceType });
      assert.equal(error.code, "RUN_DETACHED_BRIDGE_REQUEST");
      assert.match(error.message, /api\.echo.*await main\(\)/);
    }
  }
  assert.equal(await resultOf(`${main} await main();`, { hostFunctions }), undefined);
});

test("a lost race completes even when the program has no result", async () => {
  const source = "await Promise.race([api.echo(1), api.echo(2)]);";
  assert.equal(await resultOf(source, { hostFunctions }), undefined);
});

for (const [source, message] of [
  ["```ts\nreturn 1;\n```", /Markdown code fence/],
  ['const a = 1;\nimport fs from "fs";', /need a module/],
  ["if (true) {\n  return 1;\n", /unexpected end of input/],
  ["return [1].map(async (n) => n);", /a Promise: await it/],
  ["await api.echo([api.echo(1)]);", /a Promise: await it/],
  ["class Order {}\nreturn new Order();", /an instance of Order/],
]) {
  test(`${JSON.stringify(source)} is explained`, async () => {
    assert.match((await failureOf(source, { hostFunctions })).message, message);
  });
}

test("an option in the wrong place is sent to the right one", async () => {
  assert.match((await failureOf("", { continuationSecret: "x" })).message, /createRunner\(\)/);
  assert.throws(() => createRunner({ hostFunctions }), /Give it to run\(\)/);
});

test("a namespace may be named input, unless that would hide the input", async () => {
  const input = { hostFunctions: { input: { read: () => 1 } } };
  assert.equal(await resultOf("return input.read();", input), 1);
  assert.match((await failureOf("", { ...input, input: 2 })).message, /would hide/);
});
