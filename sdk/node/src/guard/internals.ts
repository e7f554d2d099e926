// What the package's other parts need of a guard, and its users do not.

import type { GuardHandle, Terms } from "./native.ts";
import type { ApprovalProvider, GuardEvent } from "./types.ts";

export type { GuardHandle };

export interface GuardInternals {
  /** It holds a GuardState of binding/guard.h. */
  handle: GuardHandle;
  /** The same guard on the store of each of its durable runners, by path or URL. */
  runnerStores: Map<string, GuardHandle>;
  /** Tells the application's event sink. Resolves to false if the call must not go ahead. */
  publish(events: GuardEvent[]): Promise<boolean>;
  hasSink: boolean;
  filtersOutput: boolean;
  /** Present if calls ask it by themselves. */
  provider: ApprovalProvider | undefined;
  /** What the application's own clocks say. */
  times(): Pick<Terms, "controlsTime" | "grantTime">;
}

const internals = new WeakMap<object, GuardInternals>();

export function register(guard: object, parts: GuardInternals): void {
  internals.set(guard, parts);
}

export function internalsOf(guard: unknown): GuardInternals {
  const parts = internals.get(guard as object);
  if (parts !== undefined) return parts;
  if (typeof Object(guard).filter === "function") {
    throw new TypeError("This needs a guard with a policy in this process, and not a server's.");
  }
  throw new TypeError("The guard must be what createGuard() or createDvar() resolves to.");
}
