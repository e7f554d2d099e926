// One decision, from a JavaScript action to a JavaScript result. Cedar is given the same rules
// preparsed, and no entities to read. Mantlet also hashes the action and scores its risk.

import assert from "node:assert/strict";
import { preparsePolicySet, statefulIsAuthorized } from "@cedar-policy/cedar-wasm/nodejs";
import { type Action, createGuard, type PolicyDocument, type PolicyRule } from "mantlet";
import type { GateRow, Side } from "./row.ts";

const LIMIT = 100;
const CALL = { amount: 20, currency: "EUR", orderId: "o-1042" };

/** Each tool has two rules: one allows small amounts, and one denies large ones. */
const toolsOf = (ruleCount: number) =>
  Array.from({ length: ruleCount / 2 }, (_, at) => `tool_${at}`);

function rulesFor(tool: string): PolicyRule[] {
  return [
    {
      id: `allow-${tool}`,
      effect: "allow",
      when: {
        "tool.name": tool,
        environment: "production",
        "arguments.amount": { lessThanOrEqual: LIMIT },
      },
    },
    {
      id: `deny-${tool}`,
      effect: "deny",
      when: { "tool.name": tool, "arguments.amount": { greaterThan: 10 * LIMIT } },
    },
  ];
}

function cedarRulesFor(tool: string): string {
  const scope = `(principal, action == Action::"${tool}", resource)`;
  return `permit${scope} when { context.environment == "production" && context.arguments.amount <= ${LIMIT} };
    forbid${scope} when { context.arguments.amount > ${10 * LIMIT} };`;
}

function mantlet(ruleCount: number): Side {
  const tools = toolsOf(ruleCount);
  const policy: PolicyDocument = {
    schemaVersion: "1",
    mode: "enforce",
    defaultEffect: "deny",
    rules: tools.flatMap(rulesFor),
  };
  const action: Action = {
    id: "call-1",
    principal: { id: "u-1", type: "user" },
    agent: { id: "support" },
    environment: "production",
    server: { id: "shop", transport: "function" },
    tool: { name: `tool_${tools.length - 1}`, capabilities: ["finance.refund"] },
    arguments: CALL,
  };
  return {
    name: `${ruleCount.toLocaleString("en")} rules`,
    async prepare() {
      const guard = await createGuard({ policy });
      const decide = () => guard.evaluate(action);
      assert.equal((await decide()).ruleId, `allow-${action.tool.name}`);
      return decide;
    },
  };
}

const cedar: Side = {
  name: "cedar-wasm",
  async prepare() {
    const tools = toolsOf(10);
    const parsed = preparsePolicySet("rules", {
      staticPolicies: tools.map(cedarRulesFor).join("\n"),
    });
    assert.equal(parsed.type, "success");
    const request = {
      principal: { type: "User", id: "u-1" },
      action: { type: "Action", id: `tool_${tools.length - 1}` },
      resource: { type: "Server", id: "shop" },
      context: { environment: "production", arguments: CALL },
      preparsedPolicySetId: "rules",
      entities: [],
    };
    const decide = () => statefulIsAuthorized(request);
    const answer = decide();
    assert.equal(answer.type === "success" && answer.response.decision, "allow");
    return decide;
  },
};

export const rows: GateRow[] = [
  { title: "One decision, 10 rules", subject: mantlet(10), peer: cedar, target: 1 / 5 },
  {
    title: "One decision, 1,000 rules over 500 tools",
    subject: mantlet(1000),
    peer: mantlet(10),
    target: 2,
  },
];
