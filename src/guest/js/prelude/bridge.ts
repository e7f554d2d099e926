// Host functions as a program sees them.

import { defineBuiltIns } from "../library/stubs/define.ts";
import { describeThrown, origins } from "./errors.ts";

type Invoke = (path: string, args: unknown[]) => unknown;
type Handler = ((value: unknown) => unknown) | undefined;

interface Waiting {
  resolve(value: unknown): void;
  reject(error: unknown): void;
  /** Made where the call was, so that a rejection shows that line. */
  site: Error;
}

const waiting = new Map<number, Waiting>();
/** The paths of the calls that the program has made but not awaited, by their number. */
const unobserved = new Map<number, string>();
let callsMade = 0;

function encodeArguments(args: unknown[]): string {
  try {
    return native.encode(args);
  } catch (problem) {
    const reason = describeThrown(problem).message;
    const error = new TypeError(`Host function arguments are not serializable: ${reason}`);
    throw Object.assign(error, { code: "RUN_SERIALIZATION_ERROR" });
  }
}

function checkSize(encoded: string, site?: Error): void {
  const limit = native.limitPassedBy(encoded);
  if (limit === 0) return;
  const error = site ?? new Error();
  defineBuiltIns(error, {
    message: `Host function arguments exceed the ${limit} byte size limit.`,
  });
  throw error;
}

function dispatch(path: string, encoded: string, site: Error): Promise<unknown> {
  return new Promise((resolve, reject) => {
    native.enqueue(() => {
      try {
        checkSize(encoded, site);
        waiting.set(native.startCall(path, encoded), { resolve, reject, site });
      } catch (error) {
        reject(error);
      }
    });
  });
}

/** A call is lazy: it starts a microtask after the program first asks for its result. */
function callLazily(path: string, args: unknown[]): object {
  const encoded = encodeArguments(args);
  const site = new Error();
  const number = ++callsMade;
  unobserved.set(number, path);

  let result: Promise<unknown> | undefined;
  const observe = (): Promise<unknown> => {
    unobserved.delete(number);
    result ??= dispatch(path, encoded, site);
    return result;
  };
  return Object.freeze({
    // biome-ignore lint/suspicious/noThenProperty: being awaited is what starts the call.
    then: (fulfilled: Handler, rejected: Handler) => observe().then(fulfilled, rejected),
    catch: (rejected: Handler) => observe().catch(rejected),
    finally: (settled: () => void) => observe().finally(settled),
    [Symbol.toStringTag]: "Promise",
  });
}

function callAndWait(path: string, args: unknown[]): unknown {
  const encoded = encodeArguments(args);
  checkSize(encoded);
  return native.callAndWait(path, encoded);
}

/** Any path can be called. Only the host knows which exist. */
function callablePath(path: string, invoke: Invoke): object {
  const members = new Map<string, object>();
  return new Proxy(() => {}, {
    apply: (_target, _receiver, args) => invoke(path, args),
    get(_target, key) {
      if (typeof key === "symbol" || key === "then") return undefined;
      if (!members.has(key)) members.set(key, callablePath(`${path}.${key}`, invoke));
      return members.get(key);
    },
  });
}

export function declareNamespace(name: string, isSync: boolean): void {
  const value = callablePath(name, isSync ? callAndWait : callLazily);
  Object.defineProperty(globalThis, name, { value, writable: false, configurable: false });
}

export function settleCall(index: number, fulfilled: boolean, outcome: unknown): void {
  const call = waiting.get(index);
  waiting.delete(index);
  if (fulfilled) call?.resolve(outcome);
  else call?.reject(outcome);
}

export function hostError(index: number, name: string, message: string, code: string): Error {
  const error = waiting.get(index)?.site ?? new Error();
  defineBuiltIns(error, { message });
  origins.set(error, index);
  return Object.assign(error, code === "" ? { name } : { name, code });
}

export function firstUnobservedCall(): [number, string] | undefined {
  return unobserved.size === 0 ? undefined : unobserved.entries().next().value;
}
