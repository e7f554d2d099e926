// What each row measures. All contenders get the same programs, and every result is checked.

import assert from "node:assert/strict";
import { processTreeMiB } from "../processes.ts";
import { repetitionsPerSecond, timePerRepetition } from "../timing.ts";
import type { Contender } from "./contenders/contender.ts";
import { resultOf } from "./contenders/sdk.ts";
import type { RowName } from "./rows.ts";

/** Gives NaN for what the contender cannot do. */
type Workload = (load: () => Promise<Contender>) => Promise<number>;

const AT_ONCE = 8;
const MEGABYTE = 1_000_000;
const echo = (value: unknown) => value;

const COUNT_PRIMES = `
  let count = 0;
  search: for (let n = 2; n < 100000; n++) {
    for (let d = 2; d * d <= n; d++) if (n % d === 0) continue search;
    count++;
  }
  return count;`;

async function runTrivial(contender: Contender): Promise<void> {
  assert.equal(await contender.run({ source: "return 1 + 1;" }), 2);
}

/** Times a value's way from a host function into the program, and out again as its result. */
async function timeRoundTrip(contender: Contender, value: unknown): Promise<number> {
  const job = { source: "return await api.call();", call: () => value };
  let copy: unknown;
  const ms = await timePerRepetition(async () => {
    copy = await contender.run(job);
  });
  // Only the last copy is compared, since a comparison takes as long as a fast transfer.
  assert.deepEqual(copy, value);
  return ms;
}

/** Records that take a megabyte as JSON. */
function smallObjects(): object[] {
  const records = [];
  for (let id = 0, bytes = 0; bytes < MEGABYTE; id++) {
    const record = {
      id,
      customer: `customer-${id}`,
      cents: (id * 7919) % 10_000,
      paid: id % 3 > 0,
    };
    records.push(record);
    bytes += JSON.stringify(record).length + 1;
  }
  return records;
}

/** The memory in use while `AT_ONCE` programs are all alive, waiting in a host call. */
async function memoryWithAllWaiting(contender: Contender): Promise<number> {
  const releases: (() => void)[] = [];
  let mebibytes = 0;
  async function wait(): Promise<void> {
    const released = new Promise<void>((resolve) => releases.push(resolve));
    if (releases.length === AT_ONCE) {
      mebibytes = processTreeMiB();
      for (const release of releases) release();
    }
    await released;
  }

  const job = { source: "await api.call(); return 1;", call: wait };
  const runs = Array.from({ length: AT_ONCE }, () => contender.run(job));
  assert.deepEqual(await Promise.all(runs), new Array(AT_ONCE).fill(1));
  return mebibytes;
}

export const WORKLOADS: Record<RowName, Workload> = {
  async cold(load) {
    const start = performance.now();
    await runTrivial(await load());
    return performance.now() - start;
  },

  async trivial(load) {
    const contender = await load();
    return timePerRepetition(() => runTrivial(contender));
  },

  async throughput(load) {
    const contender = await load();
    contender.sdk?.setMaxWorkers(AT_ONCE);
    return repetitionsPerSecond(AT_ONCE, () => runTrivial(contender));
  },

  async calls(load) {
    const contender = await load();
    const job = {
      source: "let sum = 0; for (let i = 0; i < 1000; i++) sum += await api.call(i); return sum;",
      call: echo,
    };
    return timePerRepetition(async () => assert.equal(await contender.run(job), 499_500));
  },

  async resume(load) {
    const { sdk } = await load();
    if (!sdk) return Number.NaN;
    const runner = sdk.createRunner({
      continuationSecret: "a secret of at least 32 bytes, for timing",
    });
    const approve = (): unknown => {
      const context = sdk.getHostFunctionContext();
      return context.resume ? context.resume.resolution : context.interrupt("Go on?");
    };
    const input = {
      source: `
        let sum = 0;
        for (let i = 0; i < 100; i++) sum += await api.echo(i);
        return sum + (await api.approve());`,
      hostFunctions: { api: { echo, approve } },
    };

    const first = await runner.run(input);
    assert(first.status === "interrupted");
    const resolutions = first.interruptions.map(({ id }) => ({ interruptionId: id, value: 50 }));
    const resume = { ...input, continuation: first.continuation, resolutions };
    return timePerRepetition(async () => assert.equal(await resultOf(runner.run(resume)), 5000));
  },

  async objects(load) {
    return timeRoundTrip(await load(), smallObjects());
  },

  async string(load) {
    const line = 'A line of a log, with "quotes" and a number: 1234\n';
    return timeRoundTrip(await load(), line.repeat(MEGABYTE / line.length));
  },

  async compute(load) {
    const contender = await load();
    const job = { source: COUNT_PRIMES };
    return timePerRepetition(async () => assert.equal(await contender.run(job), 9592));
  },

  async memory(load) {
    const contender = await load();
    contender.sdk?.setMaxWorkers(AT_ONCE);
    let peak = 0;
    for (let round = 0; round < 10; round++) {
      peak = Math.max(peak, await memoryWithAllWaiting(contender));
    }
    return peak;
  },
};
