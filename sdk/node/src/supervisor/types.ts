import type { Action, ActionContext, Decision } from "../guard/types.ts";

/** What the options state for every executable, and an entry for its own. */
export interface CommandLimits {
  /** Default 30,000. */
  timeoutMs?: number;
  /** For each stream. Default 1 MiB. */
  maxOutputBytes?: number;
  maxStdoutBytes?: number;
  maxStderrBytes?: number;
  /** Without it, any variable may be set but those of the loader. */
  envAllowlist?: readonly string[];
  envDenylist?: readonly string[];
  /** Default false. */
  network?: boolean;
}

/** An executable matches if it has each of the first five that is stated. */
export interface AllowedExecutable extends CommandLimits {
  command?: string;
  realpath?: string;
  sha256?: string;
  packageName?: string;
  packageVersion?: string;
  id?: string;
  args?: {
    maxCount?: number;
    /** Patterns, which are not anchored. */
    allow?: readonly string[];
    deny?: readonly string[];
    validatePathArguments?: boolean;
  };
  cwdRoots?: readonly string[];
}

export interface SupervisorPolicy extends CommandLimits {
  /** Nothing else runs. */
  allowedExecutables?: readonly AllowedExecutable[];
  /** Another name for `allowedExecutables`. */
  executables?: readonly AllowedExecutable[];
  /** Default true. */
  requireAbsoluteCommand?: boolean;
  /** True refuses every command. */
  allowShell?: boolean;
  defaultTimeoutMs?: number;
  maxTimeoutMs?: number;
  env?: { inherit?: boolean };
  filesystem?: {
    cwdRoots?: readonly string[];
    pathArgumentRoots?: readonly string[];
    readRoots?: readonly string[];
    denyRoots?: readonly string[];
  };
  /** Has no effect: a violation always throws. */
  onViolation?: unknown;
}

export interface SupervisorOptions {
  policy: SupervisorPolicy;
  /** What `createGuard` resolves to. It judges and records each command, and filters its output. */
  guard?: object | undefined;
  /** Another name for `guard`. */
  runtime?: object | undefined;
}

export interface ExecutableIdentity {
  command: string;
  realpath: string;
  sha256: string;
  sizeBytes: number;
  mode: number;
  mtimeMs: number;
  packageJsonPath?: string;
  packageName?: string;
  packageVersion?: string;
  packageLockPath?: string;
  packageIntegrity?: string;
}

export interface CommandRequest {
  command: string;
  args?: readonly string[] | undefined;
  /** Default: the application's. */
  cwd?: string | undefined;
  env?: Record<string, string | undefined> | undefined;
  stdin?: string | Uint8Array | undefined;
  /** These two cannot exceed the policy's. */
  timeoutMs?: number | undefined;
  maxOutputBytes?: number | undefined;
  context?: (ActionContext & { approvalGrant?: string | undefined }) | undefined;
  /** What the guard's policy sees as `tool.name` and `tool.capabilities`. */
  toolName?: string | undefined;
  capabilities?: readonly string[] | undefined;
  approvalGrant?: string | undefined;
  /** Ends the whole process tree. `run` then rejects with the signal's reason. */
  abortSignal?: AbortSignal | undefined;
}

export interface CommandResult {
  status: "completed" | "timeout" | "output_limit";
  /** Null if a signal ended it. */
  exitCode: number | null;
  signal: string | null;
  stdout: string;
  stderr: string;
  durationMs: number;
  /** Says which limit ended it. */
  message?: string;
  executable: ExecutableIdentity;
  action: Action;
  /** Present with a guard. */
  decision?: Decision;
}

export interface Supervisor {
  inspect(command: string): Promise<ExecutableIdentity>;
  /** Resolves once no process of the command is left, whatever its exit code. */
  run(request: CommandRequest): Promise<CommandResult>;
}
