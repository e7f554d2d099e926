// Values on their way to the policy. Plain JSON takes the short way, and nothing else is flattened
// by it: JSON.stringify would turn a Map into {} and NaN into null.

import type { Encoded } from "../native.ts";
import { decode } from "../values/decode.ts";
import { encode } from "../values/encode.ts";

/** JSON text, or run-js-v1. */
export type Data = string | { encoded: Encoded };

/** Beyond this, it may be a cycle. */
const MAX_PLAIN_DEPTH = 64;

/** Whether JSON.stringify loses nothing of it but members that are undefined. */
export function isPlainJson(value: unknown, depth = 0): boolean {
  if (typeof value === "string" || typeof value === "boolean" || value === null) return true;
  if (typeof value === "number") return Number.isFinite(value) && !Object.is(value, -0);
  if (typeof value !== "object" || depth > MAX_PLAIN_DEPTH) return false;
  if (Array.isArray(value)) {
    for (const item of value) {
      if (!isPlainJson(item, depth + 1)) return false;
    }
    return true;
  }
  if (Object.getPrototypeOf(value) !== Object.prototype) return false;
  for (const key in value) {
    const member = (value as Record<string, unknown>)[key];
    if (member !== undefined && !isPlainJson(member, depth + 1)) return false;
  }
  return true;
}

/** Throws a TypeError for what cannot be copied, such as a function or an instance of a class. */
export function toData(value: unknown): Data {
  return isPlainJson(value) ? JSON.stringify(value) : { encoded: encode(value) };
}

export function fromData(data: Data): unknown {
  return typeof data === "string" ? JSON.parse(data) : decode(joined(data.encoded));
}

function joined(encoded: Encoded): string {
  if (typeof encoded === "string") return encoded;
  const slots = encoded.map((part, at) =>
    at % 2 === 1 ? JSON.stringify(part) : part.slice(1, -1),
  );
  return `[${slots.filter((part) => part !== "").join(",")}]`;
}
