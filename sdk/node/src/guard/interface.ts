import type { Audit } from "../approvals/audit.ts";
import type { ApprovalSigner } from "../approvals/index.ts";
import type { Lockfile } from "../lockfile/index.ts";
import type { OutputPolicy } from "../output/index.ts";
import type { PolicyDocument } from "../policy/index.ts";
import type { Approvals, StoredRuns } from "./records.ts";
import type {
  Action,
  ActionContext,
  ApprovalProvider,
  ApprovalProviderResult,
  ApprovalRequest,
  Decision,
  GuardEvent,
  Server,
} from "./types.ts";

/** What the gate knows about a tool beyond what a call says. */
export interface ToolFacts {
  capabilities?: string[];
  /** An amount is a number, or a path such as `arguments.amount`. */
  usage?: { cost?: number | string; monetaryValue?: number | string; currency?: string };
  inputSchema?: object | boolean;
  /** Whether a call that a crash cut off is made again, with the same `idempotencyKey`. */
  idempotent?: boolean;
}

/** Each overrides the key of the same meaning in the file at `configPath`. */
export interface GuardOptions {
  policy?: PolicyDocument | undefined;
  policyPath?: string | URL | undefined;
  /** A mantlet.yaml. */
  configPath?: string | URL | undefined;
  lockfile?: Lockfile | undefined;
  lockfilePath?: string | URL | undefined;
  /** What every call's context starts from. */
  context?: ActionContext | undefined;
  /** By `namespace.name`, or by name. */
  tools?: Record<string, ToolFacts> | undefined;
  /** `false` turns the output filter off. */
  outputGuard?: { policy?: OutputPolicy } | false | undefined;
  approval?:
    | {
        signer?: ApprovalSigner;
        provider?: ApprovalProvider;
        /** Whether a call that needs an approval asks the provider by itself. Default true. */
        autoRequest?: boolean;
      }
    | undefined;
  runtimeSafety?:
    | { keyPrefix?: string; deploymentInstances?: number; clock?: () => Date | number }
    | undefined;
  /** It is awaited before the call goes ahead. */
  eventSink?: ((event: GuardEvent) => unknown) | undefined;
  stateDir?: string | undefined;
  /**
   * The path of an SQLite file, a postgresql:// URL, or ":memory:". By default, a file in the state
   * folder. PostgreSQL needs `secretKey`, or the variable MANTLET_SECRET_KEY.
   */
  store?: string | URL | undefined;
  /** Seals the audit log. By default, one is made on first use. */
  secretKey?: string | undefined;
  /** The keys from before a rotation, which only open and verify. */
  previousSecretKeys?: readonly string[] | undefined;
}

export interface ToolDefinition {
  name: string;
  namespace?: string | undefined;
  capabilities?: string[] | undefined;
  /** Only a lockfile looks at it. */
  description?: string | undefined;
  annotations?: Record<string, unknown> | undefined;
  /** A JSON Schema. */
  inputSchema?: object | boolean | undefined;
  /** By default `{id: "local", transport: "function"}`. */
  server?: Server | undefined;
}

export interface ToolContext extends ActionContext {
  approvalGrant?: string | undefined;
}

export interface ProtectedToolDefinition<Arguments, Result> extends ToolDefinition {
  /** It receives a copy of the arguments, the one that was checked. */
  execute(args: Arguments, context: ToolContext): Result | Promise<Result>;
}

export interface DecisionOptions {
  approvalGrant?: string | undefined;
}

export interface ActionOutcome {
  success: boolean;
  durationMs?: number | undefined;
  errorCode?: string | undefined;
}

export interface GuardDiagnostics {
  enabled: boolean;
  statefulControls: string[];
  store: { kind: string; distributed: boolean };
  deploymentInstances: number;
  distributedRequired: boolean;
  warnings: string[];
}

export interface Guard {
  readonly policy: PolicyDocument;
  readonly policyHash: string;
  readonly lockfile: Lockfile | undefined;
  /** Give it to the CLI as `--state-dir`. */
  readonly stateDir: string;
  /** These two cover its own store, and those of the durable runners that it has been given to. */
  readonly approvals: Approvals;
  readonly runs: StoredRuns;
  readonly audit: Audit;

  /** Wraps a function, so that each call is judged, recorded and filtered. */
  protectTool<Arguments, Result>(
    tool: ProtectedToolDefinition<Arguments, Result>,
  ): (args: Arguments, context?: ToolContext) => Promise<Awaited<Result>>;

  /** A dry run: it charges no quota and is not audited. A grant that it is given is used up. */
  evaluate(action: Action, options?: DecisionOptions): Promise<Decision>;
  /** Decides, charges and audits a call that the application then makes by itself. */
  authorize(action: Action, options?: DecisionOptions): Promise<Decision>;
  /** `authorize`, with a grant. */
  resume(action: Action, grant: string): Promise<Decision>;
  /** Charges and audits a call that `evaluate` has allowed. */
  commitRuntime(action: Action, decision: Decision): Promise<Decision>;
  /** Tells the breakers and the audit log how an authorised call ended. */
  recordOutcome(action: Action, outcome: ActionOutcome): Promise<void>;

  createApprovalRequest(action: Action, decision?: Decision): Promise<ApprovalRequest>;
  /** Gives the request to the provider. With none, the result is pending. */
  requestApproval(action: Action, decision?: Decision): Promise<ApprovalProviderResult>;

  /** Ends the configuration's MCP servers for good. They keep no process from exiting. */
  close(): Promise<void>;

  diagnostics(): GuardDiagnostics;
  lockedTool(
    serverId: string,
    name: string,
    endpoint?: string,
  ): Lockfile["servers"][number]["tools"][number] | undefined;
}
