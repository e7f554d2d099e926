import type { ActionContext } from "../../guard/types.ts";
import type { RunCompletedResult, RunInput, RunLimits } from "../../types.ts";
import type {
  ApprovalOptions,
  PersonInterruption,
  UnknownOutcomeInterruption,
} from "../approvals.ts";
import type { ServerGuard } from "../guard/types.ts";

export interface ServerRunnerOptions {
  limits?: RunLimits | undefined;
  /** Who is calling, as far as the token lets a request say. */
  context?: ActionContext | undefined;
  /** Only its context counts: every run passes its server's gate. */
  guard?: ServerGuard | undefined;
}

export interface ServerResumeInput
  extends Pick<RunInput, "hostFunctions" | "onConsole" | "abortSignal" | "resolutions">,
    ApprovalOptions {
  /** How long to wait for a server that has gone away in mid-run. Default 60,000. */
  reconnectMs?: number | undefined;
}

export interface ServerRunInput
  extends Pick<RunInput, "source" | "input" | "limits" | "context" | "continuation" | "onStart">,
    ServerResumeInput {
  /** Stored with the run. */
  metadata?: Record<string, unknown> | undefined;
}

export interface ServerInterruptedResult {
  status: "interrupted";
  runId: string;
  /** The run's id again. Without a token of the run's principal it is worth nothing. */
  continuation: string;
  interruptions: (PersonInterruption | UnknownOutcomeInterruption)[];
}

export type ServerRunResult<Output = unknown> =
  RunCompletedResult<Output> | ServerInterruptedResult;

export interface ServerRunner {
  /** Host functions are called in this process. Rejects with a RunError if the program fails. */
  run<Output = unknown>(input: ServerRunInput): Promise<ServerRunResult<Output>>;
  /** Takes a run that waited as far as it can go, from any process. */
  resume<Output = unknown>(
    runId: string,
    input?: ServerResumeInput,
  ): Promise<ServerRunResult<Output>>;
}
