// The memory and CPU time of processes, as /proc has them.

import { readdirSync, readFileSync } from "node:fs";

const MILLISECONDS_IN_TICK = 10;

/** A field of a file in /proc, or 0 if the process has ended meanwhile. */
function readField(pid: number, file: string, field: string): number {
  try {
    const text = readFileSync(`/proc/${pid}/${file}`, "utf8");
    return Number(new RegExp(`^${field}:\\s+(\\d+)`, "m").exec(text)?.[1] ?? 0);
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    if (code === "ENOENT" || code === "ESRCH") return 0;
    throw error;
  }
}

/**
 * The PSS of a process and all its descendants. Proportional set size shares each page among the
 * processes that map it, so it can be summed.
 */
export function processTreeMiB(ancestor = process.pid): number {
  const pids = readdirSync("/proc").map(Number).filter(Number.isInteger);
  const parents = new Map(pids.map((pid) => [pid, readField(pid, "status", "PPid")]));

  function treeKiB(root: number): number {
    const children = pids.filter((pid) => parents.get(pid) === root);
    return children.reduce(
      (sum, pid) => sum + treeKiB(pid),
      readField(root, "smaps_rollup", "Pss"),
    );
  }
  return treeKiB(ancestor) / 1024;
}

/** Of all its threads, in steps of 10 ms. */
export function processCpuMs(pid: number): number {
  const [user, system] = readFileSync(`/proc/${pid}/stat`, "utf8").split(" ").slice(13);
  return (Number(user) + Number(system)) * MILLISECONDS_IN_TICK;
}

/** Exact, but of one thread. */
export function threadCpuMs(pid: number): number {
  const [nanoseconds] = readFileSync(`/proc/${pid}/schedstat`, "utf8").split(" ");
  return Number(nanoseconds) / 1e6;
}
