import assert from "node:assert/strict";
import { test } from "node:test";
import {
  Agent,
  RunContext,
  Runner,
  RunState,
  RunToolApprovalItem,
  setTraceProcessors,
  setTracingDisabled,
  tool,
  toolNamespace,
  webSearchTool,
} from "@openai/agents";
import {
  assistantMessage,
  functionCall,
  modelResponder,
  ScriptedModel,
} from "@openai/agents/testing";
import { createOpenAIAgentsNeedsApproval, resolveOpenAIAgentsInterruptions } from "mantlet/dvar";
import { protectTools } from "mantlet/openai-agents";
import { z } from "zod";
import { APPROVER, context, FOR_APPROVERS, guardWith, SECRET } from "./support/adapters.mjs";

setTracingDisabled(true);
setTraceProcessors([]);
const runner = new Runner({ tracingDisabled: true });

function refundTool(log, options) {
  return tool({
    name: "refund",
    description: "Pays money back.",
    parameters: z.object({ amount: z.number() }),
    execute({ amount }) {
      log.push(amount);
      return `paid ${amount}`;
    },
    ...options,
  });
}

/** Its model calls `refund` with each input in turn, and then says what it was told. */
function agentWith(tools, inputs, namespace) {
  const reply = ({ request }) => {
    const results = [request.input].flat().filter(({ type }) => type === "function_call_result");
    const next = inputs[results.length];
    const callId = `call-${results.length}`;
    if (next !== undefined) return [functionCall("refund", next, { callId, namespace })];
    return [assistantMessage(results.map(({ output }) => output.text).join("\n"))];
  };
  const model = new ScriptedModel(Array.from({ length: 20 }, () => modelResponder(reply)));
  return new Agent({ name: "support", model, tools });
}

async function setUp(inputs, { policy, refund } = {}) {
  const guard = await guardWith(policy);
  const log = [];
  const agent = agentWith(protectTools([refundTool(log, refund)], { guard, context }), inputs);
  return { guard, log, agent, result: await runner.run(agent, "Help.") };
}

function approved({ state, interruptions }, options) {
  for (const interruption of interruptions) state.approve(interruption, options);
  return state.toString();
}

async function resume(agent, text) {
  return await runner.run(agent, await RunState.fromString(agent, text));
}

test("an allowed call runs, and a denial is read by the model", async () => {
  const { log, result } = await setUp([{ amount: 5 }, { amount: 5000 }]);
  assert.equal(result.finalOutput, "paid 5\nDvarDeniedError: Refunds stop at 1000.");
  assert.deepEqual(log, [5]);
});

test("an approval is an interruption, and a stored state runs the tool once", async () => {
  const { guard, log, result } = await setUp([{ amount: 500 }]);
  assert.deepEqual([result.interruptions.length, log], [1, []]);
  const state = approved(result);

  const other = await guardWith({}, { stateDir: guard.stateDir });
  const tools = protectTools([refundTool(log)], { guard: other, context });
  const agent = agentWith(tools, [{ amount: 500 }]);
  assert.equal((await resume(agent, state)).finalOutput, "paid 500");
  assert.match((await resume(agent, state)).finalOutput, /used already/);
  assert.deepEqual(log, [500]);
});

test("a streamed run is interrupted too, and a rejection runs nothing", async () => {
  const { log, agent } = await setUp([{ amount: 500 }]);
  const result = await runner.run(agent, "Help.", { stream: true });
  await result.completed;
  result.state.reject(result.interruptions[0], { message: "Not today." });
  assert.equal((await runner.run(agent, result.state)).finalOutput, "Not today.");
  assert.deepEqual(log, []);
});

test("alwaysApprove covers later calls, but neither a denial nor a replay", async () => {
  const { log, agent, result } = await setUp([200, 300, 5000].map((amount) => ({ amount })));
  const state = approved(result, { alwaysApprove: true });
  assert.match((await resume(agent, state)).finalOutput, /^paid 200\npaid 300\n.*Refunds stop/);
  await resume(agent, state);
  assert.deepEqual(log, [200, 300]);
});

test("a rule with approvers is decided in the inbox", async () => {
  const policy = { rules: FOR_APPROVERS };
  const { guard, agent, result } = await setUp([{ amount: 500 }], { policy });
  const state = approved(result);
  assert.match((await resume(agent, state)).finalOutput, /ApprovalRequired/);
  await guard.approvals.approve((await guard.approvals.list()).items[0].id, APPROVER);
  assert.equal((await resume(agent, state)).finalOutput, "paid 500");
});

test("the policy and the tool's own needsApproval both see the parsed input", async () => {
  const refund = {
    parameters: z.object({
      amount: z
        .number()
        .nullable()
        .overwrite((given) => given ?? 5000),
    }),
  };
  assert.match((await setUp([{ amount: null }], { refund })).result.finalOutput, /Refunds stop/);

  const needsApproval = async (_context, { amount }) => amount === 5000;
  const own = await setUp([{ amount: null }], {
    policy: { rules: [] },
    refund: { ...refund, needsApproval },
  });
  assert.deepEqual(own.log, []);
  assert.equal((await resume(own.agent, approved(own.result))).finalOutput, "paid 5000");
});

test("invalid input is explained, whatever the kind of schema, and asks nobody", async () => {
  const properties = { amount: { type: "number" }, note: { type: "string" } };
  const parameters = {
    type: "object",
    properties,
    required: ["amount"],
    additionalProperties: false,
  };
  const inputs = [{ amount: [] }, { amount: 5, note: null }];
  for (const refund of [{}, { parameters }]) {
    const { result } = await setUp(inputs, { refund });
    assert.match(result.finalOutput, /^.*amount.*number.*\npaid 5$/);
  }
});

test("results and errors are filtered", async () => {
  const execute = ({ amount }) => (amount === 1 ? { key: SECRET } : assert.fail(`bad ${SECRET}`));
  const refund = { execute, errorFunction: (_context, error) => error.message };
  const { result } = await setUp([{ amount: 1 }, { amount: 2 }], { refund });
  assert.equal(result.finalOutput, '{"key":"[REDACTED]"}\nbad [REDACTED]');

  const raising = setUp([{ amount: 2 }], { refund: { execute, errorFunction: null } });
  await assert.rejects(raising, /bad \[REDACTED\]/);
});

test("a failure that the framework catches still opens a breaker", async () => {
  const runtime = { circuitBreakers: [{ id: "shop", failureThreshold: 1, recoverySeconds: 600 }] };
  const refund = { execute: () => assert.fail("down") };
  const { result } = await setUp([{ amount: 1 }, { amount: 2 }], { policy: { runtime }, refund });
  assert.match(result.finalOutput, /^An error occurred.*\nDvarDeniedError/);
});

test("for a tool with typed output, its errorFunction words the denial", async () => {
  const refund = {
    outputSchema: z.object({ note: z.string() }),
    errorFunction: (_context, error) => ({ note: error.code }),
  };
  const { result } = await setUp([{ amount: 5000 }], { refund });
  assert.equal(result.finalOutput, '{"note":"policy.explicit_deny"}');
});

test("a tool in a namespace can be approved", async () => {
  const grouped = toolNamespace({ name: "shop", description: "Shop.", tools: [refundTool([])] });
  const tools = protectTools(grouped, { guard: await guardWith(), context });
  const agent = agentWith(tools, [{ amount: 500 }], "shop");
  const state = approved(await runner.run(agent, "Help."));
  assert.equal((await resume(agent, state)).finalOutput, "paid 500");
});

test("so can one that is loaded on demand", async () => {
  const tools = protectTools([refundTool([], { deferLoading: true })], {
    guard: await guardWith(),
    context,
  });
  const runContext = new RunContext();
  const toolCall = functionCall("refund", { amount: 500 }, { callId: "1", namespace: "refund" });
  assert.equal(await tools[0].needsApproval(runContext, { amount: 500 }, "1"), true);
  runContext.approveTool(new RunToolApprovalItem(toolCall, agentWith(tools, [])));
  assert.equal(await tools[0].invoke(runContext, toolCall.arguments, { toolCall }), "paid 500");
});

test("a hosted tool is an error, unless it is listed", async () => {
  const guard = await guardWith();
  const search = webSearchTool();
  assert.throws(() => protectTools([search], { guard }), /web_search cannot be guarded/);
  assert.equal(protectTools([search], { guard, unguarded: ["web_search"] })[0], search);
});

test("Dvar's helpers ask where the policy would, and pass on each answer", async () => {
  const { evaluate } = await guardWith({ mode: "monitor" });
  const toAction = (_context, input, id) => {
    const call = { server: { id: "local" }, tool: { name: "refund" }, arguments: input };
    return { id, ...context, ...call };
  };
  const log = [];
  const needsApproval = createOpenAIAgentsNeedsApproval({ evaluate, toAction });
  const inputs = [5, 200, 300, 400].map((amount) => ({ amount }));
  const agent = agentWith([refundTool(log, { needsApproval })], inputs);
  const answers = [
    { status: "rejected", message: "No." },
    { status: "approved", always: true },
  ];
  let result = await runner.run(agent, "Help.");
  for (const answer of answers) {
    await resolveOpenAIAgentsInterruptions(result.state, result.interruptions, () => answer);
    result = await runner.run(agent, result.state);
  }
  assert.equal(result.finalOutput, "paid 5\nNo.\npaid 300\npaid 400");
});

test("a no in the inbox holds when the framework asks about the call again", async () => {
  const { guard, log, agent, result } = await setUp([{ amount: 500 }]);
  await guard.approvals.deny((await guard.approvals.list()).items[0].id);
  const again = await resume(agent, result.state.toString());
  const last = again.interruptions.length > 0 ? await resume(agent, approved(again)) : again;
  assert.match(last.finalOutput, /ApprovalRejected/);
  assert.deepEqual(log, []);
});
