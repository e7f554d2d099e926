// What it costs to reach a sandbox through another replica, and to move it by way of the bucket.

import assert from "node:assert/strict";
import type { Client } from "../serving/client.ts";
import { median } from "../statistics.ts";
import { printTable, rounded } from "../table.ts";
import { milliseconds } from "../timing.ts";
import { createSandbox, execute, KINDS } from "./sandbox.ts";
import { type Cluster, type Site, startCluster } from "./site.ts";

const EXECUTIONS = 200;
const MOVES = 3;

// Each time it is filled anew, so that nothing of it is in the bucket already.
const STATES = [
  { title: "A number", fill: "n = numpy.random.rand()", check: "int(n) + 42" },
  {
    title: "A 100 MB DataFrame",
    fill: "frame = pandas.DataFrame(numpy.random.rand(12_500_000))",
    check: "len(frame) - 12_500_000 + 42",
  },
];

export async function measureMoving(site: Site): Promise<void> {
  await using cluster = await startCluster(site, 2);
  const [owner, other] = cluster.replicas;
  assert.ok(other);
  // So that both have done their imports.
  await createSandbox(other, KINDS.pandas);
  await measureForwarding(owner, other);

  const rows = [];
  for (const state of STATES) rows.push(await measureMove(cluster, owner, other, state));
  printTable(["A sandbox that holds", "Hibernate", "Wake on another replica", "Uploaded"], rows);
}

async function measureForwarding(owner: Client, other: Client): Promise<void> {
  const path = await createSandbox(owner, KINDS.python);
  // It gives 42 only if every execution so far has reached the same interpreter.
  let executions = 0;
  const time = (replica: Client) =>
    milliseconds(() => execute(replica, path, `n += 1; n - ${++executions}`));
  const direct: number[] = [];
  const forwarded: number[] = [];
  for (let sample = 0; sample < EXECUTIONS; sample++) {
    direct.push(await time(owner));
    forwarded.push(await time(other));
  }
  printTable(
    ["An execution, sent to", "Time"],
    [
      ["The sandbox's owner", `${rounded(median(direct))} ms`],
      ["Another replica", `${rounded(median(forwarded))} ms`],
    ],
  );
}

async function bytesInBucket({ site, bucket }: Cluster): Promise<number> {
  const objects: { size: number }[] = await site.s3.list(bucket);
  return objects.reduce((sum, { size }) => sum + size, 0);
}

async function measureMove(
  cluster: Cluster,
  owner: Client,
  other: Client,
  { title, fill, check }: (typeof STATES)[number],
): Promise<string[]> {
  const saves: number[] = [];
  const wakes: number[] = [];
  const bytesBefore = await bytesInBucket(cluster);
  for (let move = 0; move < MOVES; move++) {
    const path = await createSandbox(owner, {
      ...KINDS.pandas,
      code: `import numpy, pandas; ${fill}; 42`,
    });
    saves.push(await milliseconds(() => owner.post(`${path}/hibernate`)));
    wakes.push(await milliseconds(() => execute(other, path, check)));
    await other.send("DELETE", path);
  }
  const kilobytes = ((await bytesInBucket(cluster)) - bytesBefore) / MOVES / 1000;
  const times = [saves, wakes].map((samples) => `${rounded(median(samples))} ms`);
  return [title, ...times, `${rounded(kilobytes)} kB`];
}
