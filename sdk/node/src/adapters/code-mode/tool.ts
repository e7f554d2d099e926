import { jsonSchema, type Tool, type ToolSet } from "ai";
import { createGuard } from "../../guard/guard.ts";
import type { Guard } from "../../guard/interface.ts";
import { internalsOf } from "../../guard/internals.ts";
import { isObject } from "../../options.ts";
import type { ExecutionOptions } from "../ai-messages.ts";
import {
  type AiSettings,
  type AiTool,
  entriesOf,
  markAsCodeTool,
  obstacleIn,
  originOf,
} from "../ai-tools.ts";
import { checkDescription } from "../options.ts";
import { Callee } from "./callee.ts";
import { describe, INPUT_SCHEMA } from "./description.ts";
import { Hooks } from "./hooks.ts";
import { createProgramRunner, Programs } from "./programs.ts";
import type { CodeModeInput, CodeModeOptions, CodeModeTool } from "./types.ts";

interface Member {
  name: string;
  tool: AiTool;
  settings: Partial<AiSettings>;
}

/** A protected tool is unwrapped, so that its calls pass the gate only once. */
function toMember(name: string, given: AiTool, options: CodeModeOptions): Member {
  const obstacle = obstacleIn(name, given);
  if (obstacle !== undefined) {
    throw new TypeError(
      `A program cannot call ${name}, since ${obstacle}. Offer it beside this tool.`,
    );
  }
  const { tool = given, settings } = originOf(given) ?? {};
  const overrides = Object.entries(options).filter(([, value]) => value !== undefined);
  return { name, tool, settings: { ...settings, ...Object.fromEntries(overrides) } };
}

function guardOf(tools: [string, AiTool][], options: CodeModeOptions): Guard | undefined {
  const guards = new Set([
    options.guard,
    ...tools.map(([, tool]) => originOf(tool)?.settings.guard),
  ]);
  guards.delete(undefined);
  if (guards.size > 1) throw new TypeError("The tools of one program must share one guard.");
  const [guard] = guards;
  if (guard !== undefined) internalsOf(guard);
  return guard;
}

const ALLOW_ALL = { schemaVersion: "1", mode: "enforce", defaultEffect: "allow" } as const;

let defaultGuard: Promise<Guard> | undefined;

function openDefaultGuard(): Promise<Guard> {
  defaultGuard ??= createGuard({ policy: ALLOW_ALL }).catch((failure) => {
    defaultGuard = undefined;
    throw failure;
  });
  return defaultGuard;
}

/** Models that must fill in every member give null or "" for the one that they do not mean. */
function validate(value: unknown) {
  const given = isObject(value) ? [value.code, value.resume].filter(Boolean) : [];
  if (given.length === 1 && typeof given[0] === "string") {
    return { success: true as const, value: value as CodeModeInput };
  }
  return { success: false as const, error: new TypeError("Give code or resume, as a string.") };
}

/** One tool that runs the model's program in the jail, where it can call all of `tools`. */
export function codeModeTool(tools: ToolSet, options: CodeModeOptions = {}): CodeModeTool {
  checkDescription(options, ["guard", "limits"]);
  const entries = entriesOf(tools);
  const members = entries.map(([name, tool]) => toMember(name, tool, options));
  const runner = createProgramRunner(options.limits);
  const context = options.context ?? members[0]?.settings.context ?? {};

  function assemble(guard: Guard): Programs {
    const callees = new Map<string, Callee>();
    for (const { name, tool, settings } of members) {
      callees.set(name, new Callee(name, tool, { ...settings, guard }));
    }
    return new Programs(runner, internalsOf(guard), context, callees);
  }
  const guard = guardOf(entries, options);
  let programs = guard && assemble(guard);
  const hooks = new Hooks(
    async () => (programs ??= assemble(await openDefaultGuard())),
    [context.principal?.id, context.tenant?.id, context.session?.id],
  );

  const execute = (input: CodeModeInput, execution: ExecutionOptions) =>
    hooks.execute(input, execution);
  markAsCodeTool(execute);
  return {
    description: describe(members.map(({ name, tool }) => [name, tool as Tool])),
    inputSchema: jsonSchema<CodeModeInput>(INPUT_SCHEMA, { validate }),
    onInputAvailable: ({ input, abortSignal }) => hooks.onInputAvailable(input, abortSignal),
    needsApproval: (input, execution) => hooks.needsApproval(input, execution),
    execute,
    waitingCalls: ({ input, toolCallId }) => hooks.waitingCalls(input as CodeModeInput, toolCallId),
    async toolApproval(input, { toolCallId, messages, toolContext: context }) {
      const execution = { toolCallId, messages, context } as ExecutionOptions;
      if (!(await hooks.needsApproval(input, execution))) return undefined;
      return { type: "user-approval", reason: await hooks.reasonFor(input, toolCallId) };
    },
  };
}
