// The soak's load for a few rounds, with the gauges that need no long warm-up.

import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { isDeepStrictEqual } from "node:util";
import { newSandbox } from "../server/sandboxes/support.mjs";
import { takeSample } from "./gauges.mjs";
import { Load } from "./load.mjs";
import { conclude } from "./report.mjs";
import { startScene } from "./scene.mjs";
import { compare, grown } from "./verdict.mjs";

const COUNTS = ["other descriptors", "threads", "processes", "zombies", "files and folders"];
// More than any of those may rise, so that a leak of one in each round shows.
const ROUNDS = 4;
const LOOK_MS = 250;
// Spare connections and jails are kept for up to 4 seconds.
const STEADY_LOOKS = 18;
const MOST_LOOKS = 240;

/** Samples until `isEnough` of the samples, or for a minute, and gives the last. */
async function watch(server, isEnough) {
  const samples = [takeSample(server)];
  while (!isEnough(samples) && samples.length < MOST_LOOKS) {
    await sleep(LOOK_MS);
    samples.push(takeSample(server));
  }
  return samples.at(-1);
}

function isSteady(samples) {
  const last = samples.slice(-STEADY_LOOKS).map((sample) => COUNTS.map((gauge) => sample[gauge]));
  return last.length === STEADY_LOOKS && last.every((each) => isDeepStrictEqual(each, last[0]));
}

test("descriptors, threads, processes and files return to their level after a mixed load", async (t) => {
  const scene = await startScene(t);
  const { server } = scene;
  const load = new Load(scene, { seed: process.env.SEED ?? "1", repeats: 1 });
  await load.playRound();
  const level = await watch(server, isSteady);
  const against = (sample) => compare([level, sample], COUNTS);

  for (let round = 0; round < ROUNDS; round++) await load.playRound();
  const end = await watch(server, (samples) => grown(against(samples.at(-1))).length === 0);

  // The gauges must see what is really left behind.
  await Promise.all([1, 2, 3, 4, 5].map(() => newSandbox(server, { language: "javascript" })));
  for (const name of "abcde") writeFileSync(join(server.folder, "state", name), "");
  const seen = grown(compare([end, takeSample(server)], COUNTS));
  assert.deepEqual(seen, ["other descriptors", "threads", "processes", "files and folders"]);

  await conclude(scene, load, against(end));
});
