// A conversation through the AI SDK's real loops, with a scripted model.

import { generateText, stepCountIs, streamText, ToolLoopAgent, tool } from "ai";
import { convertArrayToReadableStream, MockLanguageModelV4 } from "ai/test";
import { z } from "zod";

const usage = { inputTokens: { total: 1 }, outputTokens: { total: 1 } };

export const LOOPS = {
  generateText: (settings) => generateText(settings),
  streamText: (settings) => streamText(settings),
  ToolLoopAgent: ({ messages, ...settings }) => new ToolLoopAgent(settings).generate({ messages }),
};

/** A shop whose `log` has each call that ran. */
export function shop(refundOptions = {}) {
  const log = [];
  const tools = {
    lookup: tool({
      description: "Finds an order.",
      inputSchema: z.object({ id: z.number() }),
      execute({ id }) {
        log.push(`lookup ${id}`);
        return { id, total: id * 100 };
      },
    }),
    refund: tool({
      inputSchema: z.object({ amount: z.number() }),
      execute({ amount }) {
        log.push(`refund ${amount}`);
        return { refunded: amount };
      },
      ...refundOptions,
    }),
  };
  return { log, tools };
}

export class Chat {
  messages = [{ role: "user", content: "Help." }];
  /** The approval requests of the latest turn. */
  requests = [];
  /** The tool results that the model was last shown, newest last. */
  seen = [];
  /** The tools that the model was last offered. */
  offered = [];

  constructor(tools, { loop = LOOPS.generateText, ...settings } = {}) {
    this.loop = loop;
    this.settings = { tools, stopWhen: stepCountIs(5), ...settings };
  }

  /** The model makes these calls, each `[name, input]`, in one reply. */
  call(...calls) {
    const content = calls.map(([toolName, input], at) => ({
      type: "tool-call",
      toolCallId: `call-${this.messages.length}-${at}`,
      toolName,
      input: JSON.stringify(input),
    }));
    return this.send([content]);
  }

  /** Adds the user's answer to every open request, and does not send it. */
  respond(approved) {
    const content = this.requests.map(({ approvalId }) => ({
      type: "tool-approval-response",
      approvalId,
      approved,
    }));
    this.messages.push({ role: "tool", content });
    return structuredClone(this.messages);
  }

  answer(approved) {
    this.respond(approved);
    return this.send();
  }

  /** Sends an earlier or an altered history. */
  resend(messages) {
    this.messages = structuredClone(messages);
    return this.send();
  }

  /** Resolves to the newest tool result that the model saw, if it saw any. */
  async send(replies = []) {
    const model = this.#modelFor(replies);
    const result = await this.loop({ ...this.settings, model, messages: this.messages });
    const parts = (await result.steps).flatMap((step) => step.content);
    this.requests = parts.filter((part) => part.type === "tool-approval-request");
    // As it would travel to a browser and back.
    this.messages.push(...JSON.parse(JSON.stringify(await result.responseMessages)));
    return this.seen.at(-1);
  }

  #modelFor(replies) {
    const reply = ({ prompt, tools }) => {
      const parts = prompt.filter(({ role }) => role === "tool").flatMap(({ content }) => content);
      this.seen = parts.map((part) => part.output);
      this.offered = tools;
      const content = replies.shift() ?? [];
      const finishReason = { unified: content.length > 0 ? "tool-calls" : "stop" };
      return { content, finishReason, usage, warnings: [] };
    };
    return new MockLanguageModelV4({
      doGenerate: async (request) => reply(request),
      async doStream(request) {
        const { content, finishReason } = reply(request);
        const parts = [...content, { type: "finish", finishReason, usage }];
        return { stream: convertArrayToReadableStream(parts) };
      },
    });
  }
}
