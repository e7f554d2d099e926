// Measures the gate beside its peers, and prints a Markdown table: node bench/gate/main.ts [TOPIC...]

import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { printHeadings, printRow } from "./comparison.ts";
import type { GateRow } from "./row.ts";

// Commands come first, since a bare spawn gets slower as the heap grows.
const TOPICS = ["commands", "decisions", "output", "calls"];

const chosen = process.argv.slice(2);
const state = mkdtempSync(join(tmpdir(), "mantlet-bench-"));
process.env.MANTLET_STATE_DIR = state;
try {
  printHeadings();
  for (const topic of chosen.length > 0 ? chosen : TOPICS) {
    const { rows }: { rows: GateRow[] } = await import(`./${topic}.ts`);
    for (const row of rows) await printRow(row);
  }
} finally {
  rmSync(state, { recursive: true });
}
