import { RunProtocolError } from "../errors.ts";
import { checkKeys, isObject, ONE_HOUR_MS, positiveInteger } from "../options.ts";
import type {
  ContinuationOperationContext as Context,
  ContinuationCodec,
  ContinuationDecodeTransaction,
  ContinuationStorage,
  RunContinuationState,
  StoredContinuation,
} from "./types.ts";

interface StoredCodec extends ContinuationCodec<string> {
  encode(state: RunContinuationState, context?: Context): Promise<string>;
  decode(token: string, context?: Context): Promise<RunContinuationState>;
  decodeTransaction(token: string, context?: Context): Promise<ContinuationDecodeTransaction>;
}

const KEY_PATTERN = /^[\w-]{43}$/;

function randomKey(): string {
  return Buffer.from(crypto.getRandomValues(new Uint8Array(32))).toString("base64url");
}

function refusalOf(record: StoredContinuation): RunProtocolError | undefined {
  if (!isObject(record) || !isObject(record.state) || !Number.isSafeInteger(record.expiresAtMs)) {
    return new RunProtocolError("Stored continuation is malformed.", { reason: "malformed" });
  }
  if (record.expiresAtMs > Date.now()) return undefined;
  return new RunProtocolError("Stored continuation has expired.", { reason: "expired" });
}

/** A claim on one record. Whichever of `commit` and `rollback` comes first decides its fate. */
function claimOn(storage: ContinuationStorage, key: string, claimId: string) {
  let committing: Promise<void> | undefined;
  let releasing: Promise<void> | undefined;
  const release = async () => storage.release(key, claimId);

  async function consume(): Promise<void> {
    try {
      await storage.consume(key, claimId);
    } catch (error) {
      // The first failure is the one to report, and an unreleased claim expires.
      await release().catch(() => {});
      throw error;
    }
  }
  return {
    async commit(): Promise<void> {
      if (releasing) throw new RunProtocolError("The continuation was already rolled back.");
      committing ??= consume();
      await committing;
    },
    async rollback(): Promise<void> {
      if (committing) return;
      releasing ??= release();
      await releasing;
    },
  };
}

/** Keeps the state in the caller's storage. A token is a random key, and resumes once. */
export function createStoredContinuationCodec(options: {
  storage: ContinuationStorage;
  /** Default one hour. */
  maxAgeMs?: number | undefined;
}): StoredCodec {
  checkKeys("Stored codec options", options, ["storage", "maxAgeMs"]);
  const { storage } = options;
  const maxAgeMs = positiveInteger("Continuation maxAgeMs", options.maxAgeMs ?? ONE_HOUR_MS);
  for (const method of ["set", "acquire", "consume", "release"] as const) {
    if (typeof storage?.[method] === "function") continue;
    throw new TypeError(`Continuation storage must have the method ${method}.`);
  }

  async function remove(key: string): Promise<void> {
    const claimId = randomKey();
    if (await storage.acquire(key, claimId)) await storage.consume(key, claimId);
  }

  async function encode(state: RunContinuationState, context?: Context): Promise<string> {
    context?.abortSignal.throwIfAborted();
    const key = randomKey();
    try {
      await storage.set(key, { state, expiresAtMs: Date.now() + maxAgeMs }, context);
    } finally {
      // Nobody will receive the key.
      if (context?.abortSignal.aborted) await remove(key);
    }
    context?.abortSignal.throwIfAborted();
    return key;
  }

  async function decodeTransaction(key: string, context?: Context) {
    if (typeof key !== "string" || !KEY_PATTERN.test(key)) {
      throw new RunProtocolError("Continuation token is malformed.", { reason: "malformed" });
    }
    context?.abortSignal.throwIfAborted();
    const claimId = randomKey();
    const record = await storage.acquire(key, claimId, context);
    if (record === undefined || record === null) {
      throw new RunProtocolError("Stored continuation is unknown, in use or already consumed.", {
        reason: "unavailable",
      });
    }
    const claim = claimOn(storage, key, claimId);
    if (context?.abortSignal.aborted) await claim.rollback();
    context?.abortSignal.throwIfAborted();

    const refusal = refusalOf(record);
    if (refusal === undefined) return { state: record.state, ...claim };
    await claim.commit();
    throw refusal;
  }

  async function decode(key: string, context?: Context): Promise<RunContinuationState> {
    const transaction = await decodeTransaction(key, context);
    await transaction.commit();
    return transaction.state;
  }
  return { encode, decode, decodeTransaction };
}
