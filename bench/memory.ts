// Proportional set size shares each page among the processes that map it, so it can be summed.

import { readdirSync, readFileSync } from "node:fs";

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

/** The PSS of this process and all its descendants. */
export function processTreeMiB(): number {
  const pids = readdirSync("/proc").map(Number).filter(Number.isInteger);
  const parents = new Map(pids.map((pid) => [pid, readField(pid, "status", "PPid")]));

  function treeKiB(root: number): number {
    const children = pids.filter((pid) => parents.get(pid) === root);
    return children.reduce(
      (sum, pid) => sum + treeKiB(pid),
      readField(root, "smaps_rollup", "Pss"),
    );
  }
  return treeKiB(process.pid) / 1024;
}
