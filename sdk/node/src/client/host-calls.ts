// Serves the calls that a server hands back, for runs and sandboxes alike.

import { type ActiveCall, activeCall } from "../context.ts";
import { RunError } from "../errors.ts";
import { readFunctions } from "../functions.ts";
import type { HostFunction, HostFunctionContext, HostFunctions } from "../types.ts";

export interface PendingCall {
  id: string;
  hostFunctionName: string;
  arguments: unknown[];
  payload: unknown;
}

interface Rejection {
  name: string;
  message: string;
  code: string;
}

export type CallResolution = { interruptionId: string } & (
  | { value: unknown }
  | { error: Rejection }
);

/** What anything else says may be a secret, so the guest never hears it. */
const CRASH = { name: "Error", message: "Host function failed.", code: "RUN_HOST_FUNCTION_ERROR" };

/** A request's body may have 16 MiB. */
const MAX_RESULT_BYTES = 16_000_000;

const sizeOf = (value: unknown) => Buffer.byteLength(JSON.stringify(value) ?? "");

/** Removes and returns the first ones, as many as fit in one request. */
export function takeBatch(resolutions: CallResolution[]): CallResolution[] {
  let bytes = 0;
  const firstLeft = resolutions.findIndex((resolution, at) => {
    bytes += sizeOf(resolution);
    return at > 0 && bytes > MAX_RESULT_BYTES;
  });
  return resolutions.splice(0, firstLeft < 0 ? resolutions.length : firstLeft);
}

class CannotInterrupt extends TypeError {}

function interrupt(): never {
  throw new CannotInterrupt(
    "A host function cannot interrupt code that runs on a server. Use a require_approval rule, or run it in this process, with a continuationSecret.",
  );
}

function contextOf(call: PendingCall, owner: string, signal: AbortSignal): HostFunctionContext {
  const requestIndex = Number(call.id.replace("interrupt-", ""));
  return {
    abortSignal: signal,
    invocationId: owner,
    logicalRunId: owner,
    requestIndex,
    requestId: `${owner}:bridge-${requestIndex}`,
    idempotencyKey: (call.payload as { idempotencyKey: string }).idempotencyKey,
    hostFunctionName: call.hostFunctionName,
    interrupt,
  };
}

function rejectionOf(thrown: unknown): Rejection {
  if (!RunError.isInstance(thrown)) return CRASH;
  return { name: String(thrown.name), message: String(thrown.message), code: String(thrown.code) };
}

export class HostCalls {
  readonly #functions: ReadonlyMap<string, HostFunction>;
  readonly #toWire: (subject: string, value: unknown) => unknown;
  /** What the functions threw, by the message that the guest saw. */
  readonly #failures = new Map<string, { cause: unknown }>();

  constructor(
    functions: HostFunctions | undefined,
    toWire: (subject: string, value: unknown) => unknown,
  ) {
    this.#functions = readFunctions(functions).byPath;
    this.#toWire = toWire;
  }

  get names(): string[] {
    return [...this.#functions.keys()];
  }

  /** Throws for a call that a resume was given no function for. */
  checkHas({ hostFunctionName: name }: PendingCall): void {
    if (this.#functions.has(name)) return;
    throw new TypeError(`A call of ${name} is waiting, and hostFunctions lacks that function.`);
  }

  /** The origin of a failure that the guest did not catch. */
  originOf(message: string): { cause: unknown } | undefined {
    return this.#failures.get(message);
  }

  /** `owner` names the run or the execution. */
  async serve(call: PendingCall, owner: string, signal: AbortSignal): Promise<CallResolution> {
    const active: ActiveCall = { context: contextOf(call, owner, signal) };
    const callee = this.#functions.get(call.hostFunctionName) as HostFunction;
    try {
      const result = await activeCall.run(active, () => callee(...call.arguments));
      return { interruptionId: call.id, value: this.#written(call, result) };
    } catch (cause) {
      if (cause instanceof CannotInterrupt) throw new TypeError(cause.message);
      const error = rejectionOf(cause);
      this.#failures.set(error.message, { cause });
      return { interruptionId: call.id, error };
    } finally {
      active.context = undefined;
    }
  }

  #written(call: PendingCall, result: unknown): unknown {
    const subject = `The result of ${call.hostFunctionName}`;
    try {
      const written = this.#toWire(subject, result);
      if (sizeOf(written) <= MAX_RESULT_BYTES) return written;
      throw new RangeError(`${subject} is larger than the 16 MB that a server takes.`);
    } catch (problem) {
      throw new RunError((problem as Error).message, "RUN_SERIALIZATION_ERROR");
    }
  }
}
