// One attempt's dealings with the caller's codec.

import { clearTimeout, setTimeout } from "node:timers";
import * as driver from "../driver.ts";
import { RunError, RunProtocolError } from "../errors.ts";
import { messageOf } from "../failures.ts";
import type {
  ContinuationCodec,
  ContinuationDecodeTransaction,
  ContinuationOperationContext,
} from "./types.ts";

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
      const cause = messageOf(thrown);
      throw new RunProtocolError("Continuation codec failed to decode the token.", { cause });
    }
    if (this.#context.abortSignal.aborted) await this.#rollBack();
    else driver.codecDone(this.#run, state);
  }

  async commit(): Promise<void> {
    await this.#uncommitted?.commit();
    this.#uncommitted = undefined;
    driver.codecDone(this.#run);
  }

  async encode(state: string): Promise<void> {
    this.token = await this.#codec.encode(JSON.parse(state), this.#context);
    driver.codecDone(this.#run, "", sizeOf(this.token));
  }

  /** Resolves when the token is free to be used again, or at the deadline. */
  abandon(): Promise<void> {
    return new Promise((resolve) => {
      const timer = setTimeout(resolve, Math.max(this.#context.deadlineMs - Date.now(), 0));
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

  async #rollBack(): Promise<void> {
    const transaction = this.#uncommitted;
    this.#uncommitted = undefined;
    try {
      await transaction?.rollback();
    } catch {
      // The run has already failed, and that is the error to report.
    }
  }
}
