// What the gate adds to a host call: a decision, the output filter, and two commits to the audit log.

import assert from "node:assert/strict";
import { createGuard, createRunner, type Runner } from "mantlet";
import type { GateRow } from "./row.ts";

const CALLS = 1000;

function looping(runner: Runner): () => Promise<void> {
  const input = {
    source: `let sum = 0; for (let n = 0; n < ${CALLS}; n++) sum += (await data.echo({ n })).n; return sum;`,
    hostFunctions: { data: { echo: (value: unknown) => value } },
    limits: { maxBridgeRequests: CALLS },
  };
  return async () => {
    assert.deepEqual(await runner.run(input), {
      status: "completed",
      value: (CALLS * (CALLS - 1)) / 2,
    });
  };
}

async function guardedRunner(): Promise<Runner> {
  const rules = Array.from({ length: 10 }, (_, index) => ({
    id: `rule-${index}`,
    effect: "allow" as const,
    when: {
      "tool.name": index === 0 ? "echo" : `tool${index}`,
      "arguments.n": { lessThan: CALLS },
    },
  }));
  const guard = await createGuard({
    policy: { schemaVersion: "1", mode: "enforce", defaultEffect: "deny", rules },
  });
  return createRunner({
    guard,
    context: {
      principal: { id: "kim", type: "user" },
      agent: { id: "bench" },
      environment: "test",
    },
  });
}

export const rows: GateRow[] = [
  {
    title: "1,000 sequential host calls, with audit on",
    subject: { name: "guarded", prepare: async () => looping(await guardedRunner()) },
    peer: { name: "unguarded", prepare: async () => looping(createRunner()) },
  },
];
