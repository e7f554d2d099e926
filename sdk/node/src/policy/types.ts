import type { Decision, Effect, Mode } from "../guard/types.ts";
import type { Lockfile } from "../lockfile/index.ts";

type Scalar = string | number | boolean | null;
type Fallback = "allow" | "deny";
type Scope = (
  | "global"
  | "principal"
  | "agent"
  | "tenant"
  | "session"
  | "task"
  | "environment"
  | "server"
  | "tool"
  | "destination"
)[];

/** All that are given must hold. */
export interface PolicyOperators {
  equals?: unknown;
  notEquals?: unknown;
  in?: unknown[];
  notIn?: unknown[];
  containsAny?: unknown[];
  containsAll?: unknown[];
  exists?: boolean;
  greaterThan?: number;
  greaterThanOrEqual?: number;
  lessThan?: number;
  lessThanOrEqual?: number;
  prefix?: string;
  suffix?: string;
  matches?: string;
  equalsContext?: string;
  pathWithin?: string | string[];
  hostIn?: string | string[];
  glob?: string | string[];
  anyElement?: PolicyCondition | PolicyConditions;
  allElements?: PolicyCondition | PolicyConditions;
}

export type PolicyCondition = Scalar | Scalar[] | PolicyOperators;

/** From dotted paths of an action. */
export interface PolicyConditions {
  [path: string]: PolicyCondition;
}

export interface PolicyRule {
  id: string;
  effect: Effect;
  priority?: number;
  when?: PolicyConditions;
  constraints?: PolicyConditions;
  message?: string;
  obligations?: Decision["obligations"];
  addLabels?: string[];
  approval?: {
    provider?: string;
    expiresInSeconds?: number;
    scope?: "once" | "session" | "task";
    maxUses?: number;
    bind?: string[];
    approvers?: string[];
  };
}

export interface PolicyRuntime {
  onEvaluationError?: Fallback;
  onDecisionTimeout?: Fallback;
  onOutputFilterError?: Fallback;
  onApprovalProviderError?: Fallback;
  onRuntimeStoreError?: Fallback;
  onTelemetryError?: "continue" | "deny";
  requireDistributedStore?: boolean;
  maxDecisionMs?: number;
  maxDepth?: number;
  maxRetries?: number;
  maxToolCallsPerTask?: number;
  maxToolCallsPerSession?: number;
  maxConsecutiveToolCalls?: number;
  quotas?: {
    id: string;
    metric: "calls" | "cost" | "monetary";
    limit: number;
    windowSeconds: number;
    scope?: Scope;
    currency?: string;
    onMissing?: "zero" | "deny";
    when?: PolicyConditions;
  }[];
  loopDetection?: {
    enabled?: boolean;
    windowSeconds?: number;
    historySize?: number;
    maxRepeatedAction?: number;
    maxOscillations?: number;
    scope?: Scope;
  };
  circuitBreakers?: {
    id: string;
    failureThreshold: number;
    recoverySeconds: number;
    halfOpenMaxCalls?: number;
    scope?: Scope;
    when?: PolicyConditions;
  }[];
}

export interface PolicyTest {
  name: string;
  /** Its keys may be dotted paths. */
  action: Record<string, unknown>;
  expect: { effect: Effect; ruleId?: string; reasonCode?: string };
}

/** A policy file, as it was written. */
export interface PolicyDocument {
  schemaVersion: "1";
  version?: string;
  mode: Mode;
  defaultEffect: Effect;
  identity?: { require?: string[] };
  integrity?: {
    requireLockfile?: boolean;
    onUnknownServer?: Effect;
    onUnknownTool?: Effect;
    onDescriptionChange?: Effect;
    onSchemaChange?: Effect;
    onCapabilityExpansion?: Effect;
  };
  runtime?: PolicyRuntime;
  rules?: PolicyRule[];
  tests?: PolicyTest[];
}

export interface PolicyOptions {
  lockfile?: Lockfile | undefined;
}

export interface PolicyTestResult {
  name: string;
  passed: boolean;
  expected: PolicyTest["expect"];
  decision: Decision;
}

export type IntegrityFinding = Pick<Decision, "effect" | "ruleId" | "reasonCode" | "message">;

export interface PolicyExplanation {
  decision: Decision;
  summary: string;
  /** Those that the call adds if it goes ahead. */
  labels: string[];
  /** Each outranks all that follow it. */
  rules: {
    id: string;
    effect: Effect;
    priority: number;
    matched: boolean;
    decided: boolean;
    reason: string;
    conditions: {
      path: string;
      operator: keyof PolicyOperators;
      operand: unknown;
      result: "true" | "false" | "undecidable";
      text: string;
    }[];
  }[];
}
