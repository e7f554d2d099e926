// From the measured costs to 1, 10 and 100 replicas. Nothing here is measured.

import { printTable, rounded } from "../table.ts";
import type { Costs, Crowd } from "./costs.ts";
import type { Memory } from "./memory.ts";
import type { Usage } from "./meter.ts";
import type { Distance } from "./site.ts";
import { WORKLOADS, WORKS, type Work } from "./workloads.ts";

const SIZES = [1, 10, 100];
const SECONDS_IN_DAY = 86_400;

// What each replica is assumed to carry.
const EACH_SECOND: Record<Work, number> = {
  call: 10,
  step: 25,
  run: 5,
  approval: 0.1,
  execution: 5,
};
const AT_ALL_TIMES = [
  { kind: "run", title: "Running runs", count: 20 },
  { kind: "javascript", title: "JavaScript sandboxes", count: 50 },
  { kind: "pandas", title: "Python sandboxes, with pandas", count: 50 },
] as const;

/** What N replicas need of something: `each × N + eachPair × N × (N − 1)`. */
interface Demand {
  title: string;
  each: number;
  eachPair?: number;
  /** What is assumed to be there. */
  capacity?: number;
}

export function printProjections(costs: Costs, memory: Memory, connections: number): void {
  printLoad();
  const sums = addUp(costs, memory);
  printTable(
    ["For each replica", "Arithmetic", "Sum"],
    Object.values(sums).map(({ title, terms, total }) => [title, terms, rounded(total)]),
    2,
  );

  const demands = demandsOf(sums, costs.following, connections);
  const rows = demands.map((demand) => [
    demand.title,
    formulaOf(demand),
    ...SIZES.map((size) => rounded(needOf(demand, size))),
  ]);
  printTable(["Projected", "Arithmetic", ...SIZES.map((size) => `N = ${size}`)], rows, 2);
  printLimits(demands);
}

function printLoad(): void {
  printTable(
    ["Assumed for each replica", "Amount"],
    [
      ...WORKS.map((work) => [WORKLOADS[work].title, `${EACH_SECOND[work]} a second`]),
      ...AT_ALL_TIMES.map(({ title, count }) => [title, String(count)]),
    ],
  );
}

function sumOf(title: string, products: [count: number, cost: number][], constant: number) {
  const terms = products.map(([count, cost]) => `${count}×${rounded(cost)}`);
  const total = products.reduce((sum, [count, cost]) => sum + count * cost, constant);
  return { title, terms: [...terms, rounded(constant)].join(" + "), total };
}

function addUp({ works, idle }: Costs, memory: Memory) {
  function inASecond(title: string, key: keyof Usage, unit = 1, usages = works.near.alone) {
    const products = WORKS.map((work): [number, number] => [
      EACH_SECOND[work],
      usages[work][key] / unit,
    ]);
    return sumOf(title, products, idle[key] / unit);
  }
  const lock = (crowd: Crowd, distance: Distance) =>
    inASecond(`Write lock, ${crowd}, ${distance}, ms/s`, "lockMs", 1, works[distance][crowd]);
  const firsts = AT_ALL_TIMES.reduce((sum, { kind }) => sum + memory[kind].first, memory.idle);
  return {
    lockAloneNear: lock("alone", "near"),
    lockTogetherNear: lock("together", "near"),
    lockAloneFar: lock("alone", "far"),
    lockTogetherFar: lock("together", "far"),
    statements: inASecond("Statements/s", "statements"),
    databaseCpu: inASecond("Database's CPU, ms/s", "databaseCpuMs"),
    serverCpu: inASecond("Server's CPU, ms/s", "serverCpuMs"),
    wal: inASecond("WAL, kB/s", "walBytes", 1000),
    stored: inASecond("Stored, kB/s", "storedBytes", 1000),
    auditEntries: inASecond("Audit entries/s", "auditEntries"),
    audit: inASecond("Audit log, kB/s", "auditBytes", 1000),
    memory: sumOf(
      "Memory, MB",
      AT_ALL_TIMES.map(({ kind, count }) => [count - 1, memory[kind].further]),
      firsts,
    ),
  };
}

function demandsOf(
  sums: ReturnType<typeof addUp>,
  following: Usage,
  connections: number,
): Demand[] {
  const locks = [
    sums.lockAloneNear,
    sums.lockTogetherNear,
    sums.lockAloneFar,
    sums.lockTogetherFar,
  ];
  const cores = (own: { total: number }, followingMs: number) => ({
    each: own.total / 1000,
    eachPair: (sums.auditEntries.total * followingMs) / 1000,
  });
  const auditMegabytes = sums.audit.total / 1000;
  return [
    ...locks.map(({ title, total }) => ({ title, each: total, capacity: 1000 })),
    { title: "Connections", each: connections, capacity: 500 },
    { title: "Statements/s", each: sums.statements.total },
    {
      title: "Database's cores",
      ...cores(sums.databaseCpu, following.databaseCpuMs),
      capacity: 16,
    },
    {
      title: "Audit log read by replicas, MB/s",
      each: auditMegabytes,
      eachPair: auditMegabytes,
      capacity: 1250,
    },
    { title: "WAL, MB/s", each: sums.wal.total / 1000, capacity: 250 },
    { title: "Stored, GB a day", each: (sums.stored.total * SECONDS_IN_DAY) / 1e6 },
    { title: "All servers' cores", ...cores(sums.serverCpu, following.serverCpuMs) },
    { title: "All replicas' memory, GB", each: sums.memory.total / 1000 },
  ];
}

function needOf({ each, eachPair = 0 }: Demand, replicas: number): number {
  return each * replicas + eachPair * replicas * (replicas - 1);
}

function formulaOf({ each, eachPair }: Demand): string {
  return `${rounded(each)} N${eachPair ? ` + ${rounded(eachPair)} N (N − 1)` : ""}`;
}

function mostReplicas(demand: Demand, capacity: number): number {
  let replicas = 0;
  while (needOf(demand, replicas + 1) <= capacity) replicas++;
  return replicas;
}

function printLimits(demands: Demand[]): void {
  const limits = demands.flatMap((demand) => {
    const { title, capacity, each } = demand;
    if (capacity === undefined || each === 0) return [];
    return [{ title, capacity, replicas: mostReplicas(demand, capacity) }];
  });
  const rows = limits
    .toSorted((one, other) => one.replicas - other.replicas)
    .map(({ title, capacity, replicas }) => [title, rounded(capacity), rounded(replicas)]);
  printTable(["What runs out, in order", "Assumed capacity", "Enough for N ="], rows);
}
