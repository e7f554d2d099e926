// What stands in for an object that did not survive hibernation, and how the loss is named.

import { CUSTOM_INSPECT } from "../../library/shared/objects.ts";
import type { Entry, Value } from "./format.ts";
import type { Saved } from "./saved.ts";

const NO_LINK = -1;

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

/** For each entry, those that refer to it. They are linked lists, as there can be millions. */
class Holders {
  readonly #firstLinks: number[] = [];
  readonly #holders: number[] = [];
  readonly #nextLinks: number[] = [];

  add(holder: number, values: (Value | undefined)[] = []): void {
    for (const value of values) {
      if (!Array.isArray(value)) continue;
      const [held] = value;
      while (this.#firstLinks.length <= held) this.#firstLinks.push(NO_LINK);
      this.#nextLinks.push(this.#firstLinks[held] as number);
      this.#firstLinks[held] = this.#holders.push(holder) - 1;
    }
  }

  *of(held: number): Generator<number> {
    let link = this.#firstLinks[held] ?? NO_LINK;
    for (; link !== NO_LINK; link = this.#nextLinks[link] as number) {
      yield this.#holders[link] as number;
    }
  }
}

/** Names each variable or built-in that is, or leads to, one of the lost entries. */
export function describeLosses(saved: Saved, lost: Map<number, string>): string[] {
  if (lost.size === 0) return [];
  const holders = new Holders();
  const roots: { name: string; value: Value }[] = [...saved.variables];
  for (const [number, entry] of saved.entries()) {
    const holder = entry.continues ?? number;
    for (const values of referencesOf(entry)) holders.add(holder, values);
    if (isChangedBuiltIn(entry)) roots.push({ name: entry.detail as string, value: [number] });
  }
  // The loop goes on to the entries that it adds.
  const affected = new Map(lost);
  for (const [number, reason] of affected) {
    for (const holder of holders.of(number)) {
      if (!affected.has(holder)) affected.set(holder, reason);
    }
  }
  return roots.flatMap(({ name, value }) => {
    if (!Array.isArray(value) || !affected.has(value[0])) return [];
    return `${lost.has(value[0]) ? "" : "part of "}${name} (${affected.get(value[0])})`;
  });
}

function referencesOf({ prototype, parts, keys, values, privateValues }: Entry) {
  return [[prototype], parts, keys, values, privateValues];
}

function isChangedBuiltIn({ kind, keys, continues }: Entry): boolean {
  return kind === "builtIn" && keys !== undefined && continues === undefined;
}
