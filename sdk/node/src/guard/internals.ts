// What the package's other parts need of a guard, and its users do not.

import type { Handle } from "../native.ts";
import type { GuardEvent } from "./types.ts";

export type GuardHandle = Handle<"guard">;

export interface GuardInternals {
  /** It holds a GuardState of binding/guard.h. */
  handle: GuardHandle;
  /** Tells the application's event sink. Resolves to false if the call must not go ahead. */
  publish(events: GuardEvent[]): Promise<boolean>;
}

const internals = new WeakMap<object, GuardInternals>();

export function register(guard: object, parts: GuardInternals): void {
  internals.set(guard, parts);
}

export function internalsOf(guard: unknown): GuardInternals {
  const parts = internals.get(guard as object);
  if (parts !== undefined) return parts;
  throw new TypeError("The guard must be what createGuard() or createDvar() resolves to.");
}
