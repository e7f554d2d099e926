// From a caller's RunInput to the core's Request.

import { RunProtocolError } from "./errors.ts";
import type { FunctionTable } from "./functions.ts";
import type { Encoded, LimitEntries, Request } from "./native.ts";
import { checkFunctions, checkKeys, checkSignal, isObject, stringToken } from "./options.ts";
import type { RunInput, RunLimits, RunModuleLoader, RunnerOptions } from "./types.ts";
import { encodeOrRefuse } from "./values/index.ts";

export const OPTION_KEYS: readonly (keyof RunnerOptions)[] = [
  "limits",
  "syncHostFunctions",
  "continuationSecret",
  "continuationCodec",
  "continuationAudience",
  "continuationMaxAgeMs",
  "guard",
  "context",
  "store",
  "leaseSeconds",
  "tools",
];

export const INPUT_KEYS: readonly (keyof RunInput)[] = [
  "source",
  "sourceType",
  "input",
  "hostFunctions",
  "moduleLoader",
  "onConsole",
  "abortSignal",
  "limits",
  "continuation",
  "resolutions",
  "continuationContext",
  "context",
  "metadata",
  "onStart",
];

const STORED_KEYS = ["source", "sourceType", "input", "continuation", "metadata", "onStart"];
export const RESUME_KEYS = INPUT_KEYS.filter((key) => !STORED_KEYS.includes(key));

function isAbsentOr(type: string, value: unknown): boolean {
  return value === undefined || typeof value === type;
}

function isLoader(loader: RunModuleLoader): boolean {
  return (
    typeof loader?.load === "function" &&
    isAbsentOr("function", loader.normalize) &&
    isAbsentOr("string", loader.identity)
  );
}

/** The stored run that an attempt resumes. */
export interface Target {
  id: string;
  keepsCaller?: boolean;
}

export function checkInput(input: RunInput<unknown>, isDurable: boolean): void {
  checkKeys("Run input", input, INPUT_KEYS, { keys: OPTION_KEYS, place: "createRunner()" });
  if (typeof input.source !== "string") throw new TypeError("source must be a string.");
  checkFunctions(input, ["onConsole", "onStart"]);
  checkSignal("abortSignal", input.abortSignal);
  if (!isDurable && (input.metadata !== undefined || input.onStart !== undefined)) {
    throw new TypeError("metadata and onStart are for a runner with a store.");
  }
  if (input.metadata !== undefined && !isObject(input.metadata)) {
    throw new TypeError("metadata must be an object.");
  }
}

export function limitEntries(limits: RunLimits | undefined): LimitEntries | undefined {
  if (limits === undefined || limits === null) return undefined;
  if (!isObject(limits)) throw new TypeError("limits must be an object.");
  return Object.entries(limits).filter(([, value]) => value !== undefined && value !== null);
}

function toResolution(resolution: unknown): [string, Encoded] {
  const isWellFormed =
    isObject(resolution) &&
    typeof resolution.interruptionId === "string" &&
    Object.hasOwn(resolution, "value") &&
    Object.keys(resolution).length === 2;
  if (!isWellFormed)
    throw new RunProtocolError(
      "An interruption resolution is malformed. Use {interruptionId, value}.",
    );
  const id = resolution.interruptionId as string;
  return [id, encodeOrRefuse(`Resolution "${id}"`, resolution.value)];
}

function toResolutions(resolutions: unknown): Request["resolutions"] {
  if (resolutions === undefined || resolutions === null) return undefined;
  if (Array.isArray(resolutions)) return Array.from(resolutions, toResolution);
  throw new RunProtocolError("Interruption resolutions must be an array.");
}

function toToken(continuation: unknown, hasCodec: boolean): string | undefined {
  if (continuation === undefined) return undefined;
  return hasCodec ? "" : stringToken(continuation);
}

function encodeIfPresent(subject: string, value: unknown): Encoded {
  return value === undefined ? "" : encodeOrRefuse(subject, value);
}

export function toRequest(
  input: RunInput<unknown>,
  functions: FunctionTable,
  hasCodec: boolean,
  target: Target | undefined,
): Request {
  const { sourceType, moduleLoader } = input;
  if (sourceType !== undefined && sourceType !== "module" && sourceType !== "function-body") {
    throw new TypeError('Invalid sourceType configuration. Use "function-body" or "module".');
  }
  if (moduleLoader !== undefined && !isLoader(moduleLoader)) {
    throw new TypeError("Invalid moduleLoader configuration. Use {load, normalize?, identity?}.");
  }
  return {
    source: input.source,
    sourceType,
    functions: functions.manifest,
    loaderIdentity: moduleLoader && (moduleLoader.identity ?? ""),
    limits: limitEntries(input.limits),
    input: encodeIfPresent("Input", input.input),
    context: encodeIfPresent("Continuation context", input.continuationContext),
    token: toToken(input.continuation, hasCodec),
    storedId: target?.id,
    keepsCaller: target?.keepsCaller ?? false,
    metadata: JSON.stringify(input.metadata),
    caller: JSON.stringify(input.context),
    resolutions: toResolutions(input.resolutions),
  };
}
