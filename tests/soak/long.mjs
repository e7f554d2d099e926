// `make soak-test`.

import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { cpuSecondsOf, takeSample } from "./gauges.mjs";
import { Load } from "./load.mjs";
import { conclude } from "./report.mjs";
import { startScene } from "./scene.mjs";
import { compare } from "./verdict.mjs";

const MINUTES = Number(process.env.MINUTES);
const SEED = process.env.SEED ?? "1";
const REPEATS = 15;
// A steady pace gives retention a steady amount to keep.
const ROUND_MS = 15_000;
// Spare connections and jails are kept for up to 4 seconds.
const LEAST_REST_MS = 5000;
const samplesFile = join(import.meta.dirname, "../../build/soak-samples.json");

assert.ok(MINUTES >= 9, "MINUTES must be 9 or more, for the store to fill during the warm-up.");

test(`${MINUTES} minutes of mixed load leave nothing behind (SEED=${SEED})`, async (t) => {
  const scene = await startScene(t);
  const load = new Load(scene, { seed: SEED, repeats: REPEATS });
  const began = performance.now();
  const minutesSoFar = () => (performance.now() - began) / 60_000;
  const samples = [];
  while (minutesSoFar() < MINUTES) {
    const pace = sleep(ROUND_MS);
    await load.playRound();
    await Promise.all([pace, sleep(LEAST_REST_MS)]);
    samples.push({ minute: minutesSoFar(), ...takeSample(scene.server) });
    writeFileSync(samplesFile, JSON.stringify({ samples, failures: load.failures }));
  }
  console.log(`${samples.length} rounds took ${cpuSecondsOf(scene.server)} s of the server's CPU.`);
  await conclude(scene, load, compare(samples.filter(({ minute }) => minute > MINUTES / 3)));
});
