// What the server's routes give, as far as the console reads it. /openapi.json has the rest.

export type Role = "agent" | "approver" | "admin";
export type Effect = "allow" | "deny" | "require_approval";
export type Outcome = "happened" | "retry" | "fail";

export interface Page<Item> {
  items: Item[];
  nextPageToken?: string;
}

export interface Principal {
  id: string;
  roles?: string[];
}

export interface Me {
  role: Role;
  principal: Principal;
  tenant?: string;
  version: string;
}

export interface Risk {
  level: string;
  score: number;
  signals: string[];
}

export interface Approval {
  id: string;
  kind: "approval" | "unknownOutcome";
  status: "pending" | "approved" | "denied" | "spent" | "cancelled" | "expired";
  outcome?: Outcome;
  /** Only `id`, `status` and `createdAt` could be read. */
  damaged?: boolean;
  runId?: string;
  sandboxId?: string;
  actionId?: string;
  tool: string;
  arguments?: unknown;
  args?: unknown[];
  principal?: Principal;
  agent?: { id: string };
  tenant?: { id: string };
  session?: { id: string };
  task?: { id: string; purpose?: string };
  environment?: string;
  resources?: unknown;
  destination?: unknown;
  usage?: unknown;
  labels?: string[];
  risk?: Risk;
  scope?: string;
  /** The paths in which the calls that it covers must agree. */
  bind?: string[];
  uses?: number;
  maxUses?: number;
  ruleId: string;
  message?: string;
  approvers?: string[];
  approver?: Principal;
  reason?: string;
  createdAt: string;
  expiresAt?: string;
  decidedAt?: string;
}

export interface Failure {
  name?: string;
  message: string;
  code?: string;
  stack?: string;
  traceback?: string;
}

export interface Interruption {
  id: string;
  kind: string;
  hostFunctionName: string;
  line?: number;
  payload?: { approvalId?: string } | null;
}

export interface ConsoleLine {
  level: string;
  text: string;
}

export interface Run {
  id: string;
  status: "running" | "completed" | "interrupted" | "failed" | "cancelled" | "expired";
  abandoned?: boolean;
  damaged?: boolean;
  value?: unknown;
  error?: Failure;
  interruptions?: Interruption[];
  console?: ConsoleLine[];
  usage?: { durationMs?: number; calls?: number };
  metadata?: Record<string, unknown>;
  createdAt: string;
  updatedAt?: string;
  expiresAt?: string;
}

export interface CallItem {
  type: "call";
  call: number;
  name: string;
  arguments: unknown;
  line?: number;
  idempotencyKey?: string;
  truncated?: boolean;
}

export interface DecisionItem {
  type: "decision";
  at: string;
  call: number;
  effect: Effect;
  ruleId: string;
  reasonCode: string;
  approvalId?: string;
}

export interface ResultItem {
  type: "result";
  call: number;
  value?: unknown;
  error?: Failure;
  durationMs?: number;
  redactions?: number;
  truncated?: boolean;
}

export type TimelineItem = { at: string } & (
  | CallItem
  | DecisionItem
  | ResultItem
  | { type: "waiting"; call: number; kind: string }
  | ({ type: "console" } & ConsoleLine)
  | { type: "resumed" | "recovered" }
);

export interface Timeline extends Page<TimelineItem> {
  source?: string;
  /** How many of a sandbox's items were not kept. */
  dropped?: number;
}

export interface Change {
  type: string;
  runId?: string;
  sandboxId?: string;
  approvalId?: string;
}

export interface Sandbox {
  id: string;
  /** Only `id` and `createdAt` could be read. */
  damaged?: boolean;
  name?: string;
  language: "python" | "javascript";
  runtime: string;
  state: "running" | "hibernated";
  executions: number;
  createdAt: string;
  expiresAt: string;
  limits: { memoryBytes: number; diskBytes: number; cpus: number };
}

export interface SandboxFile {
  path: string;
  size: number;
  modifiedAt: string;
}

/** Content by MIME type. */
export type Display = Record<string, unknown>;

export interface Execution {
  number: number;
  status: "completed" | "interrupted" | "failed" | "timeout" | "cancelled";
  interruptions?: Interruption[];
  stdout: string;
  stderr: string;
  result?: Display;
  displays: Display[];
  error?: Failure;
  notices: { code: string; message: string }[];
}

export interface Rule {
  id: string;
  effect: Effect;
  message?: string;
  when?: Record<string, unknown>;
  constraints?: Record<string, unknown>;
}

export interface Policy {
  mode: string;
  version: string;
  hash: string;
  defaultEffect: Effect;
  rules: Rule[];
  tools: string[];
}

export interface ExplainedRule {
  id: string;
  effect: Effect;
  matched: boolean;
  decided: boolean;
  reason: string;
  conditions: { result: "true" | "false" | "undecidable"; text: string }[];
}

export interface Explanation {
  decision: { effect: Effect; observedEffect?: Effect; message: string; risk: Risk };
  summary: string;
  rules: ExplainedRule[];
}

export interface AuditEntry {
  sequence: number;
  type: string;
  timestamp: string;
  runId?: string;
  approvalId?: string;
  serverId?: string;
  toolName?: string;
  principalId?: string;
  approverId?: string;
  tokenId?: string;
  ruleId?: string;
}

export interface AuditVerdict {
  ok: boolean;
  entries: number;
  head: { sequence: number; mac: string };
  prunedThrough?: number;
  problem?: { kind: string; sequence: number; message: string };
}
