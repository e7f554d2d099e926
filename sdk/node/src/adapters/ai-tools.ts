// Guards the AI SDK's tools, for both `mantlet/ai` and `mantlet/dvar`. It does not import the SDK.

import { isObject } from "../options.ts";
import { type ExecutionOptions, isApproved } from "./ai-messages.ts";
import { type Call, Gateway, type GatewaySettings } from "./gateway.ts";
import { type JsonSchema, parseInput, readInputSchema } from "./schemas.ts";

/** As much of a tool as the adapter reads. */
export interface AiTool {
  inputSchema?: unknown;
  isProviderExecuted?: boolean;
  needsApproval?: boolean | ((input: unknown, options: ExecutionOptions) => unknown);
  execute?: (input: unknown, options: ExecutionOptions) => unknown;
}

export interface AiSettings
  extends Omit<GatewaySettings<AiTool, ExecutionOptions>, "framework" | "schema"> {
  /** A JSON Schema to check in place of the tool's own. */
  schema?: JsonSchema | undefined;
  /** Whether the tool's `needsApproval` is left as it is, and the policy never asks through it. */
  keepsNeedsApproval?: boolean | undefined;
}

export const FRAMEWORK = "vercel-ai-sdk";

/** These go by `execute`, which a copy of a tool keeps. */
const origins = new WeakMap<object, { tool: AiTool; settings: AiSettings }>();
const codeTools = new WeakSet<object>();

/** For a tool that `protect` made, what it was made from. */
export function originOf(tool: AiTool): { tool: AiTool; settings: AiSettings } | undefined {
  return tool.execute && origins.get(tool.execute);
}

export function markAsCodeTool(execute: object): void {
  codeTools.add(execute);
}

export function entriesOf(tools: unknown): [string, AiTool][] {
  if (!isObject(tools)) throw new TypeError("The tools must be an object of tools, by name.");
  return Object.entries(tools) as [string, AiTool][];
}

/** Why the gate cannot stand before this tool, if it cannot. */
export function obstacleIn(name: string, tool: AiTool): string | undefined {
  if (!isObject(tool as unknown)) throw new TypeError(`The tool ${name} must be an object.`);
  if (tool.isProviderExecuted) return "the model's provider runs it";
  if (typeof tool.execute !== "function") return "it has no execute function";
  if (codeTools.has(tool.execute)) return "it is a codeModeTool, which takes a guard of its own";
  return undefined;
}

export function wantsApproval(tool: AiTool, input: unknown, options: ExecutionOptions): unknown {
  return typeof tool.needsApproval === "function"
    ? tool.needsApproval(input, options)
    : tool.needsApproval;
}

/** Runs a tool. The result of one that streams is the last value that it yields. */
export async function resultOf(
  tool: AiTool,
  input: unknown,
  options: ExecutionOptions,
): Promise<unknown> {
  const result = tool.execute?.(input, options);
  if (!(Symbol.asyncIterator in Object(result))) return await result;
  let last: unknown;
  for await (const value of result as AsyncIterable<unknown>) last = value;
  return last;
}

/** The SDK must be handed a stream at once, and so before the gate lets the tool be called. */
function isStreaming(tool: AiTool): boolean {
  return Object(tool.execute)[Symbol.toStringTag] === "AsyncGeneratorFunction";
}

export function protect(name: string, tool: AiTool, settings: AiSettings): AiTool {
  const schema =
    settings.schema === undefined
      ? readInputSchema(tool.inputSchema)
      : { accepted: settings.schema };
  const gateway = new Gateway(name, tool, {
    ...settings,
    framework: FRAMEWORK,
    schema: schema.accepted,
  });

  // The input is what the SDK has parsed. If a transform made it, the validator may refuse it.
  async function callOf(
    input: unknown,
    execution: ExecutionOptions,
  ): Promise<Call<ExecutionOptions>> {
    const isValidated = schema.parse !== undefined && (await parseInput(schema, input)).success;
    if (settings.keepsNeedsApproval) return { id: undefined, input, execution, isValidated };
    const { toolCallId: id, abortSignal: signal } = execution ?? {};
    return { id, input, execution, signal, isValidated, isApproved: isApproved(execution ?? {}) };
  }

  async function needsApproval(input: unknown, options: ExecutionOptions): Promise<boolean> {
    const call = await callOf(input, options);
    // The SDK asks again when the answer arrives. To announce it would reopen a spent approval.
    if (call.isApproved) return true;
    return await gateway.needsApproval(call, () => wantsApproval(tool, input, options));
  }

  async function run(input: unknown, options: ExecutionOptions): Promise<unknown> {
    const call = await callOf(input, options);
    return await gateway.call(call, (checked) => resultOf(tool, checked, options));
  }

  async function* stream(input: unknown, options: ExecutionOptions): AsyncGenerator<unknown> {
    const start = (checked: unknown) => tool.execute?.(checked, options) as AsyncIterable<unknown>;
    yield* gateway.stream(await callOf(input, options), start);
  }

  const execute = isStreaming(tool) ? stream : run;
  origins.set(execute, { tool, settings });
  return { ...tool, execute, ...(!settings.keepsNeedsApproval && { needsApproval }) };
}
