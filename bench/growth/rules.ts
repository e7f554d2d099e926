import assert from "node:assert/strict";
import type { Action, Guard, PolicyRule } from "mantlet";
import type { Operation } from "./operation.ts";
import { CONTEXT, newGuard, newStorePath } from "./setup.ts";

const DECISIONS = 100;
const ACTION: Action = {
  ...CONTEXT,
  id: "call-1",
  server: { id: "shop", transport: "function" },
  tool: { name: "tool_0" },
  arguments: { amount: -1 },
};

/** None matches the action, so each that is for its tool must be tried. */
function rulesOf(count: number, toolOf: (at: number) => string): PolicyRule[] {
  return Array.from({ length: count }, (_, at) => ({
    id: `rule-${at}`,
    effect: "deny",
    when: { "tool.name": toolOf(at), "arguments.amount": { greaterThan: at } },
  }));
}

const ownTool = (at: number) => `tool_${at}`;
const oneTool = () => ACTION.tool.name;

async function decide(guard: Guard, times: number): Promise<void> {
  for (let count = 0; count < times; count++) {
    assert.equal((await guard.evaluate(ACTION)).effect, "allow");
  }
}

function loading(toolOf: typeof ownTool): Operation["prepare"] {
  return async (size, resources) => {
    const store = newStorePath(resources);
    const rules = rulesOf(size, toolOf);
    return async () => decide(await newGuard(store, rules), 1);
  };
}

function deciding(toolOf: typeof ownTool): Operation["prepare"] {
  return async (size, resources) => {
    const guard = await newGuard(newStorePath(resources), rulesOf(size, toolOf));
    return () => decide(guard, DECISIONS);
  };
}

export const operations: Operation[] = [
  { title: "Load n rules, each for a tool of its own", size: 500, prepare: loading(ownTool) },
  { title: "Load n rules for one tool", size: 500, prepare: loading(oneTool) },
  {
    title: `${DECISIONS} decisions, beside n rules for other tools`,
    size: 500,
    isSameWork: true,
    prepare: deciding(ownTool),
  },
  { title: `${DECISIONS} decisions, by n rules each`, size: 500, prepare: deciding(oneTool) },
];
