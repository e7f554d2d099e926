// What the operations stand on: a store of their own, or a server.

import { mkdtempDisposableSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { connect, createGuard, type Guard, type PolicyRule, type Sandbox } from "mantlet";
import { Server } from "../serving/server.ts";

export const CONTEXT = {
  principal: { id: "kim", type: "user" },
  agent: { id: "bench" },
  environment: "test",
} as const;

export function policyOf(rules: PolicyRule[]) {
  return { schemaVersion: "1", mode: "enforce", defaultEffect: "allow", rules } as const;
}

export function newStorePath(resources: AsyncDisposableStack): string {
  const folder = resources.use(mkdtempDisposableSync(join(tmpdir(), "mantlet-bench-")));
  return join(folder.path, "store.db");
}

export function newGuard(store: string, rules: PolicyRule[] = []): Promise<Guard> {
  return createGuard({ policy: policyOf(rules), store });
}

/** An admin's HTTP client, and the package's own. */
export async function newServer(resources: AsyncDisposableStack) {
  const setup = { config: { sandbox: { preload: [] } }, policy: policyOf([]) };
  const http = resources.use(await Server.start(setup));
  return { http, client: connect(http.url, http.token) };
}

/** The text of a cell's last expression. */
export async function evaluate(box: Sandbox, ...cell: Parameters<Sandbox["execute"]>) {
  return (await box.execute(...cell)).result?.["text/plain"];
}

/** A program that makes `count` calls of `api.next`, and gives `count`. */
export function counting(count: number, lastLine = "return n;") {
  return {
    source: `let n = 0; while (n < ${count}) n = await api.next({ n }); ${lastLine}`,
    hostFunctions: { api: { next: ({ n }: { n: number }) => n + 1, ask: () => "yes" } },
    limits: { maxBridgeRequests: count + 1, timeoutMs: 300_000 },
  };
}
