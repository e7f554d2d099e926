// What the store holds for people: approvals, and the runs that have waited.

import type { ConsoleEntry, RunInterruption } from "../types.ts";
import type { ActionContext, ApprovalRequest, Approver, Risk } from "./types.ts";

export type ApprovalStatus = "pending" | "approved" | "denied" | "spent" | "cancelled" | "expired";

export interface Approval extends ActionContext {
  id: string;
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

export type StoredRunStatus =
  "running" | "interrupted" | "completed" | "failed" | "cancelled" | "expired";

/** Its values are plain JSON. */
export interface StoredRun {
  id: string;
  status: StoredRunStatus;
  createdAt: string;
  updatedAt: string;
  expiresAt?: string;
  interruptions?: RunInterruption[];
  value?: unknown;
  error?: { code: string; name: string; message: string };
  console: ConsoleEntry[];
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

export interface Approvals {
  /** By default, those that are pending. */
  list(options?: ListOptions<ApprovalStatus | "all">): Promise<Page<Approval>>;
  get(id: string): Promise<Approval>;
  approve(id: string, options?: VerdictOptions): Promise<Approval>;
  deny(id: string, options?: VerdictOptions): Promise<Approval>;
}

export interface StoredRuns {
  list(options?: ListOptions<StoredRunStatus | "all">): Promise<Page<StoredRun>>;
  get(id: string): Promise<StoredRun>;
  cancel(id: string): Promise<StoredRun>;
}
