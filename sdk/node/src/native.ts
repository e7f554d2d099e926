// The binding to the C++ core. Values are run-js-v1 text, and the module loader's are plain JSON.

import { installed, noNativeBuild, requireFrom } from "./native-files.ts";
import type { ConsoleLevel, RunSourceType } from "./types.ts";

declare const handle: unique symbol;
/** An object of the core's, which JavaScript only passes back. */
export type Handle<Kind> = { [handle]: Kind };
export type EngineHandle = Handle<"engine">;
export type RunnerHandle = Handle<"runner">;
export type ManifestHandle = Handle<"manifest">;
type SignerHandle = Handle<"signer">;

/** A value's text, or that in parts: arrays of slots, and between them strings to make slots of. */
export type Encoded = string | string[];

export type FunctionNames = [namespace: string, ...functions: string[]][];
export type LimitEntries = [name: string, value: unknown][];

export interface RunnerSettings {
  syncFunctions: ManifestHandle | undefined;
  hasCodec: boolean;
  audience: string | undefined;
  secret: Uint8Array | undefined;
  maxAgeMs: number | undefined;
  limits: LimitEntries | undefined;
  guard: Handle<"guard"> | undefined;
  reportsEvents: boolean;
  /** JSON. */
  caller: string | undefined;
}

/** See src/run/request.h. */
export interface Request {
  source: string;
  sourceType: RunSourceType | undefined;
  functions: ManifestHandle | undefined;
  loaderIdentity: string | undefined;
  limits: LimitEntries | undefined;
  input: Encoded;
  context: Encoded;
  token: string | undefined;
  storedId: string | undefined;
  /** JSON. */
  caller: string | undefined;
  /** A stored run's caller is then not completed from the runner's. */
  keepsCaller: boolean;
  /** JSON. */
  metadata: string | undefined;
  resolutions: [id: string, value: Encoded][] | undefined;
}

/** `details` is JSON, or empty. */
export type CoreError = [
  name: string,
  message: string,
  code: string,
  details: string,
  frames: string,
];

export type Dispatch = [
  type: "dispatch",
  run: number,
  kind: "async" | "sync" | "normalize" | "load",
  name: string,
  args: string,
  index: number,
  number: number,
  logicalRunId: string,
  idempotencyKey: string,
  resume: [payload: string, resolution: string] | undefined,
  caller: string,
];

export type Interruption = [
  id: string,
  name: string,
  args: string,
  payload: string,
  kind: "approval" | "unknownOutcome" | "auth" | "host",
  /** Or 0. */
  line: number,
];
export type Blame = "runtime" | "program" | "hostFunction";

/** See src/run/effects.h. */
export type Effect =
  | Dispatch
  | [type: "console", run: number, level: ConsoleLevel, text: string]
  | [type: "decode" | "commit", run: number]
  | [type: "encode", run: number, state: string]
  | [type: "events", run: number, events: string]
  | [type: "enrolled", run: number, runId: string]
  | [type: "completed", run: number, value: string, runId: string]
  | [type: "interrupted", run: number, token: string, interruptions: Interruption[], runId: string]
  | [type: "failed", run: number, error: CoreError, blame: Blame, callIndex: number, runId: string];

export type Answer =
  | [kind: "value" | "interrupt", encoded: Encoded]
  | [kind: "refusal", name: string, message: string, code: string]
  | [kind: "unserializable", reason: string]
  | [kind: "crash"];

interface SignerSettings {
  secrets: Uint8Array[];
  maxAgeMs: number;
  maxTokenBytes: number;
  clockSkewMs: number;
}

/** Those that take an engine are described in src/run/engine.h and binding/doorbell.h. */
interface Binding {
  /** `memoryLimit` is the container's, or 0. */
  createEngine(workerProgram: string, memoryLimit: number, ring: () => void): EngineHandle;
  createManifest(names: FunctionNames): ManifestHandle;
  createRunner(settings: RunnerSettings): RunnerHandle;
  setMaxWorkers(engine: EngineHandle, cap: number | undefined): void;
  start(engine: EngineHandle, runner: RunnerHandle, request: Request): number;
  timeLeft(engine: EngineHandle, run: number): number;
  answer(engine: EngineHandle, run: number, callIndex: number, ...answer: Answer): void;
  decoded(engine: EngineHandle, run: number, state: string): void;
  committed(engine: EngineHandle, run: number): void;
  encoded(engine: EngineHandle, run: number, tokenBytes: number): void;
  cancel(engine: EngineHandle, run: number): void;
  /** As `stop`, with the error of an abort. */
  abort(engine: EngineHandle, run: number): void;
  poll(engine: EngineHandle): boolean;
  nextEffect(engine: EngineHandle): Effect | undefined;
  armDoorbell(engine: EngineHandle): void;
  keepAlive(engine: EngineHandle, wanted: boolean): void;
  createSigner(settings: SignerSettings): SignerHandle;
  sign(signer: SignerHandle, state: string): string;
  verify(signer: SignerHandle, token: string): string;
}

let binding: unknown;

/**
 * Loads on first use, so that the package can be imported on any system. Each part of the guard
 * declares its own `Functions`.
 */
export function native<Functions = Binding>(): Functions {
  if (binding !== undefined) return binding as Functions;
  const path = installed("mantlet.node");
  try {
    binding = requireFrom(path)(path);
  } catch (cause) {
    throw noNativeBuild(`it does not load here (${(cause as Error).message})`, cause);
  }
  return binding as Functions;
}
