// What each row measures. Both packages get the same code, and every result is checked.

import assert from "node:assert/strict";
import type * as Mantlet from "mantlet";
import { processTreeMiB } from "./processes.ts";
import type { RowName } from "./rows.ts";
import { repetitionsPerSecond, timePerRepetition } from "./timing.ts";

type Sdk = typeof Mantlet;
type Workload = (load: () => Promise<Sdk>) => Promise<number>;

const AT_ONCE = 8;
const MEGABYTE = 1_000_000;
const echo = (value: unknown) => value;

async function resultOf(outcome: Promise<Mantlet.RunResult>): Promise<unknown> {
  const result = await outcome;
  assert(result.status === "completed");
  return result.value;
}

async function runTrivial(sdk: Sdk): Promise<void> {
  assert.equal(await resultOf(sdk.run({ source: "return 1 + 1;" })), 2);
}

/** Times a value's way from a host function into the program, and out again as its result. */
async function timeRoundTrip(sdk: Sdk, value: unknown): Promise<number> {
  const input = {
    source: "return await data.read();",
    hostFunctions: { data: { read: () => value } },
    limits: { maxResultBytes: 4 * MEGABYTE },
  };
  let copy: unknown;
  const ms = await timePerRepetition(async () => {
    copy = await resultOf(sdk.run(input));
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
async function memoryWithAllWaiting(sdk: Sdk): Promise<number> {
  const releases: (() => void)[] = [];
  let mebibytes = 0;
  function wait(): Promise<void> {
    const released = new Promise<void>((resolve) => releases.push(resolve));
    if (releases.length === AT_ONCE) {
      mebibytes = processTreeMiB();
      for (const release of releases) release();
    }
    return released;
  }

  const input = { source: "await all.wait(); return 1;", hostFunctions: { all: { wait } } };
  const runs = Array.from({ length: AT_ONCE }, () => resultOf(sdk.run(input)));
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
    const sdk = await load();
    return timePerRepetition(() => runTrivial(sdk));
  },

  async throughput(load) {
    const sdk = await load();
    sdk.setMaxWorkers(AT_ONCE);
    return repetitionsPerSecond(AT_ONCE, () => runTrivial(sdk));
  },

  async calls(load) {
    const sdk = await load();
    const input = {
      source: "let sum = 0; for (let i = 0; i < 1000; i++) sum += await api.echo(i); return sum;",
      hostFunctions: { api: { echo } },
      limits: { maxBridgeRequests: 1000 },
    };
    return timePerRepetition(async () => assert.equal(await resultOf(sdk.run(input)), 499_500));
  },

  async resume(load) {
    const sdk = await load();
    const runner = sdk.createRunner({
      continuationSecret: "a secret of at least 32 bytes, for timing",
    });
    function approve(): unknown {
      const context = sdk.getHostFunctionContext();
      return context.resume ? context.resume.resolution : context.interrupt("Go on?");
    }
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

  async memory(load) {
    const sdk = await load();
    sdk.setMaxWorkers(AT_ONCE);
    let peak = 0;
    for (let round = 0; round < 10; round++) peak = Math.max(peak, await memoryWithAllWaiting(sdk));
    return peak;
  },
};
