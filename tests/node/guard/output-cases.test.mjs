import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { createOutputGuard } from "mantlet/dvar";

const folder = process.env.MANTLET_CASES;

test("the sample outputs are filtered as expected", { skip: !folder }, () => {
  const lines = readFileSync(join(folder, "output.jsonl"), "utf8").trim().split("\n");
  for (const line of lines) {
    const { name, policy, value, expect } = JSON.parse(line.replaceAll("{{}}", ""));
    const result = createOutputGuard({ policy }).filter({ value });
    assert.equal(result.summary.status, expect.status, name);
    if ("value" in expect) assert.deepEqual(result.value, expect.value, name);
    for (const secret of expect.absent ?? []) {
      assert.ok(!JSON.stringify(result).includes(secret), name);
    }
  }
});
