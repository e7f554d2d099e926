// Checks on what only JavaScript can get wrong. The core checks the rest.

import { RunProtocolError } from "./errors.ts";
import { nearestWord } from "./text.ts";

export const ONE_HOUR_MS = 60 * 60 * 1000;

export function isObject(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

export function checkKeys(
  what: string,
  options: unknown,
  known: readonly string[],
  elsewhere?: { keys: readonly string[]; place: string },
): void {
  if (!isObject(options)) throw new TypeError(`${what} must be an object.`);
  for (const key of Object.keys(options)) {
    if (known.includes(key) || options[key] === undefined) continue;
    if (known.length === 0) throw new TypeError(`${what} cannot have the key "${key}".`);
    const hint = elsewhere?.keys.includes(key)
      ? `Give it to ${elsewhere.place}.`
      : `Did you mean ${nearestWord(key, known)}?`;
    throw new TypeError(`${what} cannot have the key "${key}". ${hint}`);
  }
}

export function checkFunctions<Options>(options: Options, keys: readonly (keyof Options)[]): void {
  for (const key of keys) {
    if (options[key] === undefined || typeof options[key] === "function") continue;
    throw new TypeError(`${String(key)} must be a function.`);
  }
}

export function checkSignal(name: string, signal: AbortSignal | undefined): void {
  if (signal == null || typeof signal.addEventListener === "function") return;
  throw new TypeError(`${name} must be an AbortSignal.`);
}

export function positiveInteger(name: string, value: number): number {
  if (Number.isSafeInteger(value) && value > 0) return value;
  throw new TypeError(`${name} must be a positive integer.`);
}

export function stringToken(token: unknown): string {
  if (typeof token === "string") return token;
  throw new RunProtocolError("Continuation token must be a string.", { reason: "malformed" });
}

export function secretBytes(secret: unknown): Uint8Array {
  if (typeof secret === "string") return new TextEncoder().encode(secret);
  if (ArrayBuffer.isView(secret)) {
    return new Uint8Array(secret.buffer, secret.byteOffset, secret.byteLength);
  }
  throw new TypeError("Continuation secret must be a string or a Uint8Array.");
}
