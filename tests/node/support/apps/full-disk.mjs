// Calls a tool before, while and after the small file system at argv[2] is full.

import assert from "node:assert/strict";
import { rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { createGuard } from "mantlet";

const stateDir = process.argv[2];
const policy = { schemaVersion: "1", mode: "enforce", defaultEffect: "allow" };
const guard = await createGuard({ policy, stateDir });
let calls = 0;
const count = guard.protectTool({ name: "count", execute: () => ++calls });

await count({});
const filler = join(stateDir, "filler");
assert.throws(() => writeFileSync(filler, Buffer.alloc(2 * 1024 * 1024)), { code: "ENOSPC" });

// The database may have room of its own for a few calls.
let refusal;
for (let tries = 0; tries < 1000 && refusal === undefined; tries++) {
  const callsBefore = calls;
  await count({}).catch((error) => {
    refusal = `${error.code}: ${error.message}`;
    assert.equal(calls, callsBefore);
  });
}
rmSync(filler);
await count({});
console.log(JSON.stringify({ refusal, isIntact: (await guard.audit.verify()).ok }));
