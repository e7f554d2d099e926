type Awaitable<Value> = Value | Promise<Value>;

interface RecordedCall {
  bindingName: string;
  inputJson: string;
}

interface RecordedError {
  name: string;
  message: string;
  code?: string;
  stack?: string;
  details?: unknown;
}

interface Settlement {
  settledOrder: number;
  dateNowMs: number;
}

type Outcome =
  { status: "fulfilled"; valueJson: string } | { status: "rejected"; error: RecordedError };

export type RunLedgerEntry = RecordedCall &
  (
    | (Outcome & Settlement & { bridgeKind?: never })
    | (Outcome & { bridgeKind: "sync-host" | "module-normalize" | "module-load" })
    | { status: "interrupted"; interruptionId: string; payloadJson: string; bridgeKind?: never }
  );

/** Plain JSON. It holds every argument and result so far, so keep it as private as those. */
export interface RunContinuationState {
  version: 2;
  runtime: "run-replay-v2";
  serde: "run-js-v1";
  source: string;
  logicalRunId: string;
  scopeHash: string;
  determinism: { dateNowMs: number; randomSeed: string };
  ledger: RunLedgerEntry[];
  /** Present only if the program has used timers or the console. */
  mantlet?: {
    version: 1;
    timers: {
      created: number;
      fired: ({ id: number } & Settlement)[];
      pending: { id: number; remainingMs: number }[];
    };
    console: number;
  };
}

export interface ContinuationOperationContext {
  abortSignal: AbortSignal;
  /** When the attempt times out, on the scale of `Date.now()`. */
  deadlineMs: number;
}

export interface ContinuationDecodeTransaction {
  state: RunContinuationState;
  /** Called once the state and the resolutions have proved valid, before the program starts. */
  commit(): Awaitable<void>;
  rollback(): Awaitable<void>;
}

export interface ContinuationCodec<Token = string> {
  encode(state: RunContinuationState, context?: ContinuationOperationContext): Awaitable<Token>;
  decode(token: Token, context?: ContinuationOperationContext): Awaitable<RunContinuationState>;
  /** Used in place of `decode` if it is there. */
  decodeTransaction?(
    token: Token,
    context?: ContinuationOperationContext,
  ): Awaitable<ContinuationDecodeTransaction>;
}

export interface SignedContinuationCodecOptions {
  /** At least 32 bytes. */
  secret: string | Uint8Array;
  /** Earlier secrets, whose tokens are still accepted. */
  verificationSecrets?: readonly (string | Uint8Array)[] | undefined;
  /** Default one hour. */
  maxAgeMs?: number | undefined;
  /** Default 32 MiB. */
  maxTokenBytes?: number | undefined;
  /** Default 60,000. */
  clockSkewMs?: number | undefined;
}

export interface StoredContinuation {
  state: RunContinuationState;
  expiresAtMs: number;
}

export interface ContinuationStorage {
  set(
    key: string,
    record: StoredContinuation,
    context?: ContinuationOperationContext,
  ): Awaitable<void>;
  /** Atomically claims the record, for a limited time. Gives `undefined` if it is unavailable. */
  acquire(
    key: string,
    claimId: string,
    context?: ContinuationOperationContext,
  ): Awaitable<StoredContinuation | undefined | null>;
  /** Deletes a record that is claimed under this id. */
  consume(key: string, claimId: string): Awaitable<void>;
  /** Gives up the claim, and keeps the record. */
  release(key: string, claimId: string): Awaitable<void>;
}
