// What each kind of work costs the database, and what a replica costs that has none.

import { setTimeout as sleep } from "node:timers/promises";
import { askForRefund } from "../serving/shop.ts";
import { printTable, rounded } from "../table.ts";
import { type Metered, mapUsage, meter, type Usage } from "./meter.ts";
import { type Cluster, DISTANCES, type Distance, type Site, startCluster } from "./site.ts";
import { drive, FULL_LANES, openLanes, WORKLOADS, WORKS, type Work } from "./workloads.ts";

/** So that it shows if a replica keeps looking at them. */
const WAITING_RUNS = 100;
const SETTLING_MS = 1000;

export type Crowd = "alone" | "together";
type ByWork = Record<Work, Usage>;

export interface Costs {
  /** In a second. */
  idle: Usage;
  /** For each unit. */
  works: Record<Distance, Record<Crowd, ByWork>>;
  /** Only its CPU times count: those of a replica, for each audit entry that another writes. */
  following: Usage;
}

export async function measureCosts(site: Site, seconds: number): Promise<Costs> {
  // The two smallest costs take longer to show.
  const idle = await measureIdle(site, 5 * seconds);
  const works = {
    near: await measureWorks(site, "near", idle, seconds),
    far: await measureWorks(site, "far", idle, seconds),
  };
  const costs = { idle, works, following: await measureFollowing(site, idle, 5 * seconds) };
  printUsage(costs);
  printLockTimes(costs);
  return costs;
}

async function measureIdle(site: Site, seconds: number): Promise<Usage> {
  await using cluster = await startCluster(site, 1);
  await Promise.all(Array.from({ length: WAITING_RUNS }, () => askForRefund(cluster.replicas[0])));
  await sleep(SETTLING_MS);
  const { usage, meteredSeconds } = await meter(cluster, () => sleep(seconds * 1000));
  return mapUsage(usage, (amount) => amount / meteredSeconds);
}

function forEach(units: number, { usage, meteredSeconds }: Metered, idle: Usage): Usage {
  return mapUsage(usage, (amount, key) => Math.max(0, amount - idle[key] * meteredSeconds) / units);
}

async function measureWorks(site: Site, distance: Distance, idle: Usage, seconds: number) {
  await using cluster = await startCluster(site, 1, distance);
  const costs = { alone: {}, together: {} } as Record<Crowd, ByWork>;
  for (const work of WORKS) {
    const lanes = { alone: WORKLOADS[work].quietLanes, together: FULL_LANES };
    for (const crowd of ["alone", "together"] as const) {
      costs[crowd][work] = await measureWork(cluster, work, lanes[crowd], idle, seconds);
    }
  }
  return costs;
}

async function measureWork(
  cluster: Cluster,
  work: Work,
  count: number,
  idle: Usage,
  seconds: number,
): Promise<Usage> {
  const lanes = await openLanes(cluster.replicas[0], work, count);
  let units = 0;
  const metered = await meter(cluster, async () => {
    units = await drive(lanes, seconds);
  });
  return forEach(units, metered, idle);
}

async function measureFollowing(site: Site, idle: Usage, seconds: number): Promise<Usage> {
  const follower = 1;
  await using cluster = await startCluster(site, 2);
  const lanes = await openLanes(cluster.replicas[0], "step", FULL_LANES);
  const metered = await meter(cluster, () => drive(lanes, seconds), follower);
  return forEach(metered.usage.auditEntries, metered, idle);
}

function printUsage({ idle, works, following }: Costs): void {
  const cpuTimes = (usage: Usage) =>
    [usage.databaseCpuMs, usage.serverCpuMs].map((time) => `${rounded(time)} ms`);
  const row = (title: string, usage: Usage) => {
    const { writes, statements, auditEntries, auditBytes, walBytes, storedBytes } = usage;
    const counts = [writes, statements, auditEntries];
    const sizes = [auditBytes, walBytes, storedBytes].map(
      (bytes) => `${(bytes / 1000).toFixed(1)} kB`,
    );
    return [title, ...counts.map((count) => count.toFixed(1)), ...sizes, ...cpuTimes(usage)];
  };
  const counted = ["Writes", "Statements", "Audit entries", "Audit log", "WAL", "Stored"];
  printTable(
    ["Cost of", ...counted, "Database's CPU", "Server's CPU"],
    [
      ...WORKS.map((work) => row(WORKLOADS[work].title, works.near.alone[work])),
      row("An idle second", idle),
      ["Following an audit entry", ...counted.map(() => ""), ...cpuTimes(following)],
    ],
  );
}

function printLockTimes({ works }: Costs): void {
  const headings = DISTANCES.flatMap((distance) => [
    `Alone, ${distance}`,
    `${FULL_LANES} together, ${distance}`,
  ]);
  const rows = WORKS.map((work) => {
    const usages = DISTANCES.flatMap((each) => [
      works[each].alone[work],
      works[each].together[work],
    ]);
    return [WORKLOADS[work].title, ...usages.map(({ lockMs }) => `${rounded(lockMs)} ms`)];
  });
  printTable(["The write lock is held for", ...headings], rows);
}
