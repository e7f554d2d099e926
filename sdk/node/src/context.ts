import { AsyncLocalStorage } from "node:async_hooks";
import type { HostFunctionContext } from "./types.ts";

/** The context is taken away when its call settles. */
export interface ActiveCall {
  context: HostFunctionContext | undefined;
}

// An application that also overrides `run` with this package has two copies of it.
const shared = globalThis as Record<symbol, AsyncLocalStorage<ActiveCall> | undefined>;
const SHARED_KEY = Symbol.for("mantlet.activeCall");
shared[SHARED_KEY] ??= new AsyncLocalStorage();

/** @internal The published types must not need those of Node. */
export const activeCall = shared[SHARED_KEY];

/** Returns the context of the host function call that this code is part of. */
export function getHostFunctionContext(): HostFunctionContext {
  const context = activeCall.getStore()?.context;
  if (context !== undefined) return context;
  throw new Error("getHostFunctionContext() can only be called while a host function is running.");
}
