// Compares Mantlet with `run`, and prints a Markdown table: node bench/main.ts [ROW...]

import { execFileSync } from "node:child_process";
import { availableParallelism, cpus } from "node:os";
import { join } from "node:path";
import { ROWS, type Row, type RowName, toRowName } from "./rows.ts";
import { median } from "./statistics.ts";
import { printCells, rounded } from "./table.ts";

const PACKAGES = ["run", "mantlet"] as const;
type PackageName = (typeof PACKAGES)[number];

function measureInFreshProcess(packageName: PackageName, name: RowName): number {
  const args = ["--no-warnings", join(import.meta.dirname, "measure.ts"), packageName, name];
  return Number(execFileSync(process.execPath, args, { encoding: "utf8" }));
}

/** The packages take turns, and take turns at going first, so that drift weighs on both alike. */
function measure(name: RowName): Record<PackageName, number> {
  const samples: Record<PackageName, number[]> = { run: [], mantlet: [] };
  for (let round = 0; round < ROWS[name].processes; round++) {
    for (const packageName of round % 2 === 0 ? PACKAGES : PACKAGES.toReversed()) {
      samples[packageName].push(measureInFreshProcess(packageName, name));
    }
  }
  return { run: median(samples.run), mantlet: median(samples.mantlet) };
}

function printRow(
  { title, unit, target }: Row,
  { run, mantlet }: Record<PackageName, number>,
): void {
  const ratio = unit === "runs/s" ? mantlet / run : run / mantlet;
  printCells(
    title,
    `${rounded(run)} ${unit}`,
    `${rounded(mantlet)} ${unit}`,
    `${rounded(ratio)}×`,
    `${target}×, ${ratio >= target ? "met" : "missed"}`,
  );
}

const chosen = process.argv.slice(2);
const names = (chosen.length > 0 ? chosen : Object.keys(ROWS)).map(toRowName);

console.log(
  `Node ${process.versions.node}, ${availableParallelism()} cores of ${cpus()[0]?.model}\n`,
);
printCells("Work", "`run` 2.1.5", "Mantlet", "Ratio", "Target");
printCells("---", "---:", "---:", "---:", "---");
for (const name of names) printRow(ROWS[name], measure(name));
