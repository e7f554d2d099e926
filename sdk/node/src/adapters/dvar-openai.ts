// Dvar's helpers for @openai/agents. They enforce nothing: `mantlet/openai-agents` does.

import type { Action, Decision } from "../guard/types.ts";
import { checkKeys } from "../options.ts";

type Awaitable<Value> = Value | PromiseLike<Value>;

export interface OpenAIAgentsApprovalOptions<Context, Input> {
  evaluate(action: Action): Awaitable<Decision>;
  /** It receives what the framework gives to `needsApproval`. */
  toAction(context: Context, input: Input, callId?: string): Awaitable<Action>;
  onDecision?: ((decision: Decision) => unknown) | undefined;
}

export interface OpenAIAgentsResolution {
  status: "approved" | "rejected";
  /** Whether it holds for the tool's later calls in this run. */
  always?: boolean | undefined;
  /** What the model is told of a rejection. */
  message?: string | undefined;
}

/** As much of a RunState as is used. */
export interface OpenAIAgentsState<Interruption> {
  approve(interruption: Interruption, options?: { alwaysApprove?: boolean }): unknown;
  reject(
    interruption: Interruption,
    options?: { alwaysReject?: boolean; message?: string },
  ): unknown;
}

/** Makes a tool's `needsApproval`. It is false for a denied call, which then runs if unguarded. */
export function createOpenAIAgentsNeedsApproval<Context = unknown, Input = unknown>(
  options: OpenAIAgentsApprovalOptions<Context, Input>,
): (context: Context, input: Input, callId?: string) => Promise<boolean> {
  checkKeys("The options", options, ["evaluate", "toAction", "onDecision"]);
  if (typeof options.evaluate !== "function" || typeof options.toAction !== "function") {
    throw new TypeError("evaluate and toAction must be functions.");
  }
  return async (context, input, callId) => {
    const decision = await options.evaluate(await options.toAction(context, input, callId));
    await options.onDecision?.(decision);
    const { effect, observedEffect } = decision;
    return effect === "require_approval" || observedEffect === "would_require_approval";
  };
}

export function applyOpenAIAgentsApproval<Interruption>(
  state: OpenAIAgentsState<Interruption>,
  interruption: Interruption,
  { status, always, message }: OpenAIAgentsResolution,
): void {
  if (status === "approved") {
    state.approve(interruption, { ...(always !== undefined && { alwaysApprove: always }) });
  } else if (status === "rejected") {
    state.reject(interruption, {
      ...(always !== undefined && { alwaysReject: always }),
      ...(message !== undefined && { message }),
    });
  } else {
    throw new TypeError('The status of a resolution must be "approved" or "rejected".');
  }
}

/** Asks `resolver` about one interruption at a time. */
export async function resolveOpenAIAgentsInterruptions<Interruption>(
  state: OpenAIAgentsState<Interruption>,
  interruptions: readonly Interruption[],
  resolver: (interruption: Interruption) => Awaitable<OpenAIAgentsResolution>,
): Promise<void> {
  for (const interruption of interruptions) {
    applyOpenAIAgentsApproval(state, interruption, await resolver(interruption));
  }
}
