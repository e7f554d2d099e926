// What stands in for an object that did not survive hibernation, and how the loss is named.

import { CUSTOM_INSPECT } from "../../library/shared/objects.ts";
import type { Entry, Saved, Value } from "./format.ts";

export const placeholderReasons = new WeakMap<object, string>();

/** Keeps the place of one item, so that the array or the object around it can be kept. */
export function placeholder(reason: string): object {
  const refuse = (): never => {
    const error = new Error(`This value was lost in hibernation: ${reason}.`);
    throw Object.assign(error, { name: "LostValueError" });
  };
  const show = () => `<lost in hibernation: ${reason}>`;
  const get = (_target: object, key: PropertyKey) => {
    if (key === CUSTOM_INSPECT) return show;
    // Printing it, or the object around it, asks for these.
    return key === "constructor" || key === "toJSON" ? undefined : refuse();
  };
  const standIn = new Proxy(class {}, { get, set: refuse, apply: refuse, construct: refuse });
  placeholderReasons.set(standIn, reason);
  return standIn;
}

function referencesOf({ parts, prototype, keys, values, privateValues }: Entry): number[] {
  const all: (Value | undefined)[][] = [[prototype], parts ?? [], keys ?? [], values ?? []];
  return [...all, privateValues ?? []]
    .flat()
    .flatMap((value) => (Array.isArray(value) ? value : []));
}

/** Names each variable that is, or leads to, one of the lost entries. */
export function describeLosses({ entries, variables }: Saved, lost: Map<number, string>): string[] {
  if (lost.size === 0) return [];
  const holders = entries.map((): number[] => []);
  for (const [index, entry] of entries.entries()) {
    for (const reference of referencesOf(entry)) holders[reference]?.push(index);
  }
  // The loop goes on to the entries that it adds.
  const affected = new Map(lost);
  for (const [index, reason] of affected) {
    for (const holder of holders[index] ?? []) {
      if (!affected.has(holder)) affected.set(holder, reason);
    }
  }
  return variables.flatMap(({ name, value }) => {
    if (!Array.isArray(value) || !affected.has(value[0])) return [];
    return `${lost.has(value[0]) ? "" : "part of "}${name} (${affected.get(value[0])})`;
  });
}
