import type { Guard, ToolContext } from "../guard/interface.ts";
import { internalsOf } from "../guard/internals.ts";
import type { Decision, Server } from "../guard/types.ts";
import { checkFunctions, checkKeys, isObject } from "../options.ts";
import type { InboxOptions } from "./inbox.ts";

export interface ToolCallInfo<Tool, Execution> {
  toolName: string;
  tool: Tool;
  input: unknown;
  /** What the framework says about the call. */
  executionOptions: Execution;
}

/** How a framework's tools, and their calls, appear to the policy. */
export interface CallDescription<Tool, Execution> {
  /** Who is calling. Each member overrides the guard's. */
  context?: ToolContext | undefined;
  /** Each member overrides `context`. An approval holds only while the answer stays the same. */
  contextResolver?:
    | ((call: ToolCallInfo<Tool, Execution>) => ToolContext | PromiseLike<ToolContext>)
    | undefined;
  namespace?: string | undefined;
  /** By default `{id: "local", transport: "function"}`. */
  server?: Server | undefined;
  capabilities?: string[] | ((toolName: string, tool: Tool) => string[] | undefined) | undefined;
  /** Hears why a call waits, goes ahead or is denied. */
  onDecision?: ((decision: Decision) => unknown) | undefined;
}

export interface ProtectOptions<Tool, Execution>
  extends CallDescription<Tool, Execution>,
    InboxOptions {
  guard: Guard;
  /** Tools to hand back as they are. Any other that cannot be guarded is an error. */
  unguarded?: readonly string[] | undefined;
}

const DESCRIPTION_KEYS = [
  "context",
  "contextResolver",
  "namespace",
  "server",
  "capabilities",
  "onDecision",
];

function isTextList(value: unknown): value is string[] {
  return Array.isArray(value) && value.every((item) => typeof item === "string");
}

export function checkDescription<Tool, Execution>(
  options: CallDescription<Tool, Execution>,
  otherKeys: string[],
): void {
  checkKeys("The options", options, [...otherKeys, ...DESCRIPTION_KEYS]);
  const { context = {}, namespace = "", server, capabilities = [] } = options;
  if (!isObject(context)) {
    throw new TypeError("context must be an object. Give a function as contextResolver.");
  }
  if (typeof namespace !== "string") throw new TypeError("namespace must be a string.");
  if (server !== undefined && typeof server?.id !== "string") {
    throw new TypeError("server must be {id, transport?}.");
  }
  if (typeof capabilities !== "function" && !isTextList(capabilities)) {
    throw new TypeError("capabilities must be a list of strings, or a function that returns one.");
  }
  checkFunctions(options, ["contextResolver", "onDecision"]);
}

export function checkProtectOptions<Tool, Execution>(
  options: ProtectOptions<Tool, Execution>,
): void {
  checkDescription(options, ["guard", "unguarded", "onApproval", "waitForApproval"]);
  internalsOf(options.guard);
  checkFunctions(options, ["onApproval"]);
  if (typeof (options.waitForApproval ?? false) !== "boolean") {
    throw new TypeError("waitForApproval must be true or false.");
  }
  if (options.onApproval !== undefined && options.waitForApproval === false) {
    throw new TypeError("onApproval hears only of calls that wait. Use onDecision for the others.");
  }
  if (!isTextList(options.unguarded ?? [])) {
    throw new TypeError("unguarded must be a list of tool names.");
  }
}

export function unguardable(name: string, why: string): TypeError {
  return new TypeError(
    `The tool ${name} cannot be guarded, since ${why}. To offer it all the same, list it in the option unguarded.`,
  );
}
