// What a runner with a store has beyond any other.

import { resolve } from "node:path";
import { auditOf } from "./approvals/audit.ts";
import { raisingGuardErrors } from "./guard/failures.ts";
import type { GuardInternals } from "./guard/internals.ts";
import { core, type GuardHandle } from "./guard/native.ts";
import { toLocation } from "./guard/open.ts";
import { approvalsOf, runsOf } from "./guard/operations.ts";
import type { StoredRun } from "./guard/records.ts";
import { operate } from "./guard/steps.ts";
import { checkFunctions, checkKeys, checkSignal, positiveInteger } from "./options.ts";
import { limitEntries } from "./request.ts";
import type {
  DurableRunner,
  Recovery,
  RecoveryInput,
  ResumeInput,
  RunnerOptions,
  RunResult,
} from "./types.ts";

/** With `keepsCaller`, the context is the stored one, whatever the runner's. */
export type Resume = (
  runId: string,
  input: ResumeInput,
  keepsCaller: boolean,
) => Promise<RunResult<unknown, unknown>>;

const RECOVERY_KEYS: readonly (keyof RecoveryInput)[] = [
  "hostFunctions",
  "moduleLoader",
  "onConsole",
  "abortSignal",
  "filter",
  "concurrency",
];
const DEFAULT_CONCURRENCY = 8;

const NO_GUARD: Omit<GuardInternals, "handle" | "runnerStores"> = {
  publish: async () => true,
  hasSink: false,
  filtersOutput: true,
  provider: undefined,
  times: () => ({}),
};

function onStore(guard: GuardHandle | undefined, terms: object): GuardHandle {
  return raisingGuardErrors(() => core().onStore(guard, JSON.stringify(terms)));
}

/** A guard opens each store once, however many runners use it. */
function sharedHandle(guard: GuardInternals, store: string): GuardHandle {
  const location = store.includes("://") ? store : resolve(store);
  const handle = guard.runnerStores.get(location) ?? onStore(guard.handle, { store });
  guard.runnerStores.set(location, handle);
  return handle;
}

/** The guard's policy, tools, filter and sink on the runner's store. */
export function durableGuard(
  guard: GuardInternals | undefined,
  { store: given, leaseSeconds, tools }: RunnerOptions<unknown>,
): GuardInternals {
  const store = toLocation(given);
  if (typeof store !== "string") {
    throw new TypeError("store must be the path of an SQLite file, or a postgresql:// URL.");
  }
  const handle = onStore(guard && sharedHandle(guard, store), { store, leaseSeconds, tools });
  return { ...(guard ?? NO_GUARD), handle, runnerStores: new Map() };
}

export function durableParts(
  guard: GuardInternals,
  context: object,
  resume: Resume,
): Omit<DurableRunner<unknown>, "run"> {
  const runs = runsOf(guard);

  async function carryOn({ id: runId, limits }: StoredRun, input: ResumeInput): Promise<Recovery> {
    try {
      return { ...(await resume(runId, { ...input, limits }, true)), runId } as Recovery;
    } catch (error) {
      // The report has the attempt's own error, and the other runs must go on.
      const { status } = (await runs.get(runId).catch(() => undefined)) ?? {};
      const hasEnded = status === "failed" || status === "cancelled";
      return { status: hasEnded ? "failed" : "skipped", runId, error };
    }
  }

  async function recover(given: RecoveryInput = {}): Promise<Recovery[]> {
    checkKeys("Recovery input", given, RECOVERY_KEYS);
    checkFunctions(given, ["onConsole", "filter"]);
    checkSignal("abortSignal", given.abortSignal);
    const { filter = () => true, concurrency = DEFAULT_CONCURRENCY, ...input } = given;
    positiveInteger("concurrency", concurrency);
    const found = await operate<StoredRun[]>(guard, "runs.recoverable", context);
    const wanted = found.filter((run) => filter(run));

    const reports: Recovery[] = [];
    const queue = wanted.entries();
    async function work(): Promise<void> {
      for (const [position, run] of queue) {
        if (input.abortSignal?.aborted) return;
        reports[position] = await carryOn(run, input);
      }
    }
    await Promise.all(wanted.slice(0, concurrency).map(work));
    return reports;
  }

  async function resumeUnderOwnLimits(runId: string, input: ResumeInput) {
    const given = limitEntries(input.limits) ?? [];
    const stored = await runs.get(runId).catch((error) => {
      // The attempt has its own words for a run that is not there.
      if (error?.code !== "RUN_PROTOCOL_ERROR") throw error;
    });
    const limits = { ...stored?.limits, ...Object.fromEntries(given) };
    return await resume(runId, { ...input, limits }, false);
  }

  return {
    approvals: approvalsOf(guard),
    runs,
    audit: auditOf(guard.handle),
    recover,
    resume: resumeUnderOwnLimits as DurableRunner<unknown>["resume"],
  };
}
