// What the adapters keep in the guard's store, for whichever process serves the next request.

import { createHash } from "node:crypto";
import type { GuardInternals } from "../guard/internals.ts";
import { operate } from "../guard/steps.ts";

/** The longest life of an approval. */
const LIFE_MS = 30 * 24 * 60 * 60 * 1000;

export function digest(...parts: unknown[]): string {
  return createHash("sha256").update(JSON.stringify(parts)).digest("hex");
}

export function readNote(guard: GuardInternals, key: string): Promise<string | null> {
  return operate(guard, "notes.get", { key });
}

/** Resolves to what the note said before. Of several processes that race, only one sees that. */
export function swapNote(
  guard: GuardInternals,
  key: string,
  value: string | null,
): Promise<string | null> {
  return operate(guard, "notes.put", { key, value, ttlMs: LIFE_MS });
}
