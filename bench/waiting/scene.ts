// A server whose store has many waiting runs, and a few older ones that have completed.

import assert from "node:assert/strict";
import type { Client } from "../serving/client.ts";
import type { Server } from "../serving/server.ts";
import { approve, askForRefund, awaitRefund, type Waiting } from "../serving/shop.ts";

const TENANTS = ["acme", "globex", "initech", "umbrella"];
const LANES_FOR_A_TENANT = 8;
/** As a share of the list. */
const DEPTH = 0.8;

export const PAGE_SIZE = 100;
export const REAL_RUNS = 1000;

export interface Page {
  items: { id: string }[];
  nextPageToken?: string;
}

export interface Scene {
  admin: Server;
  /** An approver of one tenant. */
  tenant: Client;
  /** Those that went through the server, oldest first. */
  realRuns: Waiting[];
  deepTokens: { runs: string; approvals: string };
}

/** `multiply` adds so many copies of each waiting run. */
export async function setScene(
  admin: Server,
  size: number,
  multiply: (copies: number) => unknown,
): Promise<Scene> {
  const agents = await Promise.all(TENANTS.map((tenant) => admin.as({ role: "agent", tenant })));
  for (const old of await askForRefunds(agents, PAGE_SIZE)) {
    await approve(admin, old);
    await awaitRefund(admin, old, 1);
  }
  const realRuns = await askForRefunds(agents, REAL_RUNS);
  if (size > REAL_RUNS) await multiply(size / REAL_RUNS - 1);

  const deepTokens = {
    runs: await findDeepToken(admin, "/v1/runs?status=interrupted", size),
    approvals: await findDeepToken(admin, "/v1/approvals?status=pending", size),
  };
  const tenant = await admin.as({ role: "approver", tenant: "acme" });
  return { admin, tenant, realRuns, deepTokens };
}

async function askForRefunds(agents: Client[], count: number): Promise<Waiting[]> {
  const runs: Waiting[] = [];
  async function askAs(agent: Client): Promise<void> {
    let left = count / agents.length;
    const lane = async () => {
      while (left-- > 0) runs.push(await askForRefund(agent));
    };
    await Promise.all(Array.from({ length: LANES_FOR_A_TENANT }, lane));
  }
  await Promise.all(agents.map(askAs));
  return runs;
}

/** It reads the whole list, to check that the server sees each record once. */
async function findDeepToken(admin: Client, path: string, size: number): Promise<string> {
  const pageSize = Math.min(size / 10, 1000);
  const ids: string[] = [];
  let deepToken: string | undefined;
  let query = "";
  do {
    const { items, nextPageToken } = await admin.get<Page>(`${path}&pageSize=${pageSize}${query}`);
    ids.push(...items.map(({ id }) => id));
    if (ids.length >= DEPTH * size) deepToken ??= nextPageToken;
    query = nextPageToken ? `&pageToken=${nextPageToken}` : "";
  } while (query);
  assert.deepEqual([ids.length, new Set(ids).size], [size, size]);
  assert.ok(deepToken);
  return deepToken;
}
