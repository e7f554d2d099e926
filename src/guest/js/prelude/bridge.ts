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
let reportsLines = false;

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

/** A call is lazy: it starts a microtask after the program first asks for its result. */
class HostCall {
  readonly #number = ++callsMade;
  readonly #path: string;
  #encoded: string;
  readonly #site: Error;
  readonly #line: number;
  #result: Promise<unknown> | undefined;

  constructor(path: string, encoded: string, site: Error) {
    this.#path = path;
    this.#encoded = encoded;
    this.#site = site;
    this.#line = reportsLines ? native.currentLine() : 0;
    unobserved.set(this.#number, path);
    Object.preventExtensions(this);
  }

  // biome-ignore lint/suspicious/noThenProperty: being awaited is what starts the call.
  then(fulfilled: Handler, rejected: Handler): Promise<unknown> {
    return this.#observe().then(fulfilled, rejected);
  }

  catch(rejected: Handler): Promise<unknown> {
    return this.#observe().catch(rejected);
  }

  finally(settled: () => void): Promise<unknown> {
    return this.#observe().finally(settled);
  }

  #observe(): Promise<unknown> {
    if (this.#result !== undefined) return this.#result;
    unobserved.delete(this.#number);
    const { promise, resolve, reject } = Promise.withResolvers();
    native.enqueue(() => this.#start({ resolve, reject, site: this.#site }));
    this.#result = promise;
    return promise;
  }

  #start(call: Waiting): void {
    const encoded = this.#encoded;
    this.#encoded = "";
    try {
      checkSize(encoded, call.site);
      waiting.set(native.startCall(this.#path, encoded, this.#line), call);
    } catch (error) {
      call.reject(error);
    }
  }
}
Object.defineProperty(HostCall.prototype, Symbol.toStringTag, { value: "Promise" });
Object.freeze(HostCall.prototype);

function callLazily(path: string, args: unknown[]): HostCall {
  return new HostCall(path, encodeArguments(args), new Error());
}

function callAndWait(path: string, args: unknown[]): unknown {
  const encoded = encodeArguments(args);
  checkSize(encoded);
  return native.callAndWait(path, encoded, reportsLines ? native.currentLine() : 0);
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

/** From now on, each call tells the host the line where it was made. */
export function reportLines(): void {
  reportsLines = true;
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
