// The inbox and the runs of a store in this process.

import type { GuardInternals } from "./internals.ts";
import type { Approvals, StoredRuns } from "./records.ts";
import { operate } from "./steps.ts";

export function approvalsOf(guard: GuardInternals): Approvals {
  return {
    list: (options = {}) => operate(guard, "approvals.list", options),
    get: (id) => operate(guard, "approvals.get", { id }),
    approve: (id, options) => operate(guard, "approvals.approve", { ...options, id }),
    deny: (id, options) => operate(guard, "approvals.deny", { ...options, id }),
    resolve: (id, finding) => operate(guard, "approvals.resolve", { ...finding, id }),
  };
}

export function runsOf(guard: GuardInternals): StoredRuns {
  return {
    list: (options = {}) => operate(guard, "runs.list", options),
    get: (id) => operate(guard, "runs.get", { id }),
    timeline: (id, options) => operate(guard, "runs.timeline", { ...options, id }),
    cancel: (id) => operate(guard, "runs.cancel", { id }),
  };
}
