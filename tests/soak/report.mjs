import assert from "node:assert/strict";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { grown } from "./verdict.mjs";

const SHOWN_FAILURES = 10;

/** Prints the tally and the verdict's rows, stops the server, and fails if anything is amiss. */
export async function conclude({ server }, load, rows) {
  for (const [family, counts] of Object.entries(load.tally)) {
    const parts = Object.entries(counts).map(([name, count]) => `${name} ${count}`);
    console.log(`${family}: ${parts.join("; ")}`);
  }
  console.table(Object.fromEntries(rows.map(({ gauge, ...figures }) => [gauge, figures])));

  const { length } = load.failures;
  const first = load.failures.slice(0, SHOWN_FAILURES).join("\n");
  assert.equal(length, 0, `${length} chores went wrong, beginning with\n${first}`);
  assert.deepEqual(grown(rows), [], "These have grown.");
  assert.ok((await server.get("/v1/audit/verify")).body.ok);
  assert.equal(await server.stop(), 0);
  assert.deepEqual(readdirSync(join(server.folder, "tmp")), []);
}
