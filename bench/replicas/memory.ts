// A replica's memory, with all its processes, and what runs and sandboxes add to it.

import { setTimeout as sleep } from "node:timers/promises";
import { processTreeMiB } from "../processes.ts";
import type { Server } from "../serving/server.ts";
import { printTable, rounded } from "../table.ts";
import { createSandbox, KINDS } from "./sandbox.ts";
import { type Site, startCluster } from "./site.ts";
import { THINKING_MS } from "./workloads.ts";

const COUNT = 32;

/** In MB. The first also starts what the others are forked from. */
export interface Growth {
  first: number;
  further: number;
}

export interface Memory {
  idle: number;
  run: Growth;
  javascript: Growth;
  python: Growth;
  pandas: Growth;
}

export async function measureMemory(site: Site): Promise<Memory> {
  const sandboxes = (kind: keyof typeof KINDS) =>
    measureGrowth(site, (replica) => createSandbox(replica, KINDS[kind]));
  const run = await measureRuns(site);
  const memory = {
    idle: run.before,
    run,
    javascript: await sandboxes("javascript"),
    python: await sandboxes("python"),
    pandas: await sandboxes("pandas"),
  };

  const row = (title: string, { first, further }: Growth) => [
    title,
    `${rounded(first)} MB`,
    `${rounded(further)} MB`,
  ];
  const kinds = Object.keys(KINDS) as (keyof typeof KINDS)[];
  printTable(
    ["Memory (PSS) of", "The first", "Each further one"],
    [
      ["An idle replica", `${rounded(memory.idle)} MB`, ""],
      row("A running run", memory.run),
      ...kinds.map((kind) => row(`A sandbox: ${KINDS[kind].title}`, memory[kind])),
    ],
  );
  return memory;
}

async function settledMegabytes(replica: Server): Promise<number> {
  await sleep(2 * THINKING_MS);
  return (processTreeMiB(replica.pid) * 2 ** 20) / 1e6;
}

async function measureGrowth(
  site: Site,
  add: (replica: Server) => Promise<unknown>,
  finish?: () => Promise<unknown>,
) {
  await using cluster = await startCluster(site, 1);
  const [replica] = cluster.replicas;
  const before = await settledMegabytes(replica);
  await add(replica);
  const withOne = await settledMegabytes(replica);
  for (let added = 0; added < COUNT; added++) await add(replica);
  const withAll = await settledMegabytes(replica);
  await finish?.();
  return { before, first: withOne - before, further: (withAll - withOne) / COUNT };
}

/** Each is in the middle of a call. */
function measureRuns(site: Site) {
  const runs: Promise<unknown>[] = [];
  async function add(replica: Server): Promise<void> {
    runs.push(replica.post("/v1/runs", { source: "await shop.hold();" }));
    while (site.shop.heldCalls < runs.length) await sleep(2);
  }
  return measureGrowth(site, add, () => {
    site.shop.release();
    return Promise.all(runs);
  });
}
