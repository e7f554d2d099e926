// Runs every program in $MANTLET_CASES/programs.jsonl through the installed package. A row is
// `{name, source, limits?, expect}`, and `expect` is `{value}` or `{errorCode, line?}`.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { pathToFileURL } from "node:url";
import { projectWithMantlet } from "./support/project.mjs";

function order(id) {
  return {
    id,
    customer: `c${id % 7}`,
    cents: (id * 7919) % 10_000,
    paid: id % 3 > 0,
    at: new Date(Date.UTC(2025, 0, id)).toISOString(),
  };
}

function createApi() {
  const orders = Array.from({ length: 40 }, (_, index) => order(index + 1));
  let flakyCalls = 0;
  return {
    echo: (value) => value,
    after: (ms, value) => sleep(ms, value),
    orders: (offset = 0, limit = 40) => orders.slice(offset, offset + limit),
    fail(message) {
      throw new Error(message);
    },
    flaky(failures) {
      if (++flakyCalls <= failures) throw new Error("Try again.");
      return "ok";
    },
  };
}

async function check(run, { source, limits, expect }) {
  const outcome = run({ source, limits, hostFunctions: { api: createApi() }, onConsole() {} });
  if (!expect.errorCode) {
    const { status, value } = await outcome;
    assert.equal(status, "completed");
    // Expected values are JSON, which cannot tell a null prototype from the usual one.
    assert.deepEqual(structuredClone(value), expect.value);
    return;
  }
  await assert.rejects(outcome, (error) => {
    assert.equal(error.code, expect.errorCode, error.stack);
    if (expect.line) assert.equal(Number(/run\.js:(\d+)/.exec(error.stack)?.[1]), expect.line);
    return true;
  });
}

if (process.env.MANTLET_CASES) {
  const project = projectWithMantlet();
  const { run } = await import(pathToFileURL(project.add("mantlet.mjs")));
  const lines = readFileSync(join(process.env.MANTLET_CASES, "programs.jsonl"), "utf8");
  for (const line of lines.trim().split("\n")) {
    const row = JSON.parse(line);
    test(row.name, () => check(run, row));
  }
}
