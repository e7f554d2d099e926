// Guards a function tool of @openai/agents.

import { randomUUID } from "node:crypto";
import type { FunctionTool, RunContext } from "@openai/agents";
// A tool's parser is private to it. The framework's own runners reach it through these.
import {
  prepareFunctionToolInput,
  setFunctionToolPreparedInput,
} from "@openai/agents-core/utils/internal";
import { DvarError } from "../guard/errors.ts";
import { type Call, Gateway } from "./gateway.ts";
import { digest, swapNote } from "./notes.ts";
import type { ProtectOptions } from "./options.ts";
import { describeInvalidInput } from "./schemas.ts";

// biome-ignore lint/suspicious/noExplicitAny: the framework's own type for any function tool.
export type AgentTool = FunctionTool<any, any, any>;
type Details = Parameters<AgentTool["invoke"]>[2];

export interface AgentExecution {
  runContext: RunContext;
  callId: string | undefined;
}

/** All that shows of an exception, once the framework's default `errorFunction` has caught it. */
const CAUGHT_FAILURE = "An error occurred while running the tool. Please try again.";

class InvalidInput extends Error {}

function admitsNull(schema: unknown): boolean {
  const { type, anyOf } = Object(schema);
  return [type].flat().includes("null") || (Array.isArray(anyOf) && anyOf.some(admitsNull));
}

/** Strict mode makes an optional member required and nullable, and its parser drops the null. */
function restoreOptional(_key: string, schema: unknown): unknown {
  const { properties, required } = Object(schema);
  if (properties === undefined || !Array.isArray(required)) return schema;
  return { ...Object(schema), required: required.filter((name) => !admitsNull(properties[name])) };
}

/** The framework checks input against Zod and its like, but not against a JSON Schema. */
function schemaToCheck(tool: AgentTool): object | undefined {
  const hasValidator = prepareFunctionToolInput(tool, "0")?.result.success === false;
  if (hasValidator) return undefined;
  return tool.strict
    ? JSON.parse(JSON.stringify(tool.parameters), restoreOptional)
    : tool.parameters;
}

/** The name under which a RunContext keeps the tool's approvals. */
function approvalKeyOf({ name, deferLoading }: AgentTool, namespace: string | undefined): string {
  if (namespace && namespace !== name) return JSON.stringify(["namespaced", namespace, name]);
  return deferLoading ? JSON.stringify(["deferred_top_level", name]) : name;
}

class AgentToolGuard {
  readonly #tool: AgentTool;
  readonly #gateway: Gateway<AgentTool, AgentExecution>;

  constructor(tool: AgentTool, options: ProtectOptions<AgentTool, AgentExecution>) {
    this.#tool = tool;
    const settings = { ...options, framework: "openai-agents", schema: schemaToCheck(tool) };
    this.#gateway = new Gateway(tool.name, tool, settings);
  }

  async needsApproval(runContext: RunContext, raw: unknown, callId?: string): Promise<boolean> {
    let call: Call<AgentExecution>;
    try {
      call = this.#callOf(JSON.stringify(raw), { runContext, callId });
    } catch (problem) {
      if (problem instanceof InvalidInput) return false;
      throw problem;
    }
    const toolWantsIt = () => this.#tool.needsApproval(runContext, call.input, callId);
    return await this.#gateway.needsApproval(call, toolWantsIt);
  }

  async invoke(runContext: RunContext, text: string, details: Details = {}): Promise<unknown> {
    let hasFailed = false;
    const execute = async (checked: unknown) => {
      const prepared = prepareFunctionToolInput(this.#tool, text);
      const result = { success: true as const, value: checked };
      if (prepared) setFunctionToolPreparedInput(details, { ...prepared, result });
      const output = await this.#tool.invoke(runContext, text, details);
      hasFailed = output === CAUGHT_FAILURE;
      // So that the audit log and the breakers hear of it.
      if (hasFailed) throw new Error(CAUGHT_FAILURE);
      return output;
    };
    try {
      const call = this.#callOf(text, { runContext, callId: details.toolCall?.callId });
      const isApproved = await this.#isApproved(call, details.toolCall?.namespace);
      return await this.#gateway.call({ ...call, isApproved, signal: details.signal }, execute);
    } catch (thrown) {
      if (hasFailed) return CAUGHT_FAILURE;
      if (!(thrown instanceof DvarError || thrown instanceof InvalidInput)) throw thrown;
      return await this.#refuse(runContext, thrown, details);
    }
  }

  /** Follows the framework's way with a rejected call, in which text cannot stand for typed output. */
  async #refuse(runContext: RunContext, error: Error, details: Details): Promise<unknown> {
    const { outputSchema, errorFunction } = this.#tool;
    if (outputSchema === undefined) return error instanceof DvarError ? `${error}` : error.message;
    if (!errorFunction) throw error;
    return await errorFunction(runContext, error, details);
  }

  /** The policy judges what the tool will receive, with its defaults and transforms. */
  #callOf(text: string, execution: AgentExecution): Call<AgentExecution> {
    const prepared = prepareFunctionToolInput(this.#tool, text);
    const result = prepared?.result ?? { success: true, value: JSON.parse(text) };
    if (!result.success)
      throw new InvalidInput(describeInvalidInput(this.#tool.name, result.error));
    return { id: execution.callId, input: result.value, execution };
  }

  async #isApproved(call: Call<AgentExecution>, namespace: string | undefined): Promise<boolean> {
    if (call.id === undefined) return false;
    const toolName = approvalKeyOf(this.#tool, namespace);
    const approves = (callId: string) =>
      call.execution.runContext.isToolApproved({ toolName, callId }) === true;
    if (!approves(call.id)) return false;
    if (!approves(randomUUID())) return true;

    // After `alwaysApprove` the framework skips `needsApproval`, so the call is announced here. That
    // happens once, or a replayed state would have its spent approval reopened.
    const context = await this.#gateway.contextOf(call.input, call.execution);
    const key = `openai-agents:${digest(toolName, call.id, call.input, context)}`;
    const isNew = (await swapNote(this.#gateway.guard, key, "announced")) === null;
    if (isNew) await this.#gateway.announce(call);
    return true;
  }
}

export function protect(
  tool: AgentTool,
  options: ProtectOptions<AgentTool, AgentExecution>,
): AgentTool {
  const guard = new AgentToolGuard(tool, options);
  return {
    ...tool,
    invoke: (runContext, text, details) => guard.invoke(runContext, text, details),
    needsApproval: (runContext, raw, callId) => guard.needsApproval(runContext, raw, callId),
  };
}
