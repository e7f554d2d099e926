// What the store holds for people: approvals, unknown outcomes and runs.

import type { ConsoleEntry, RunInterruption, RunLimits } from "../types.ts";
import type { ActionContext, ApprovalRequest, Approver, Decision, Risk } from "./types.ts";

export type ApprovalStatus = "pending" | "approved" | "denied" | "spent" | "cancelled" | "expired";

/** What a person says of a call that a crash cut off. */
export type Outcome = "happened" | "retry" | "fail";

export interface Approval extends ActionContext {
  id: string;
  /** `approve` and `deny` decide the first, and `resolve` the second. */
  kind: "approval" | "unknownOutcome";
  /** Of an unknown outcome that has been settled. */
  outcome?: Outcome;
  /** The call's `idempotencyKey`. */
  actionId?: string;
  status: ApprovalStatus;
  runId?: string;
  tool: string;
  arguments: unknown;
  args?: unknown[];
  labels?: string[];
  ruleId: string;
  message: string;
  risk: Risk;
  /** Roles. With any, only one who holds such a role decides it. */
  approvers: string[];
  scope: "once" | "session" | "task";
  uses: number;
  maxUses: number;
  /** Unless it is for one call, the paths in which the calls that it covers must agree. */
  bind?: string[];
  createdAt: string;
  expiresAt: string;
  decidedAt?: string;
  approver?: Approver;
  reason?: string;
}

/** The payload of an interruption whose `kind` is "approval". */
export interface ApprovalPayload {
  kind: "approval";
  approvalId: string;
  ruleId: string;
  reasonCode: string;
  message: string;
  risk: Risk;
  approvers: string[];
  expiresAt: string;
  /** For a signer or a provider. */
  request: ApprovalRequest;
}

/** The payload of an interruption whose `kind` is "unknownOutcome". */
export interface UnknownOutcomePayload {
  kind: "unknownOutcome";
  approvalId: string;
  message: string;
}

export type StoredRunStatus =
  "running" | "interrupted" | "completed" | "failed" | "cancelled" | "expired";

/** Its values are plain JSON. */
export interface StoredRun {
  id: string;
  status: StoredRunStatus;
  /** It is `running`, and its process has died or stalled. A resume takes it over. */
  abandoned?: true;
  /** In a list of this process: it is a server's, which carries it on. */
  served?: true;
  metadata?: Record<string, unknown>;
  limits?: RunLimits;
  createdAt: string;
  updatedAt: string;
  expiresAt?: string;
  interruptions?: RunInterruption[];
  value?: unknown;
  error?: { code: string; name: string; message: string };
  console: ConsoleEntry[];
}

/** `call` counts a run's calls from 1. A large value is a shortened string, with `truncated`. */
export type TimelineItem = { at: string; truncated?: true } & (
  | {
      type: "call";
      call: number;
      name: string;
      arguments: unknown[] | string;
      line?: number;
      idempotencyKey: string;
    }
  | ({ type: "decision"; call: number; approvalId?: string } & Pick<
      Decision,
      "effect" | "ruleId" | "reasonCode"
    >)
  | {
      type: "result";
      call: number;
      value?: unknown;
      error?: StoredRun["error"];
      durationMs?: number;
      redactions?: number;
    }
  | { type: "waiting"; call: number; kind: string }
  | ({ type: "console" } & ConsoleEntry)
  | { type: "resumed" | "recovered" }
);

/** Oldest first. */
export interface Timeline extends Page<TimelineItem> {
  source?: string;
}

export interface ListOptions<Status> {
  status?: Status | undefined;
  /** From 1 to 1,000. Default 100. */
  pageSize?: number | undefined;
  pageToken?: string | undefined;
}

/** Newest first. */
export interface Page<Item> {
  items: Item[];
  nextPageToken?: string;
}

export interface VerdictOptions {
  approver?: Approver | undefined;
  reason?: string | undefined;
}

export interface Finding extends VerdictOptions {
  outcome: Outcome;
  /** With `happened`: what the call returned, as JSON. */
  value?: unknown;
}

export interface ApprovalQuery extends ListOptions<ApprovalStatus | "all"> {
  runId?: string | undefined;
}

/** A server takes neither of these two. */
export interface RunQuery extends ListOptions<StoredRunStatus | "all"> {
  /** With the status `running`. */
  abandoned?: boolean | undefined;
  /** With the status `interrupted`: only those whose inbox items have been decided. */
  decided?: boolean | undefined;
}

export interface Approvals {
  /** By default, those that are pending. */
  list(options?: ApprovalQuery): Promise<Page<Approval>>;
  get(id: string): Promise<Approval>;
  /** Resolves once it is no longer pending: decided in any process, expired or cancelled. */
  wait(id: string, options?: { signal?: AbortSignal | undefined }): Promise<Approval>;
  approve(id: string, options?: VerdictOptions): Promise<Approval>;
  deny(id: string, options?: VerdictOptions): Promise<Approval>;
  /** Settles an unknown outcome. */
  resolve(id: string, finding: Finding): Promise<Approval>;
}

export interface StoredRuns {
  list(options?: RunQuery): Promise<Page<StoredRun>>;
  get(id: string): Promise<StoredRun>;
  timeline(id: string, options?: { pageToken?: string | undefined }): Promise<Timeline>;
  cancel(id: string): Promise<StoredRun>;
}
