// The AI SDK's adapter, under Dvar's names.

import type { Guard } from "../guard/interface.ts";
import { internalsOf } from "../guard/internals.ts";
import type { ExecutionOptions } from "./ai-messages.ts";
import { type AiSettings, type AiTool, entriesOf, obstacleIn, protect } from "./ai-tools.ts";
import { type CallDescription, checkDescription } from "./options.ts";

export interface VercelAISDKOptions<Tool = unknown>
  extends CallDescription<Tool, ExecutionOptions> {
  runtime: Guard;
  /** A JSON Schema to check in place of the tool's own schema. */
  toDvarInputSchema?: ((toolName: string, tool: Tool) => object | boolean | undefined) | undefined;
  /** Whether the policy asks for approval through the SDK. Default true. */
  composeNeedsApproval?: boolean | undefined;
}

function check<Tool>(options: VercelAISDKOptions<Tool>): void {
  checkDescription(options, ["runtime", "toDvarInputSchema", "composeNeedsApproval"]);
  internalsOf(options.runtime);
}

export function protectVercelAISDKTool<Tool extends object>(
  name: string,
  tool: Tool,
  options: VercelAISDKOptions<Tool>,
): Tool {
  check(options);
  const obstacle = obstacleIn(name, tool as AiTool);
  if (obstacle !== undefined) {
    // Dvar accepts such a tool, so an application that has one must go on working.
    const code = "MANTLET_UNGUARDED_TOOL";
    process.emitWarning(`The tool ${name} is not guarded, since ${obstacle}.`, { code });
    return { ...tool };
  }
  const { runtime, toDvarInputSchema, composeNeedsApproval, ...description } = options;
  const settings = {
    ...description,
    guard: runtime,
    schema: toDvarInputSchema?.(name, tool),
    keepsNeedsApproval: composeNeedsApproval === false,
    asksWhenMonitoring: true,
  };
  return protect(name, tool as AiTool, settings as AiSettings) as Tool;
}

export function protectVercelAISDKTools<Tools extends Record<string, object>>(
  tools: Tools,
  options: VercelAISDKOptions<Tools[keyof Tools]>,
): Tools {
  check(options);
  const entries = entriesOf(tools) as [string, Tools[keyof Tools]][];
  const guarded = entries.map(([name, tool]) => [
    name,
    protectVercelAISDKTool(name, tool, options),
  ]);
  return Object.fromEntries(guarded);
}
