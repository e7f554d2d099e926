// Times the two sides of a row, and prints it as Markdown.

import { median } from "../statistics.ts";
import { duration, printCells, rounded } from "../table.ts";
import type { GateRow } from "./row.ts";

const BATCH_MS = 100;
const WARM_UP_ROUNDS = 3;
const ROUNDS = 15;

/** Only what returns a promise is awaited, so that a synchronous peer does not pay for one. */
async function timeBatch(work: () => unknown): Promise<number> {
  const start = performance.now();
  let count = 0;
  do {
    const result = work();
    if (result instanceof Promise) await result;
    count++;
  } while (performance.now() < start + BATCH_MS);
  return (performance.now() - start) / count;
}

/** The two take turns, so that drift weighs on both alike. */
async function measure({ subject, peer }: GateRow): Promise<[number, number]> {
  const ourWork = await subject.prepare();
  const theirWork = await peer.prepare();
  const ours: number[] = [];
  const theirs: number[] = [];
  for (let round = 0; round < WARM_UP_ROUNDS + ROUNDS; round++) {
    ours.push(await timeBatch(ourWork));
    theirs.push(await timeBatch(theirWork));
  }
  return [median(ours.slice(WARM_UP_ROUNDS)), median(theirs.slice(WARM_UP_ROUNDS))];
}

function comparison(share: number): string {
  if (Math.abs(share - 1) < 0.005) return "the same";
  return share < 1 ? `${rounded(1 / share)}× faster` : `${rounded(share)}× as long`;
}

export function printHeadings(): void {
  printCells("Work", "Mantlet", "Compared with", "Ratio", "Target");
  printCells("---", "---", "---", "---:", "---");
}

export async function printRow(row: GateRow): Promise<void> {
  const [ours, theirs] = await measure(row);
  const { target } = row;
  const verdict = target && `${comparison(target)}, ${ours / theirs <= target ? "met" : "missed"}`;
  printCells(
    row.title,
    `${row.subject.name}: ${duration(ours)}`,
    `${row.peer.name}: ${duration(theirs)}`,
    comparison(ours / theirs),
    verdict || "none",
  );
}
