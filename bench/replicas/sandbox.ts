// Sandboxes, through the HTTP API.

import assert from "node:assert/strict";
import type { Client } from "../serving/client.ts";

export interface Kind {
  title: string;
  terms: { language?: string; runtime?: string };
  /** It gives 42. */
  code: string;
}

export const KINDS = {
  javascript: { title: "JavaScript", terms: { language: "javascript" }, code: "var n = 42; n" },
  python: { title: "Python, with no preload", terms: { runtime: "bare" }, code: "n = 42; n" },
  pandas: {
    title: "Python, with pandas",
    terms: {},
    code: "import pandas; frame = pandas.DataFrame({'n': [40, 2]}); int(frame.n.sum())",
  },
} satisfies Record<string, Kind>;

/** `code` must give 42. */
export async function execute(client: Client, path: string, code: string): Promise<void> {
  type Execution = { result?: Record<string, string> };
  const execution = await client.post<Execution>(`${path}/executions`, { code });
  assert.equal(execution.result?.["text/plain"], "42", JSON.stringify(execution));
}

/** It has run its kind's code. Gives its path. */
export async function createSandbox(client: Client, { terms, code }: Kind): Promise<string> {
  const { id } = await client.post<{ id: string }>("/v1/sandboxes", terms);
  const path = `/v1/sandboxes/${id}`;
  await execute(client, path, code);
  return path;
}
