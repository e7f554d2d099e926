import { median } from "./statistics.ts";

const WARM_UP_MS = 500;
const MEASURE_MS = 1000;
const LEAST_SAMPLES = 3;
const BATCH_MS = 100;

async function repeatFor(ms: number, work: () => Promise<void>): Promise<number> {
  const end = performance.now() + ms;
  let count = 0;
  do {
    await work();
    count++;
  } while (performance.now() < end);
  return count;
}

/**
 * Milliseconds per repetition of `work`, once warm. Each sample is the mean of a batch, so that
 * work which a package defers, such as starting the next worker, is charged to it.
 */
export async function timePerRepetition(work: () => Promise<void>): Promise<number> {
  await repeatFor(WARM_UP_MS, work);
  const samples: number[] = [];
  const end = performance.now() + MEASURE_MS;
  while (samples.length < LEAST_SAMPLES || performance.now() < end) {
    const start = performance.now();
    const count = await repeatFor(BATCH_MS, work);
    samples.push((performance.now() - start) / count);
  }
  return median(samples);
}

/** Repetitions per second, once warm, with `lanes` of them under way at all times. */
export async function repetitionsPerSecond(
  lanes: number,
  work: () => Promise<void>,
): Promise<number> {
  const inLanes = (ms: number) =>
    Promise.all(Array.from({ length: lanes }, () => repeatFor(ms, work)));
  // Twice, since the first round may be spent on starting workers.
  await inLanes(WARM_UP_MS);
  await inLanes(WARM_UP_MS);

  const start = performance.now();
  const counts = await inLanes(MEASURE_MS);
  const seconds = (performance.now() - start) / 1000;
  return counts.reduce((sum, count) => sum + count) / seconds;
}

export async function milliseconds(work: () => Promise<unknown>): Promise<number> {
  const start = performance.now();
  await work();
  return performance.now() - start;
}
