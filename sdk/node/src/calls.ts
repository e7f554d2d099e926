// Carries out one Dispatch: calls the host's function, and turns its outcome into an Answer.

import { type ActiveCall, activeCall } from "./context.ts";
import { RunError } from "./errors.ts";
import { messageOf } from "./failures.ts";
import type { FunctionTable } from "./functions.ts";
import type { Answer, Dispatch, Encoded } from "./native.ts";
import type { HostFunctionContext, RunModuleLoader } from "./types.ts";
import { decodeOrRefuse, encode, encodeOrRefuse } from "./values/index.ts";

export interface Callees {
  functions: FunctionTable;
  syncFunctions: FunctionTable;
  loader: RunModuleLoader | undefined;
}

export interface Outcome {
  answer: Answer;
  /** Present if the function threw. */
  failure?: { cause: unknown };
}

class HostFunctionInterruptSignal extends Error {
  override readonly name = "HostFunctionInterruptSignal";
  readonly #payload: Encoded;

  constructor(payload: unknown) {
    super("The host function interrupted its run. Let this error escape the function.");
    this.#payload = encodeOrRefuse("Interruption payload", payload);
  }

  get answer(): Answer {
    return ["interrupt", this.#payload];
  }
}

function interrupt(payload: unknown): never {
  throw new HostFunctionInterruptSignal(payload);
}

export type Call = ReturnType<typeof toCall>;

export function toCall([
  ,
  run,
  kind,
  name,
  args,
  index,
  number,
  logicalRunId,
  key,
  resume,
  caller,
]: Dispatch) {
  return { run, kind, name, args, index, number, logicalRunId, key, resume, caller };
}

function contextOf(call: Call, abortSignal: AbortSignal): HostFunctionContext {
  const { run, kind, name, index, number, logicalRunId, key, resume } = call;
  const context: HostFunctionContext = {
    abortSignal,
    invocationId: `run-${run}`,
    logicalRunId,
    requestIndex: index,
    requestId: `run-${run}:${kind === "async" ? "bridge" : "sync"}-${number}`,
    idempotencyKey: key,
    hostFunctionName: name,
    interrupt,
  };
  if (call.caller !== "") Object.assign(context, JSON.parse(call.caller));
  if (resume === undefined) return context;
  const interruptionId = `interrupt-${index}`;
  const payload = decodeOrRefuse("Interruption payload", resume[0]);
  const resolution = decodeOrRefuse("Resolution", resume[1]);
  return { ...context, resume: { interruptionId, payload, resolution } };
}

async function callLoader(
  loader: RunModuleLoader | undefined,
  { kind, args }: Call,
): Promise<string> {
  const [name, importer] = JSON.parse(args) as [string, string];
  if (kind === "normalize" && loader?.normalize === undefined) return name;
  const text = await (kind === "load" ? loader?.load(name) : loader?.normalize?.(name, importer));
  if (typeof text === "string") return text;
  throw new TypeError(`moduleLoader.${kind} must return a string.`);
}

function invoke(callees: Callees, call: Call): unknown {
  const { kind, name, args } = call;
  if (kind === "normalize" || kind === "load") return callLoader(callees.loader, call);
  const callee = (kind === "async" ? callees.functions : callees.syncFunctions).byPath.get(name);
  return callee?.(...(decodeOrRefuse("Host function arguments", args) as unknown[]));
}

function answerWith({ kind }: Call, result: unknown): Answer {
  try {
    return ["value", kind === "async" || kind === "sync" ? encode(result) : JSON.stringify(result)];
  } catch (problem) {
    return ["unserializable", messageOf(problem)];
  }
}

function outcomeOfThrow(cause: unknown): Outcome {
  if (cause instanceof HostFunctionInterruptSignal) return { answer: cause.answer };
  const answer: Answer = RunError.isInstance(cause)
    ? ["refusal", String(cause.name), String(cause.message), String(cause.code)]
    : ["crash"];
  return { answer, failure: { cause } };
}

export async function perform(
  callees: Callees,
  call: Call,
  abortSignal: AbortSignal,
): Promise<Outcome> {
  const active: ActiveCall = { context: undefined };
  try {
    active.context = contextOf(call, abortSignal);
    return { answer: answerWith(call, await activeCall.run(active, invoke, callees, call)) };
  } catch (thrown) {
    return outcomeOfThrow(thrown);
  } finally {
    active.context = undefined;
  }
}
