// What the served benchmarks run: an HTTP service as the tools, a policy, and programs.

import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import type { Client } from "./client.ts";
import type { Setup } from "./server.ts";

export interface Run {
  id: string;
  status: string;
  value?: unknown;
  interruptions?: { payload: { approvalId: string } }[];
}

export interface Waiting {
  runId: string;
  approvalId: string;
}

const POLICY = {
  schemaVersion: "1",
  mode: "enforce",
  defaultEffect: "deny",
  rules: [
    { id: "refunds", effect: "require_approval", when: { "tool.name": "refund" }, approval: {} },
    { id: "the-rest", effect: "allow", when: { "tool.name": { in: ["next", "hold"] } } },
  ],
};

/** `shop.next({n})` and `shop.refund({n})` give n + 1. `shop.hold()` answers on `release`. */
export class Shop {
  readonly #held: (() => void)[] = [];
  readonly #service = createServer((request, response) => {
    const [, tool, n] = String(request.url).split("/");
    response.setHeader("content-type", "application/json");
    if (tool === "hold") this.#held.push(() => response.end("null"));
    else response.end(String(Number(n) + 1));
  });

  static async open(): Promise<Shop> {
    const shop = new Shop();
    await once(shop.#service.listen(0, "127.0.0.1"), "listening");
    return shop;
  }

  setup(config: object): Setup {
    const url = `http://127.0.0.1:${(this.#service.address() as AddressInfo).port}`;
    const shop = {
      next: { url: `${url}/next/{n}` },
      refund: { url: `${url}/refund/{n}` },
      hold: { url: `${url}/hold` },
    };
    return { config: { http: { shop }, ...config }, policy: POLICY };
  }

  get heldCalls(): number {
    return this.#held.length;
  }

  release(): void {
    for (const answer of this.#held.splice(0)) answer();
  }

  [Symbol.dispose](): void {
    this.#service.close().closeAllConnections();
  }
}

export async function runSteps(agent: Client, steps: number): Promise<void> {
  const source = "let n = 0; while (n < input) n = await shop.next({n}); return n;";
  const run = await agent.post<Run>("/v1/runs", { source, input: steps });
  assert.equal(run.value, steps, JSON.stringify(run));
}

export async function askForRefund(agent: Client): Promise<Waiting> {
  const run = await agent.post<Run>("/v1/runs", { source: "return await shop.refund({n: 41});" });
  const approvalId = run.interruptions?.[0]?.payload.approvalId;
  assert.ok(approvalId, JSON.stringify(run));
  return { runId: run.id, approvalId };
}

export async function approve(approver: Client, { approvalId }: Waiting): Promise<void> {
  await approver.post(`/v1/approvals/${approvalId}/approve`);
}

export async function awaitRefund(client: Client, { runId }: Waiting, pauseMs: number) {
  let run: Run;
  do {
    await sleep(pauseMs);
    run = await client.get<Run>(`/v1/runs/${runId}`);
  } while (run.status === "interrupted" || run.status === "running");
  assert.equal(run.value, 42, JSON.stringify(run));
}
