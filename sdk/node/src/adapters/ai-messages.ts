// The AI SDK does not tell a tool that its call was approved, so that is read from the messages.

interface Part {
  type: string;
  toolCallId?: string;
  approvalId?: string;
  approved?: boolean;
}

interface Message {
  role: string;
  content: string | readonly Part[];
}

/** What the AI SDK gives to `execute` and `needsApproval`, as far as the adapter reads it. */
export interface ExecutionOptions {
  toolCallId: string;
  messages: readonly Message[];
  abortSignal?: AbortSignal | undefined;
  context?: unknown;
}

function partsOf(message: Message | undefined, role: string): readonly Part[] {
  return message?.role === role && Array.isArray(message.content) ? message.content : [];
}

/** Like the SDK, it heeds only the last message, the first answer, and a call with no result yet. */
export function isApproved({ toolCallId, messages = [] }: Partial<ExecutionOptions>): boolean {
  const last = partsOf(messages.at(-1), "tool");
  const answers = last.filter((part) => part.type === "tool-approval-response");
  if (answers.length === 0) return false;
  if (last.some((part) => part.type === "tool-result" && part.toolCallId === toolCallId)) {
    return false;
  }
  const requests = messages
    .flatMap((message) => partsOf(message, "assistant"))
    .filter((part) => part.type === "tool-approval-request" && part.toolCallId === toolCallId);
  const ids = new Set(requests.map((request) => request.approvalId));
  return answers.find((answer) => ids.has(answer.approvalId))?.approved === true;
}
