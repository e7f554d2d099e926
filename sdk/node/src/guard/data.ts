// Values on their way to the policy. Plain JSON takes the short way, and nothing else is flattened
// by it: JSON.stringify would turn a Map into {} and NaN into null.

import type { Encoded } from "../native.ts";
import { decode } from "../values/decode.ts";
import { encode } from "../values/encode.ts";

/** JSON text, or run-js-v1. */
export type Data = string | { encoded: Encoded };

/** Beyond this, it may be a cycle. */
const MAX_PLAIN_DEPTH = 64;

/** Looking for repeats costs time, so a walk starts to only when it has come this far. */
const UNWATCHED_SIZE = 4 * 1024 * 1024;
const VALUE_SIZE = 4;
const LONG_TEXT = 256;

class Walk {
  #size = 0;
  #seen: Set<unknown> | undefined;

  isPlain(value: unknown, depth: number): boolean {
    this.#size += VALUE_SIZE;
    if (typeof value === "string") {
      this.#size += value.length;
      return value.length < LONG_TEXT || !this.#isRepeat(value);
    }
    if (typeof value === "boolean" || value === null) return true;
    if (typeof value === "number") return Number.isFinite(value) && !Object.is(value, -0);
    if (typeof value !== "object" || depth > MAX_PLAIN_DEPTH || this.#isRepeat(value)) return false;
    if (Array.isArray(value)) {
      for (const item of value) {
        if (!this.isPlain(item, depth + 1)) return false;
      }
      return true;
    }
    if (Object.getPrototypeOf(value) !== Object.prototype) return false;
    for (const key in value) {
      const member = (value as Record<string, unknown>)[key];
      this.#size += key.length;
      if (member !== undefined && !this.isPlain(member, depth + 1)) return false;
    }
    return true;
  }

  /** A small value that refers to its parts many times over is huge as JSON. */
  #isRepeat(value: unknown): boolean {
    if (this.#size <= UNWATCHED_SIZE) return false;
    this.#seen ??= new Set();
    if (this.#seen.has(value)) return true;
    this.#seen.add(value);
    return false;
  }
}

/** Whether JSON.stringify loses nothing of it but members that are undefined, and is quick. */
export function isPlainJson(value: unknown): boolean {
  return new Walk().isPlain(value, 0);
}

/** Throws a TypeError for what cannot be copied, such as a function or an instance of a class. */
export function toData(value: unknown): Data {
  return isPlainJson(value) ? JSON.stringify(value) : { encoded: encode(value) };
}

export function fromData(data: Data): unknown {
  return typeof data === "string" ? JSON.parse(data) : decode(joined(data.encoded));
}

/** The text, where the core is not there to join its parts. */
export function joined(encoded: Encoded): string {
  if (typeof encoded === "string") return encoded;
  const slots = encoded.map((part, at) =>
    at % 2 === 1 ? JSON.stringify(part) : part.slice(1, -1),
  );
  return `[${slots.filter((part) => part !== "").join(",")}]`;
}
