// One attempt's dealings with the caller's codec.

import { clearTimeout, setTimeout } from "node:timers";
import * as driver from "../driver.ts";
import { RunError, RunProtocolError } from "../errors.ts";
import { messageOf, withCause } from "../failures.ts";
import type {
  ContinuationCodec,
  ContinuationDecodeTransaction,
  ContinuationOperationContext,
} from "./types.ts";

/** How long an abort waits for a rollback, which then goes on in the background. */
const ABORT_GRACE_MS = 25;

function sizeOf(token: unknown): number {
  if (typeof token === "string") return Buffer.byteLength(token);
  return ArrayBuffer.isView(token) || token instanceof ArrayBuffer ? token.byteLength : 0;
}

export class CodecSession {
  /** What `encode` made. */
  token: unknown;
  readonly #run: number;
  readonly #codec: ContinuationCodec<unknown>;
  readonly #context: ContinuationOperationContext;
  #committing: Promise<unknown> | undefined;
  #uncommitted: ContinuationDecodeTransaction | undefined;

  constructor(
    run: number,
    codec: ContinuationCodec<unknown> | undefined,
    abortSignal: AbortSignal,
  ) {
    if (codec === undefined) throw new TypeError("The runner has no continuationCodec.");
    this.#run = run;
    this.#codec = codec;
    this.#context = { abortSignal, deadlineMs: Date.now() + driver.timeLeft(run) };
  }

  async decode(token: unknown): Promise<void> {
    let state: string;
    try {
      state = JSON.stringify(await this.#readState(token)) ?? "null";
    } catch (thrown) {
      if (RunError.isInstance(thrown)) throw thrown;
      const details = { cause: messageOf(thrown) };
      throw withCause(
        new RunProtocolError("Continuation codec failed to decode the token.", details),
        thrown,
      );
    }
    if (this.#context.abortSignal.aborted) await this.#rollBack();
    else driver.decoded(this.#run, state);
  }

  async commit(): Promise<void> {
    // Deferred, so that the promise is in place even if `commit` itself aborts the run.
    this.#committing = Promise.resolve().then(() => this.#commitTransaction());
    await this.#committing;
    driver.committed(this.#run);
  }

  async encode(state: string): Promise<void> {
    this.token = await this.#codec.encode(JSON.parse(state), this.#context);
    driver.encoded(this.#run, sizeOf(this.token));
  }

  /** Resolves when the token is free to be used again, or when the caller can wait no longer. */
  abandon(wasAborted: boolean): Promise<void> {
    const patienceMs = wasAborted ? ABORT_GRACE_MS : this.#context.deadlineMs - Date.now();
    return new Promise((resolve) => {
      const timer = setTimeout(resolve, Math.max(patienceMs, 0));
      this.#rollBack().then(() => {
        clearTimeout(timer);
        resolve();
      });
    });
  }

  async #readState(token: unknown): Promise<unknown> {
    if (this.#codec.decodeTransaction === undefined)
      return this.#codec.decode(token, this.#context);
    this.#uncommitted = await this.#codec.decodeTransaction(token, this.#context);
    return this.#uncommitted.state;
  }

  async #commitTransaction(): Promise<void> {
    await this.#uncommitted?.commit();
    this.#uncommitted = undefined;
  }

  async #rollBack(): Promise<void> {
    // A commit that is under way decides first.
    await Promise.allSettled([this.#committing]);
    const transaction = this.#uncommitted;
    this.#uncommitted = undefined;
    try {
      await transaction?.rollback();
    } catch {
      // The run has already failed, and that is the error to report.
    }
  }
}
