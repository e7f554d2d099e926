// One sample of Mantlet's Node package, as sample.py takes one in Python.

import assert from "node:assert/strict";
import { createRunner } from "mantlet";

const [store = "", runs, steps] = process.argv.slice(2);
const runner = createRunner({ store, limits: { maxBridgeRequests: Number(steps) } });
const source = "let n = 0; for (let i = 0; i < input; i++) n = await work.step(n); return n;";
const hostFunctions = { work: { step: (n: number) => n + 1 } };

async function round(input: number): Promise<void> {
  const count = async () => {
    const result = await runner.run({ source, input, hostFunctions });
    assert.equal(result.status === "completed" && result.value, input);
  };
  await Promise.all(Array.from({ length: Number(runs) }, count));
}

await round(Math.min(Number(steps), 5));
const start = performance.now();
await round(Number(steps));
console.log((performance.now() - start) / 1000);
