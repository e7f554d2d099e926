/** A server has answered, and refuses or fails. */
export class ServerError extends Error {
  override readonly name = "ServerError";
  /** Such as `sandbox.not_found`. */
  readonly code: string;
  /** Absent if the error came in an event stream, after the status had been sent. */
  readonly status: number | undefined;

  constructor(message: string, code: string, status?: number) {
    super(message);
    this.code = code;
    this.status = status;
  }
}

/** No answer came. Only with `connection.lost` can the request have taken effect. */
export class ConnectionError extends Error {
  override readonly name = "ConnectionError";
  /** Of the run that was being followed, which `resume` can take up again. */
  declare readonly runId?: string;
  readonly code: "connection.failed" | "connection.lost" | "connection.no_server";

  constructor(message: string, code: ConnectionError["code"], options?: ErrorOptions) {
    super(message, options);
    this.code = code;
  }
}

/** @internal */
export function hasCode(error: unknown, code: string): boolean {
  return error instanceof ServerError && error.code === code;
}
