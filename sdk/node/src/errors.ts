// Run SDK's brand, so that each package recognises the other's errors.
const BRAND = Symbol.for("vercel.run.error.RunError");

/** Why a run failed. A host function throws one to show the program its message and code. */
export class RunError extends Error {
  readonly code: string;
  readonly details?: unknown;
  /** Of a durable run, or one on a server. */
  declare readonly runId?: string;

  constructor(message: string, code = "RUN_ERROR", details?: unknown) {
    super(message);
    this.code = code;
    this.details = details;
    this.name = new.target.name;
    Object.defineProperty(this, BRAND, { value: true });
  }

  /** Like `instanceof`, but it also holds for errors from another copy of the package. */
  static isInstance(error: unknown): error is RunError {
    return typeof error === "object" && error !== null && Reflect.get(error, BRAND) === true;
  }
}

/** The deadline passed, or the program awaits a promise that can never settle. */
export class RunTimeoutError extends RunError {
  constructor(timeoutMs: number) {
    super(`JavaScript runtime execution timed out after ${timeoutMs}ms.`, "RUN_TIMEOUT", {
      timeoutMs,
    });
  }
}

export class RunAbortedError extends RunError {
  constructor() {
    super("JavaScript runtime execution was aborted.", "RUN_ABORTED");
  }
}

/** The cap of `setMaxWorkers` is reached, or the queue of waiting runs is full. */
export class RunConcurrencyError extends RunError {
  constructor(maxWorkers: number) {
    super(`JavaScript runtime maxWorkers limit reached (${maxWorkers}).`, "RUN_CONCURRENCY_LIMIT", {
      maxWorkers,
    });
  }
}

export class RunSourceTooLargeError extends RunError {
  constructor(bytes: number, maxBytes: number) {
    super(
      `JavaScript runtime source exceeds the ${maxBytes} byte size limit.`,
      "RUN_SOURCE_TOO_LARGE",
      { bytes, maxBytes },
    );
  }
}

/** The program made too many calls, in all or at once. */
export class RunBridgeLimitError extends RunError {
  constructor(message: string, details?: unknown) {
    super(message, "RUN_BRIDGE_LIMIT", details);
  }
}

/** The program returned without awaiting one of its calls, which therefore never started. */
export class RunDetachedBridgeRequestError extends RunError {
  constructor(message: string, details?: unknown) {
    super(message, "RUN_DETACHED_BRIDGE_REQUEST", details);
  }
}

/** A token, a resolution, a replay or a worker's message is not what it must be. */
export class RunProtocolError extends RunError {
  constructor(message: string, details?: unknown) {
    super(message, "RUN_PROTOCOL_ERROR", details);
  }
}

/** A host function failed and the program did not catch it. `cause` is what the function threw. */
export class RunHostFunctionError extends RunError {
  constructor(message: string, details?: unknown) {
    super(message, "RUN_HOST_FUNCTION_ERROR", details);
  }
}
