// A script that stands in for a model, so that no API key is needed. It refunds whatever it is
// asked to, and repeats what the tool told it.

import { MockLanguageModelV4 } from "ai/test";

type Prompt = MockLanguageModelV4["doGenerateCalls"][number]["prompt"];
type Reply = Awaited<ReturnType<MockLanguageModelV4["doGenerate"]>>["content"][number];

function call(toolName: string, input: object): Reply {
  const toolCallId = crypto.randomUUID();
  return { type: "tool-call", toolCallId, toolName, input: JSON.stringify(input) };
}

function replyTo(prompt: Prompt): Reply {
  const parts = prompt.flatMap((message) =>
    message.role === "system" ? [] : [...message.content],
  );
  const why = parts.find((part) => part.type === "text")?.text ?? "";
  const orderId = Number(/order (\d+)/i.exec(why)?.[1]);
  const last = parts.findLast((part) => part.type === "tool-result");
  if (last === undefined) return call("findOrder", { orderId });

  const { output } = last;
  if (output.type === "json") {
    const { dollars } = output.value as { dollars: number };
    return call("refund", { orderId, dollars, why });
  }
  if (output.type === "text") return { type: "text", text: `Done. ${output.value}` };
  const cause = output.type === "error-text" ? output.value : JSON.stringify(output);
  return { type: "text", text: `Sorry, I could not refund it. ${cause}` };
}

export const scriptedModel = new MockLanguageModelV4({
  doGenerate: async ({ prompt }) => {
    const reply = replyTo(prompt);
    return {
      content: [reply],
      finishReason: { unified: reply.type === "text" ? "stop" : "tool-calls", raw: undefined },
      usage: {
        inputTokens: { total: 0, noCache: 0, cacheRead: 0, cacheWrite: 0 },
        outputTokens: { total: 0, text: 0, reasoning: 0 },
      },
      warnings: [],
    };
  },
});
