// EventSource cannot send a token in a header, so server-sent events are read from a fetch.

import { parseJson } from "../text/json.ts";

export interface ServerEvent {
  /** Empty for a comment, such as a heartbeat. */
  name: string;
  data: unknown;
}

function parseEvent(block: string): ServerEvent {
  const lines = block.split("\n");
  const field = (start: string) =>
    lines.find((line) => line.startsWith(start))?.slice(start.length);
  return { name: field("event: ") ?? "", data: parseJson(field("data: ") ?? "null") };
}

export async function* readEvents(response: Response): AsyncGenerator<ServerEvent> {
  const reader = response.body?.pipeThrough(new TextDecoderStream()).getReader();
  let unread = "";
  while (reader) {
    const { done, value } = await reader.read();
    if (done) return;
    unread += value;
    // A large event comes in many pieces, and is searched only at its end.
    if (!value.includes("\n")) continue;
    const blocks = unread.split("\n\n");
    unread = blocks.pop() ?? "";
    yield* blocks.map(parseEvent);
  }
}
