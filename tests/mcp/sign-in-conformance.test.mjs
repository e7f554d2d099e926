// The official conformance suite's authorisation scenarios, with Mantlet as the client.

import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { join } from "node:path";
import { test } from "node:test";
import { promisify } from "node:util";

const root = join(import.meta.dirname, "../..");
const client = "node tests/mcp/fixtures/sign-in-client.mjs";

async function conformance(...args) {
  const suite = join(root, "node_modules/.bin/conformance");
  const { stdout, stderr } = await promisify(execFile)(process.execPath, [suite, ...args], {
    cwd: root,
  });
  return stdout + stderr;
}

test("every authorisation scenario of both revisions passes", { concurrency: 3 }, async (t) => {
  const listed = (await conformance("list")).matchAll(/(auth\/\S+) \[.*(2025-11-25|2026-07-28)/g);
  const scenarios = [...listed].map(([, name]) => name);
  assert.ok(scenarios.length >= 25);
  const check = async (name) => {
    const report = await conformance("client", "--command", client, "--scenario", name);
    assert.match(report, /Passed: [1-9]\d*\/\d+, 0 failed, 0 warnings/);
  };
  await Promise.all(scenarios.map((name) => t.test(name, () => check(name))));
});
