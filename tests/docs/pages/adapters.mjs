import { CONTEXT, GUARD, POLICY } from "../props.mjs";

/** The model makes one call, and then has no more to say. */
const aiSdk = (toolName, input) => `${CONTEXT}
  import { MockLanguageModelV4 } from "ai/test";
  import { shop } from "${import.meta.resolve("../../node/guard/support/ai-loop.mjs")}";
  const { log, tools: { lookup, refund } } = shop();
  const messages = [{ role: "user", content: "Refund order 7" }];
  const input = JSON.stringify(${JSON.stringify(input)});
  const calls = [{ type: "tool-call", toolCallId: "1", toolName: "${toolName}", input }];
  const model = new MockLanguageModelV4({
    doGenerate: async () => ({
      finishReason: { unified: calls.length ? "tool-calls" : "stop" },
      content: calls.splice(0),
      usage: { inputTokens: {}, outputTokens: {} },
      warnings: [],
    }),
  });`;

const OPENAI_AGENTS = `${CONTEXT} ${GUARD}
  import { setDefaultModelProvider, setTracingDisabled, tool } from "@openai/agents";
  import { assistantMessage, functionCall, ScriptedModel } from "@openai/agents/testing";
  import { z } from "zod";
  setTracingDisabled(true);
  const call = functionCall("refund", { amount: 700 }, { callId: "1" });
  const model = new ScriptedModel([[call], [assistantMessage("Done")]]);
  setDefaultModelProvider({ getModel: () => model });
  const refund = tool({
    name: "refund",
    description: "Pays money back.",
    parameters: z.object({ amount: z.number() }),
    execute: ({ amount }) => console.log("refund", amount),
  });`;

export default (stage) => {
  stage.write({ "policy.yaml": POLICY });
  const after = "console.log(log.join());";
  let runAsTheModel;
  return {
    'protectTools } from "mantlet/ai"': {
      before: aiSdk("refund", { amount: 700 }),
      after,
      prints: /^refund 700$/m,
    },
    "codeModeTool(": ({ run }) => {
      runAsTheModel = (code, prints) => {
        const before = `import { generateText } from "ai"; ${GUARD} ${aiSdk("code", { code })}`;
        return run({ before, after, prints });
      };
      return runAsTheModel("return await tools.refund({ amount: 5 });", /^refund 5$/m);
    },
    // Its refund waits for an approval.
    "The model writes": ({ text }) => runAsTheModel(text, /^lookup 7$/m),
    "RunState.fromString": { before: OPENAI_AGENTS, prints: /^refund 700$/m },
  };
};
