// Compiled, never run. It uses every exported type, and each expected error shows that a type
// has not decayed to `any`.

import {
  type ContinuationCodec,
  type ContinuationDecodeTransaction,
  type ContinuationOperationContext,
  type ContinuationStorage,
  createRunner,
  createSignedContinuationCodec,
  createStoredContinuationCodec,
  getHostFunctionContext,
  type HostFunction,
  type HostFunctionContext,
  type HostFunctionGroup,
  type HostFunctionResumeContext,
  type HostFunctions,
  isRunInterruptedResult,
  type RunCompletedResult,
  type RunContinuationState,
  RunError,
  type RunInput,
  type RunInterruptedResult,
  type RunInterruption,
  type RunLedgerEntry,
  type RunLimits,
  type RunModuleLoader,
  type Runner,
  type RunnerOptions,
  type RunResolution,
  type RunResult,
  type RunSourceType,
  RunTimeoutError,
  run,
  type SignedContinuationCodecOptions,
  type StoredContinuation,
  type SyncHostFunctions,
  setMaxWorkers,
} from "mantlet";

const refund: HostFunction<[string, number], unknown[]> = async (orderId, cents) => {
  const context: HostFunctionContext = getHostFunctionContext();
  const resume: HostFunctionResumeContext | undefined = context.resume;
  if (!resume) return context.interrupt({ orderId, cents });
  context.abortSignal.throwIfAborted();
  return [context.logicalRunId.length, context.requestIndex + 1, resume.resolution];
};

const shop: HostFunctionGroup = { refund, total: (cents: number[]) => cents.length };
const hostFunctions: HostFunctions = { shop };
const syncHostFunctions: SyncHostFunctions = { money: { format: (cents: number) => `${cents}` } };
const limits: RunLimits = { timeoutMs: 10_000, memoryLimitBytes: 32 * 1024 * 1024 };
const sourceType: RunSourceType = "function-body";
const moduleLoader: RunModuleLoader = {
  identity: "v1",
  normalize: (specifier, importer) => importer.concat(specifier),
  load: async (name) => name.trim(),
};

const options: RunnerOptions = {
  limits,
  syncHostFunctions,
  continuationSecret: new Uint8Array(32),
};
const runner: Runner = createRunner(options);
const input: RunInput = { source: "", sourceType, hostFunctions, moduleLoader, limits };
const result: RunResult = await runner.run(input);

if (isRunInterruptedResult(result)) {
  const interrupted: RunInterruptedResult = result;
  const resolutions = interrupted.interruptions.map(
    ({ id }: RunInterruption): RunResolution => ({ interruptionId: id, value: true }),
  );
  await runner.run({ ...input, continuation: interrupted.continuation, resolutions });
}
if (result.status === "completed") result satisfies RunCompletedResult;

const counted = await run<number>({ source: "return 1;" });
if (counted.status === "completed") counted.value satisfies number;

function describe(entry: RunLedgerEntry): string {
  return entry.status === "interrupted" ? entry.interruptionId : entry.bindingName;
}

const states = new Map<number, RunContinuationState>();
function stateOf(token: number): RunContinuationState {
  const state = states.get(token);
  if (!state) throw new RunError("No such state.", "UNKNOWN_STATE", { token });
  return state;
}

const numbered: ContinuationCodec<number> = {
  encode(state, context?: ContinuationOperationContext) {
    context?.abortSignal.throwIfAborted();
    state.ledger.map(describe);
    return states.set(states.size, state).size - 1;
  },
  decode: stateOf,
  async decodeTransaction(token): Promise<ContinuationDecodeTransaction> {
    return { state: stateOf(token), async commit() {}, async rollback() {} };
  },
};
const suspended = await createRunner({ continuationCodec: numbered }).run({ source: "" });
if (suspended.status === "interrupted") suspended.continuation satisfies number;

const signing: SignedContinuationCodecOptions = {
  secret: "",
  verificationSecrets: [""],
  maxAgeMs: 1,
};
createRunner({ continuationCodec: createSignedContinuationCodec(signing) });

const records = new Map<string, StoredContinuation>();
const storage: ContinuationStorage = {
  async set(key, record) {
    records.set(key, record);
  },
  acquire: async (key) => records.get(key),
  async consume() {},
  async release() {},
};
createRunner({ continuationCodec: createStoredContinuationCodec({ storage }) });

setMaxWorkers(4);
setMaxWorkers();

const thrown: unknown = new RunTimeoutError(5);
if (RunError.isInstance(thrown)) thrown.code satisfies string;

// @ts-expect-error: a source is required.
run({});
// @ts-expect-error: a limit is a number.
run({ source: "", limits: { timeoutMs: "10s" } });
// @ts-expect-error: there is no such source type.
run({ source: "", sourceType: "script" });
// @ts-expect-error: a host function is a function.
run({ source: "", hostFunctions: { shop: { refund: 5 } } });
// @ts-expect-error: only a completed result has a value.
result.value;
