// The guard and code mode for the AI SDK.

import type { Tool, ToolExecutionOptions, ToolSet } from "ai";
import { type AiSettings, entriesOf, obstacleIn, protect } from "./adapters/ai-tools.ts";
import { checkProtectOptions, type ProtectOptions, unguardable } from "./adapters/options.ts";

export { codeModeTool } from "./adapters/code-mode/tool.ts";
export type * from "./adapters/code-mode/types.ts";

export type ProtectToolsOptions = ProtectOptions<Tool, ToolExecutionOptions<unknown>>;

/** Copies the tools, so that each call passes the gate. An approval is the SDK's own. */
export function protectTools<Tools extends ToolSet>(
  tools: Tools,
  options: ProtectToolsOptions,
): Tools {
  checkProtectOptions(options);
  const entries = entriesOf(tools).map(([name, tool]) => {
    if (options.unguarded?.includes(name)) return [name, tool];
    const obstacle = obstacleIn(name, tool);
    if (obstacle !== undefined) throw unguardable(name, obstacle);
    return [name, protect(name, tool, options as AiSettings)];
  });
  return Object.fromEntries(entries);
}
