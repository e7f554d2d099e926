import type { Tool, ToolExecutionOptions } from "ai";
import type { Guard } from "../../guard/interface.ts";
import type { RunLimits } from "../../types.ts";
import type { CallDescription } from "../options.ts";

export interface CodeModeOptions extends CallDescription<Tool, ToolExecutionOptions<unknown>> {
  /** By default, that of the protected tools, or else one that allows and audits every call. */
  guard?: Guard | undefined;
  limits?: RunLimits | undefined;
}

/** It has one of the two. */
export interface CodeModeInput {
  code?: string;
  /** From a result whose status is "waiting". */
  resume?: string;
}

export interface WaitingCall {
  tool: string;
  /** What the tool will receive. */
  input: unknown;
  /** Its id in the inbox. It has none if only the tool's own `needsApproval` asks. */
  approvalId?: string;
}

export interface CodeModeError {
  name: string;
  message: string;
  /** In the model's own code, from 1. */
  line?: number;
  column?: number;
}

export type CodeModeOutput = { console?: string } & (
  | { status: "completed"; value?: unknown }
  | {
      status: "failed";
      error: CodeModeError;
      /** How often each tool ran to its end before that. */
      finishedCalls?: Record<string, number>;
    }
  | { status: "waiting"; resume: string; message: string; calls?: WaitingCall[] }
);

/** The context of each tool that wants one, by its name. */
type ToolContexts = Record<string, unknown> | undefined;

export type CodeModeTool = Tool<CodeModeInput, CodeModeOutput, ToolContexts> & {
  /** The calls that a yes to this approval request lets go ahead. Any process can ask. */
  waitingCalls(toolCall: { toolCallId: string; input: unknown }): Promise<WaitingCall[]>;
  /** For the SDK's `toolApproval` option. It names the waiting calls in the request's `reason`. */
  toolApproval(
    input: CodeModeInput,
    options: { toolCallId: string; messages: unknown[]; toolContext?: unknown },
  ): Promise<{ type: "user-approval"; reason: string } | undefined>;
};
