import type { Audit } from "../../approvals/audit.ts";
import type { ActionOutcome, ProtectedToolDefinition } from "../../guard/interface.ts";
import type { Approvals, StoredRuns } from "../../guard/records.ts";
import type { Action, ActionContext, Decision } from "../../guard/types.ts";
import type { FilteredOutput } from "../../output/types.ts";

export interface ServerGuardOptions {
  /** What every call's context starts from, as far as the token lets a request say. */
  context?: ActionContext | undefined;
  /** The policy is the server's. */
  policy?: never;
  policyPath?: never;
  configPath?: never;
}

/** A server's policy, quotas, inbox, filter and audit log. What it is given must be plain JSON. */
export interface ServerGuard {
  readonly approvals: Approvals;
  readonly runs: StoredRuns;
  /** For an admin token. */
  readonly audit: Pick<Audit, "tail" | "verify">;

  /** Wraps a function, so that each call is judged, recorded and filtered. */
  protectTool<Arguments, Result>(
    tool: Omit<ProtectedToolDefinition<Arguments, Result>, "inputSchema">,
  ): (args: Arguments, context?: ActionContext) => Promise<Awaited<Result>>;

  /** A dry run: it charges no quota and is not audited. */
  evaluate(action: Action): Promise<Decision>;
  /** Decides, charges and audits a call that the application then makes by itself. */
  authorize(action: Action): Promise<Decision>;
  /** Takes the action that `authorize` allowed, or that one's decision. */
  recordOutcome(call: Action | Decision, outcome: ActionOutcome): Promise<void>;
  filter(value: unknown): Promise<FilteredOutput>;
}
