// Raises the core's errors as instances of the public classes.

import * as errors from "./errors.ts";
import { RunError, RunHostFunctionError } from "./errors.ts";
import type { CoreError } from "./native.ts";
import { printable } from "./text.ts";

function create(coreError: CoreError, errorClass: unknown): RunError {
  const [name, message, code, details] = coreError;
  const fields = [message, code, details === "" ? undefined : JSON.parse(details)];
  const error: RunError = Reflect.construct(RunError, fields, errorClass as typeof RunError);
  error.name = name;
  return error;
}

/** The core names its own errors after their classes. */
export function runtimeFailure(coreError: CoreError): Error {
  const [name, message, code] = coreError;
  if (code === "RUN_NO_CODEC") return new TypeError(message);
  return create(coreError, Reflect.get(errors, name) ?? RunError);
}

/** The program chooses this name, so it does not choose the class. */
export function programFailure(coreError: CoreError, origin?: { cause: unknown }): RunError {
  const [name, message, code, , frames] = coreError;
  const error = create(
    coreError,
    code === "RUN_HOST_FUNCTION_ERROR" ? RunHostFunctionError : RunError,
  );
  const header = printable(`${name}: ${message}`).replaceAll("\n", "\\u000a");
  error.stack = frames === "" ? header : `${header}\n${frames}`;
  return origin === undefined ? error : withCause(error, origin.cause);
}

export function withCause(error: RunError, cause: unknown): RunError {
  return Object.defineProperty(error, "cause", {
    value: cause,
    writable: true,
    configurable: true,
  });
}

/** What is thrown may be the application's own, and so no object, or a frozen one. */
export function withRunId(thrown: unknown, runId: string | undefined): unknown {
  if (runId !== undefined && thrown instanceof Error) Reflect.set(thrown, "runId", runId);
  return thrown;
}

export function raisingCoreErrors<Result>(callCore: () => Result): Result {
  try {
    return callCore();
  } catch (thrown) {
    const { coreError } = thrown as { coreError?: CoreError };
    throw coreError === undefined ? thrown : runtimeFailure(coreError);
  }
}

export function messageOf(thrown: unknown): string {
  return thrown instanceof Error ? thrown.message : String(thrown);
}

export function serializationError(subject: string, problem: string, thrown: unknown): RunError {
  return new RunError(`${subject} ${problem}: ${messageOf(thrown)}`, "RUN_SERIALIZATION_ERROR");
}
