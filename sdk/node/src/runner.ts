import { Attempt } from "./attempt.ts";
import { defaultTransport, hasConfiguredServer } from "./client/default-server.ts";
import { isServerGuard } from "./client/guard/guard.ts";
import type { ServerGuard } from "./client/guard/types.ts";
import { createServerRunner } from "./client/runs/runner.ts";
import type { ServerRunner, ServerRunnerOptions } from "./client/runs/types.ts";
import type { ContinuationCodec } from "./codecs/types.ts";
import { durableGuard, durableParts, type Resume } from "./durable.ts";
import { tableOf } from "./functions.ts";
import type { Guard } from "./guard/interface.ts";
import { internalsOf } from "./guard/internals.ts";
import { consultingProvider } from "./guard/provider-loop.ts";
import { native } from "./native.ts";
import { checkKeys, isObject, positiveInteger, secretBytes } from "./options.ts";
import {
  checkInput,
  INPUT_KEYS,
  limitEntries,
  OPTION_KEYS,
  RESUME_KEYS,
  type Target,
  toRequest,
} from "./request.ts";
import type {
  DurableRunner,
  GuardedRunner,
  ResumeInput,
  RunInput,
  RunInterruptedResult,
  Runner,
  RunnerOptions,
  RunResult,
} from "./types.ts";

function checkOptions(options: RunnerOptions<unknown>): void {
  checkKeys("Runner options", options, OPTION_KEYS, { keys: INPUT_KEYS, place: "run()" });
  const { continuationCodec: codec, continuationAudience: audience } = options;
  if (audience !== undefined && typeof audience !== "string") {
    throw new TypeError("Runner continuationAudience must be a string.");
  }
  if (options.store === undefined && (options.leaseSeconds ?? options.tools) !== undefined) {
    throw new TypeError("Runner leaseSeconds and tools are for a runner with a store.");
  }
  if (codec === undefined) return;
  for (const key of ["continuationSecret", "continuationMaxAgeMs"] as const) {
    if (options[key] === undefined) continue;
    throw new TypeError(`Runner ${key} and continuationCodec cannot be used together.`);
  }
  if (typeof codec?.encode !== "function" || typeof codec.decode !== "function") {
    throw new TypeError("Runner continuationCodec must have the methods encode and decode.");
  }
}

/** Makes a runner whose runs share these options. Throws a TypeError for a bad one. */
export function createRunner<Token = string>(
  options: RunnerOptions<Token> & { store: string | URL },
): DurableRunner<Token>;
export function createRunner<Token = string>(
  options: RunnerOptions<Token> & { guard: Guard },
): GuardedRunner<Token>;
export function createRunner(options: ServerRunnerOptions & { guard: ServerGuard }): ServerRunner;
export function createRunner<Token = string>(options?: RunnerOptions<Token>): Runner<Token>;
export function createRunner(given: object = {}): unknown {
  const options: RunnerOptions<unknown> = given;
  checkOptions(options);
  if (isServerGuard(options.guard)) return createServerRunner(undefined, given);
  if (!hasConfiguredServer() || needsThisProcess(options)) return createLocalRunner(options);

  const server = createServerRunner(defaultTransport(), given);
  let local: Runner<unknown> | undefined;
  return {
    resume: server.resume,
    async run(input: RunInput) {
      if (!inputNeedsThisProcess(input)) return await server.run(input);
      local ??= createLocalRunner(options);
      return await local.run(input);
    },
  };
}

/** No server can honour these, so MANTLET_URL leaves such a runner where it is. */
function needsThisProcess(options: RunnerOptions<unknown>): boolean {
  const { limits: _limits, context: _context, ...others } = options;
  return Object.values(others).some((each) => each != null) || environmentSecret() !== undefined;
}

function inputNeedsThisProcess(input: RunInput | undefined): boolean {
  const { moduleLoader, sourceType, continuationContext } = input ?? {};
  return moduleLoader !== undefined || sourceType === "module" || continuationContext !== undefined;
}

function createLocalRunner<Token>(options: RunnerOptions<Token>): Runner<Token> {
  const codec: ContinuationCodec<unknown> | undefined = options.continuationCodec;
  const secret = codec ? undefined : (options.continuationSecret ?? environmentSecret());
  const syncFunctions = tableOf(options.syncHostFunctions);
  const isDurable = options.store !== undefined;
  const given = options.guard === undefined ? undefined : internalsOf(options.guard);
  const guard = isDurable ? durableGuard(given, options) : given;
  const maxAgeMs = options.continuationMaxAgeMs ?? undefined;
  const runner = native().createRunner({
    syncFunctions: syncFunctions.manifest,
    hasCodec: codec !== undefined,
    audience: options.continuationAudience,
    secret: secret === undefined ? undefined : secretBytes(secret),
    maxAgeMs:
      maxAgeMs === undefined ? undefined : positiveInteger("continuationMaxAgeMs", maxAgeMs),
    limits: limitEntries(options.limits),
    guard: guard?.handle,
    reportsEvents: guard?.hasSink ?? false,
    caller: JSON.stringify(options.context),
  });

  function attempt(
    input: RunInput<unknown>,
    target?: Target,
  ): Promise<RunResult<unknown, unknown>> {
    return new Promise((resolve, reject) => {
      checkInput(input, isDurable);
      const functions = tableOf(input.hostFunctions);
      const request = toRequest(input, functions, codec !== undefined, target);
      const loader = input.moduleLoader;
      const plan = {
        runner,
        request,
        codec,
        input: { ...input },
        functions,
        syncFunctions,
        loader,
        guard,
        isDurable,
      };
      new Attempt(plan, resolve, reject);
    });
  }
  const provider = guard?.provider;
  const start = provider ? consultingProvider(provider, attempt) : attempt;

  const takeUp: Resume = (id, input, keepsCaller) =>
    start({ ...input, source: "" }, { id, keepsCaller });
  const durable =
    isDurable && guard ? durableParts(guard, options.context ?? {}, takeUp) : undefined;

  async function resume(runId: string, input: ResumeInput = {}) {
    if (typeof runId !== "string") throw new TypeError("The id of a run must be a string.");
    checkKeys("Resume input", input, RESUME_KEYS);
    return await (durable ? durable.resume(runId, input) : takeUp(runId, input, false));
  }
  return { ...durable, run: (input) => start(input), resume } as Runner<Token>;
}

function environmentSecret(): string | undefined {
  const secret = process.env.RUN_CONTINUATION_SECRET || undefined;
  if (secret === undefined || Buffer.byteLength(secret) >= 32) return secret;
  throw new TypeError("RUN_CONTINUATION_SECRET must contain at least 32 bytes of key material.");
}

let fallback: { secret: string | undefined; runner: Runner } | undefined;

/** Runs a program with the default options, and the secret or server that the environment has now. */
export async function run<Output = unknown>(input: RunInput): Promise<RunResult<Output>> {
  const secret = environmentSecret();
  if (secret === undefined && hasConfiguredServer()) return await createRunner().run<Output>(input);
  if (fallback === undefined || fallback.secret !== secret) {
    fallback = { secret, runner: createRunner() };
  }
  return await fallback.runner.run<Output>(input);
}

export function isRunInterruptedResult<Token = string>(
  value: unknown,
): value is RunInterruptedResult<Token> {
  return (
    isObject(value) &&
    value.status === "interrupted" &&
    Array.isArray(value.interruptions) &&
    "continuation" in value
  );
}
