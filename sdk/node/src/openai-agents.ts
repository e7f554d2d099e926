// The guard for @openai/agents.

import type { Tool } from "@openai/agents";
import { type AgentExecution, type AgentTool, protect } from "./adapters/openai-tools.ts";
import { checkProtectOptions, type ProtectOptions, unguardable } from "./adapters/options.ts";

export type ProtectToolsOptions = ProtectOptions<AgentTool, AgentExecution>;

/** Copies function tools, so that each call passes the gate. An approval is an interruption. */
// biome-ignore lint/suspicious/noExplicitAny: a tool may take any context.
export function protectTools<Given extends Tool<any>>(
  tools: readonly Given[],
  options: ProtectToolsOptions,
): Given[] {
  checkProtectOptions(options);
  if (!Array.isArray(tools as unknown)) throw new TypeError("The tools must be an array.");
  return tools.map((tool) => {
    if (typeof tool?.name !== "string") throw new TypeError("Each tool must be made by tool().");
    if (options.unguarded?.includes(tool.name)) return tool;
    if (tool.type !== "function") throw unguardable(tool.name, "it is not a function tool");
    return protect(tool, options) as Given;
  });
}
