// Actions and decisions, in Dvar's shapes.

export type Effect = "allow" | "deny" | "require_approval";
export type Mode = "off" | "monitor" | "enforce" | "strict";

export interface Principal {
  id: string;
  type: "user" | "service" | "workload" | "agent";
  roles?: string[];
  claims?: Record<string, unknown>;
}

export interface Agent {
  id: string;
  version?: string;
  framework?: string;
  modelProvider?: string;
  model?: string;
}

export interface Server {
  id: string;
  transport?: "function" | "http" | "streamable-http" | "stdio" | "custom";
  endpoint?: string;
  integrity?: Record<string, unknown>;
}

export interface Tool {
  name: string;
  namespace?: string;
  capabilities?: string[];
  annotations?: Record<string, unknown>;
  schemaHash?: string;
  outputSchemaHash?: string;
  descriptionHash?: string;
  annotationsHash?: string;
}

export interface Resource {
  type: string;
  id?: string;
  ownerId?: string;
  tenantId?: string;
  classification?: string;
}

export interface Usage {
  retry?: number;
  cost?: number;
  monetaryValue?: number;
  currency?: string;
}

/** Who is calling, and under what circumstances. The application vouches for it. */
export interface ActionContext {
  principal?: Principal;
  agent?: Agent;
  environment?: string;
  tenant?: { id: string };
  session?: { id: string };
  task?: { id: string; purpose?: string };
  resources?: Resource[];
  destination?: { type: string; value: string };
  trace?: { traceId?: string; spanId?: string; parentActionId?: string; depth?: number };
  metadata?: Record<string, unknown>;
  usage?: Usage;
}

/** One tool call, as a policy sees it. */
export interface Action extends ActionContext {
  id: string;
  server: Server;
  tool: Tool;
  arguments: unknown;
  /** All the arguments of a call from a run. `arguments` is the first. */
  args?: unknown[];
  labels?: string[];
}

export interface Risk {
  level: "informational" | "low" | "medium" | "high" | "critical";
  score: number;
  signals: string[];
}

export interface Approver {
  id: string;
  type?: string;
  roles?: string[];
}

export interface ApprovalRequest extends ActionContext {
  version: "1";
  id: string;
  actionId: string;
  decisionId: string;
  actionHash: string;
  policyHash: string;
  policyVersion: string;
  ruleId: string;
  provider: string;
  scope: "once" | "session" | "task";
  bind: string[];
  bindings: Record<string, string>;
  requestedAt: string;
  expiresAt: string;
  maxUses: number;
  summary: string;
  risk: Risk;
  reversible?: boolean;
  server: Server;
  tool: Tool;
  arguments: unknown;
  argumentsHash: string;
  resourcesHash?: string;
  destinationHash?: string;
  usageHash?: string;
}

export interface ApprovalProviderResult {
  status: "pending" | "approved" | "rejected";
  requestId: string;
  grant?: string;
  approver?: Approver;
  reason?: string;
}

export interface ApprovalProvider {
  name: string;
  request(request: ApprovalRequest): Promise<ApprovalProviderResult> | ApprovalProviderResult;
}

export interface Redaction {
  ruleId: string;
  source: string;
  path?: string;
  count: number;
}

export interface OutputSummary {
  status: "allowed" | "redacted" | "denied";
  contentType: "json" | "text" | "binary" | "unknown";
  bytes: number;
  maxBytes?: number;
  redactions: Redaction[];
  deniedRuleId?: string;
  reasonCode?: string;
  message?: string;
  untrusted?: boolean;
}

export interface Decision {
  id: string;
  effect: Effect;
  /** In monitor mode, what enforcing would have given. */
  observedEffect?: "would_allow" | "would_deny" | "would_require_approval";
  mode: Mode;
  ruleId: string;
  reasonCode: string;
  message: string;
  risk: Risk;
  obligations: { type: string; config?: Record<string, unknown> }[];
  policyVersion: string;
  policyHash: string;
  actionHash: string;
  evaluatedAt: string;
  durationMs: number;
  approvalRequest?: ApprovalRequest;
  approval?: {
    status: string;
    /** Its id in the inbox. */
    approvalId?: string;
    /** Roles. With any, only the inbox decides. */
    approvers?: string[];
    requestId?: string;
    grantId?: string;
    scope?: string;
    approverId?: string;
    provider?: string;
    reason?: string;
  };
  runtimeSafety?: {
    status: "allowed" | "denied" | "store_error";
    control: string;
    store: string;
    distributed: boolean;
    current?: number;
    limit?: number;
    resetAt?: string;
    circuitState?: "closed" | "open" | "half_open";
  };
  outputSafety?: OutputSummary;
}

/** What the audit log and an event sink are told. Arguments and results never appear. */
export interface GuardEvent {
  type: string;
  timestamp: string;
  [field: string]: unknown;
}
