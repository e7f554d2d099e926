// Puts the rows of $MANTLET_CASES/cells.jsonl through the server.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { startServer } from "../support.mjs";
import { newSandbox } from "./support.mjs";

const includesAll = (text, parts) => parts.every((part) => text.includes(part));

const CHECKS = {
  status: (got, status) => assert.equal(got.status, status),
  stdout: (got, stdout) => assert.equal(got.stdout, stdout),
  stdoutContains: (got, parts) => assert.ok(includesAll(got.stdout, parts)),
  tracebackContains: (got, parts) => assert.ok(includesAll(got.error.traceback, parts)),
  stderrEmpty: (got, isEmpty) => assert.equal(got.stderr === "", isEmpty),
  errorName: (got, name) => assert.equal(got.error.name, name),
  result: (got, text) => assert.equal(got.result?.["text/plain"] ?? null, text),
  resultTypes: (got, types) => assert.ok(types.every((type) => type in got.result)),
  displays(got, types) {
    assert.equal(got.displays.length, types.length);
    assert.ok(types.every((type, at) => type in got.displays[at]));
  },
  files: (got, paths) =>
    assert.deepEqual(got.files.map(({ path }) => path).sort(), paths.toSorted()),
  notices: (got, codes) =>
    assert.deepEqual(new Set(got.notices.map(({ code }) => code)), new Set(codes)),
  noticeContains: (got, parts) => assert.ok(includesAll(JSON.stringify(got.notices), parts)),
};

async function play(server, { language, limits, steps }) {
  const box = await newSandbox(server, { language, limits });
  const notices = [];
  for (const { action, ms, expect, code, ...more } of steps) {
    if (action) {
      await (action === "pause" ? sleep(ms) : box.hibernate());
      continue;
    }
    const got = await box.execute(code, more);
    notices.push(...got.notices);
    for (const [key, expected] of Object.entries(expect)) {
      const seen = `${key} of ${code}: ${JSON.stringify(got).slice(0, 2000)}`;
      assert.doesNotThrow(() => CHECKS[key]({ ...got, notices }, expected), seen);
    }
  }
  await server.delete(box.path);
}

if (process.env.MANTLET_CASES) {
  const server = await startServer();
  const lines = readFileSync(join(process.env.MANTLET_CASES, "cells.jsonl"), "utf8");
  for (const row of lines.trim().split("\n").map(JSON.parse)) {
    test(row.name, () => play(server, row));
  }
} else {
  test("sample cells", { skip: "MANTLET_CASES is not set" });
}
