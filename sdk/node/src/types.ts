import type { Audit } from "./approvals/audit.ts";
import type { ContinuationCodec } from "./codecs/types.ts";
import type { Guard, ToolFacts } from "./guard/interface.ts";
import type { Approvals, StoredRun, StoredRuns } from "./guard/records.ts";
import type { ActionContext, Principal } from "./guard/types.ts";

/** Its arguments come from the program, so check them before use. */
// biome-ignore lint/suspicious/noExplicitAny: only `any` lets a function declare its parameters.
export type HostFunction<Arguments extends unknown[] = any[], Output = unknown> = (
  ...args: Arguments
) => Output | Promise<Output>;

export type HostFunctionGroup = Record<string, HostFunction>;

/** The program calls `{ orders: { list } }` as `await orders.list()`. */
export type HostFunctions = Record<string, HostFunctionGroup>;

/** The program calls these without `await`, and is blocked meanwhile. They cannot interrupt. */
export type SyncHostFunctions = HostFunctions;

export interface HostFunctionResumeContext {
  interruptionId: string;
  /** What the function gave to `interrupt`. */
  payload: unknown;
  /** The value with which the caller resumed. */
  resolution: unknown;
}

export interface HostFunctionContext {
  /** Fires when the run is aborted, times out, fails or is suspended. */
  abortSignal: AbortSignal;
  /** Names this attempt within this process. */
  invocationId: string;
  /** Names the run, across resumes. */
  logicalRunId: string;
  /** The call's position in the run, from 1. */
  requestIndex: number;
  requestId: string;
  /** Unique to this call, and the same on every resume. Pass it to whatever has a side effect. */
  idempotencyKey: string;
  hostFunctionName: string;
  /** In a guarded run, who is calling. The function must still check what they may do. */
  principal?: Principal;
  tenant?: { id: string };
  /** Suspends the run, by throwing an error that must escape the host function. */
  interrupt(payload: unknown): never;
  /** Present when the function is called again for an interruption of its own. */
  resume?: HostFunctionResumeContext;
}

/** Each is an integer from 1 to 2147483647. The sizes of values are those of their encoded form. */
export interface RunLimits {
  /** Wall time of one attempt, host calls included. Default 30,000. */
  timeoutMs?: number | undefined;
  /** Default 64 MiB. */
  memoryLimitBytes?: number | undefined;
  /** Default 2 MiB. */
  maxStackSizeBytes?: number | undefined;
  /** Of the program and of each module. Default 256 KiB. */
  maxSourceBytes?: number | undefined;
  /** Default 1 MiB. */
  maxResultBytes?: number | undefined;
  /** Default 64 KiB. */
  maxConsoleOutputBytes?: number | undefined;
  /** Default 1 MiB. */
  maxHostFunctionArgumentsBytes?: number | undefined;
  /** Also bounds `input`, the context, payloads and resolutions. Default 4 MiB. */
  maxHostFunctionOutputBytes?: number | undefined;
  /** Calls of every kind, replayed ones included. Default 256. */
  maxBridgeRequests?: number | undefined;
  /** When set, one call more fails the run. Otherwise calls beyond 32 wait for their turn. */
  maxInFlightBridgeRequests?: number | undefined;
  /** Of the ledger and of the token. Default 32 MiB. */
  maxContinuationBytes?: number | undefined;
}

export type RunSourceType = "function-body" | "module";

export interface RunModuleLoader {
  load(name: string): string | Promise<string>;
  /** By default a specifier is the module's name. */
  normalize?(specifier: string, importer: string): string | Promise<string>;
  /** Names this loader and its version. A run needs one to be suspended or resumed. */
  identity?: string | undefined;
}

export type ConsoleLevel = "log" | "info" | "debug" | "warn" | "error";

export interface ConsoleEntry {
  level: ConsoleLevel;
  /** As the program wrote it, without a final newline. Escape it before showing it. */
  text: string;
}

export interface RunResolution {
  interruptionId: string;
  value: unknown;
}

export interface RunInput<Token = string> {
  /** JavaScript or TypeScript. */
  source: string;
  /** By default `module` with a `moduleLoader`, and otherwise the body of an async function. */
  sourceType?: RunSourceType | undefined;
  /** The program's global `input`. A resume must give the same. */
  input?: unknown;
  hostFunctions?: HostFunctions | undefined;
  moduleLoader?: RunModuleLoader | undefined;
  /** Receives console output, which otherwise goes to this process's stdout and stderr. */
  onConsole?: ((entry: ConsoleEntry) => void) | undefined;
  abortSignal?: AbortSignal | undefined;
  /** Each overrides the runner's. */
  limits?: RunLimits | undefined;
  continuation?: Token | undefined;
  resolutions?: readonly RunResolution[] | undefined;
  /** Binds the token to, say, a user and a tenant. A resume must give the same. */
  continuationContext?: unknown;
  /** For the guard: who is calling. Each member overrides the runner's. */
  context?: ActionContext | undefined;
  /** With a store: JSON that is kept with the run, for whoever lists it. */
  metadata?: Record<string, unknown> | undefined;
  /** With a store: gets the run's id once it is stored. Host functions wait for what it returns. */
  onStart?: ((runId: string) => unknown) | undefined;
}

/** The store has the rest. With no `resolutions`, approvals are looked up in the inbox. */
export type ResumeInput = Omit<
  RunInput,
  "source" | "sourceType" | "input" | "continuation" | "metadata" | "onStart"
>;

export interface RecoveryInput
  extends Pick<RunInput, "hostFunctions" | "moduleLoader" | "onConsole" | "abortSignal"> {
  /** Chooses among the runs, as by their `metadata`. */
  filter?: ((run: StoredRun) => boolean) | undefined;
  /** How many go on at once. Default 8. */
  concurrency?: number | undefined;
}

export interface RunInterruption<Payload = unknown> {
  id: string;
  /** In a guarded run, what it waits for: the inbox, a sign-in or the host. It cannot be forged. */
  kind?: "approval" | "unknownOutcome" | "auth" | "host";
  /** In a durable run, the line of the source that made the call. */
  line?: number;
  hostFunctionName: string;
  arguments: unknown[];
  payload: Payload;
}

export interface RunCompletedResult<Output = unknown> {
  status: "completed";
  value: Output;
}

export interface RunInterruptedResult<Token = string> {
  status: "interrupted";
  /** Of a guarded run, which is stored. */
  runId?: string;
  /** A bearer credential. It resumes a guarded run once, and any other until it expires. */
  continuation: Token;
  interruptions: RunInterruption[];
}

export type RunResult<Output = unknown, Token = string> =
  RunCompletedResult<Output> | RunInterruptedResult<Token>;

export interface RunnerOptions<Token = string> {
  limits?: RunLimits | undefined;
  syncHostFunctions?: SyncHostFunctions | undefined;
  /** At least 32 bytes. By default, the environment's `RUN_CONTINUATION_SECRET`. */
  continuationSecret?: string | Uint8Array | undefined;
  /** The life of tokens. By default one hour, or with a guard, that of the run's approvals. */
  continuationMaxAgeMs?: number | undefined;
  /** Makes and reads tokens in place of the secret. */
  continuationCodec?: ContinuationCodec<Token> | undefined;
  /** A token resumes only under the same audience. Default `run`. */
  continuationAudience?: string | undefined;
  /** Every call passes it, and a run that waits is kept in its store. */
  guard?: Guard | undefined;
  /** For the guard: who is calling. */
  context?: ActionContext | undefined;
  /**
   * The path of an SQLite file, or a postgresql:// URL. With it, runs outlive a crash and repeat no
   * finished call. PostgreSQL needs the guard's `secretKey`, or the variable MANTLET_SECRET_KEY.
   */
  store?: string | URL | undefined;
  /** With a store: how long this process may stall before it loses its runs. Default 15. */
  leaseSeconds?: number | undefined;
  /** With a store and no guard: the guard's option of this name. */
  tools?: Record<string, ToolFacts> | undefined;
}

export interface Runner<Token = string> {
  /** Starts or resumes a program. Rejects with a RunError if it fails. */
  run<Output = unknown>(input: RunInput<Token>): Promise<RunResult<Output, Token>>;
  /** Resumes a stored run, from any process that shares the guard's store. */
  resume<Output = unknown>(runId: string, input?: ResumeInput): Promise<RunResult<Output, Token>>;
}

export type GuardedRunResult<Output = unknown, Token = string> =
  RunCompletedResult<Output> | (RunInterruptedResult<Token> & { runId: string });

export interface GuardedRunner<Token = string> extends Runner<Token> {
  run<Output = unknown>(input: RunInput<Token>): Promise<GuardedRunResult<Output, Token>>;
  resume<Output = unknown>(
    runId: string,
    input?: ResumeInput,
  ): Promise<GuardedRunResult<Output, Token>>;
}

export type DurableRunResult<Output = unknown, Token = string> = RunResult<Output, Token> & {
  runId: string;
};

/** A `skipped` run has not ended: another process has it, or it needs a guard or other functions. */
export type Recovery =
  DurableRunResult | { status: "failed" | "skipped"; runId: string; error: unknown };

export interface DurableRunner<Token = string> extends GuardedRunner<Token> {
  /** These three are of the runner's store. */
  readonly approvals: Approvals;
  readonly runs: StoredRuns;
  readonly audit: Audit;

  run<Output = unknown>(input: RunInput<Token>): Promise<DurableRunResult<Output, Token>>;
  /** Also takes over a run whose process has died. By default the limits are the run's own. */
  resume<Output = unknown>(
    runId: string,
    input?: ResumeInput,
  ): Promise<DurableRunResult<Output, Token>>;
  /** Resumes each run that is abandoned, or whose inbox items have been decided, oldest first. */
  recover(input?: RecoveryInput): Promise<Recovery[]>;
}
