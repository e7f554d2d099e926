// The entries of collections, cut off at the item limit.

import { enumerableKeys } from "../shared/objects.ts";
import { type Context, plural } from "./context.ts";

/** Listing a list's keys makes a string per element, which a huge one has no memory for. */
const MAX_LENGTH_TO_SCAN = 10_000;

function isIndex(key: string | symbol): boolean {
  return typeof key === "string" && String(Number(key) >>> 0) === key;
}

export function keysBesideElements(list: ArrayLike<unknown> & object): (string | symbol)[] {
  if (list.length > MAX_LENGTH_TO_SCAN) return [];
  return enumerableKeys(list).filter((key) => !isIndex(key));
}

export function listEntries<Item>(
  items: Iterable<Item>,
  size: number,
  context: Context,
  format: (item: Item) => string,
): string[] {
  const shown: string[] = [];
  for (const item of items) {
    if (shown.length >= context.limits.maxArrayLength) break;
    shown.push(format(item));
  }
  return withRemainder(shown, size - shown.length);
}

export function arrayEntries(
  array: unknown[],
  context: Context,
  formatElement: (index: number) => string,
): string[] {
  const entries: string[] = [];
  let occupied: IteratorObject<number> | undefined;
  let index = 0;
  while (index < array.length && entries.length < context.limits.maxArrayLength) {
    if (Object.hasOwn(array, index)) {
      entries.push(formatElement(index++));
      continue;
    }
    // Holes are skipped by key, as a sparse array can be billions long.
    occupied ??= Object.keys(array).filter(isIndex).map(Number).values();
    const next = nextAbove(occupied, index) ?? array.length;
    entries.push(`<${plural(next - index, "empty item")}>`);
    index = next;
  }
  return withRemainder(entries, array.length - index);
}

function nextAbove(ascending: Iterator<number>, floor: number): number | undefined {
  let step = ascending.next();
  while (!step.done && step.value <= floor) step = ascending.next();
  return step.value;
}

export function bufferEntries(buffer: ArrayBuffer, context: Context): string[] {
  const shown = new Uint8Array(buffer).subarray(0, context.limits.maxArrayLength);
  const parts = Array.from(shown, (byte) => byte.toString(16).padStart(2, "0"));
  const omitted = buffer.byteLength - shown.length;
  if (omitted > 0) parts.push(`... ${plural(omitted, "more byte")}`);
  return [`[Uint8Contents]: <${parts.join(" ")}>`, `[byteLength]: ${buffer.byteLength}`];
}

function withRemainder(entries: string[], omitted: number): string[] {
  return omitted > 0 ? [...entries, `... ${plural(omitted, "more item")}`] : entries;
}
