import assert from "node:assert/strict";
import { answer, approvalOf, start, untilStatus } from "../../server/scene.mjs";
import { eventually, ok } from "../../server/support.mjs";
import { BRIEF_MS } from "../scene.mjs";

// A kept reply outlives any soak, so keys are used again.
const KEYS = 20;
const WAITING = "console.log('waiting'); await new Promise((done) => setTimeout(done, 25_000))";
const ASKING = { source: "return await crm.find(7)", hostFunctions: ["crm.find"] };

async function assertGives(agent, body, value) {
  const run = await start(agent, body);
  assert.deepEqual([run.status, run.value], ["completed", value], JSON.stringify(run.error));
}

function failing(source, code, limits) {
  return async ({ agent }) => {
    const { status, error } = await start(agent, { source, limits });
    assert.deepEqual([status, error?.code], ["failed", code], error?.message);
  };
}

function catching(call, code) {
  const source = `return await ${call}.catch((error) => error.code)`;
  return ({ agent }) => assertGives(agent, { source }, code);
}

function deciding(verb, status) {
  return async ({ agent, server }) => {
    const run = await start(agent, { source: "await web.get(); await shop.refund()" });
    ok(await server.post(`/v1/approvals/${approvalOf(run)}/${verb}`));
    await untilStatus(agent, run.id, status);
  };
}

function announcing(hook) {
  return async ({ agent, server }) => {
    const { id } = await start(agent, { source: "return 1", metadata: { hook } });
    await eventually(async () => {
      const { items } = ok(await server.get("/v1/webhooks/deliveries?status=failed&pageSize=5"));
      return items.some(({ runId }) => runId === id);
    });
  };
}

export const often = {
  async plain({ agent }, random) {
    const input = random.several(1, 2000, () => 2);
    const source = "console.log('adding'); return input.reduce((a: number, b) => a + b)";
    await assertGives(agent, { source, input }, 2 * input.length);
  },
  async "durable, with HTTP tools"({ agent }, random) {
    const source = `let sum = 0;
      for (let n = 0; n < input; n++) sum += (await web.get({n})).total;
      return sum`;
    const input = 1 + random.below(5);
    await assertGives(agent, { source, input }, 7 * input);
  },
  command: ({ agent }) =>
    assertGives(agent, { source: "return (await shop.look()).stdout" }, "done\n"),
  "MCP tool": ({ agent }) =>
    assertGives(agent, { source: "return (await modern.add({a: 1, b: 2})).sum" }, 3),
  async "resumed by its client"({ agent }) {
    assert.equal(ok(await answer(agent, await start(agent, ASKING), { value: 1 })).value, 1);
  },
  async "with an Idempotency-Key"({ agent }, random) {
    const headers = { "idempotency-key": `key-${random.below(KEYS)}` };
    assert.equal(ok(await agent.post("/v1/runs", { source: "return 1" }, { headers })).value, 1);
  },
  approved: deciding("approve", "completed"),
  throws: failing("throw new Error('no')", "RUN_USER_SOURCE_ERROR"),
  "denied by the policy": failing("await shop.erase()", "RUN_POLICY_DENIED"),
};

export const once = {
  "denied by a person": deciding("deny", "failed"),
  async "approval expires"({ agent }) {
    await untilStatus(agent, (await start(agent, { source: "await shop.hurry()" })).id, "failed");
  },
  async "cancelled while it waits"({ agent }) {
    const { id } = await start(agent, ASKING);
    assert.equal(ok(await agent.post(`/v1/runs/${id}/cancel`)).status, "cancelled");
  },
  async "client leaves mid-stream"({ agent }) {
    const leaving = new AbortController();
    const events = agent.events("/v1/runs", { source: WAITING }, { signal: leaving.signal });
    const { id } = (await events.next()).value.data;
    await events.next();
    leaving.abort();
    await untilStatus(agent, id, "cancelled");
  },
  "times out": failing("while (true);", "RUN_TIMEOUT", { timeoutMs: BRIEF_MS }),
  "out of memory": failing("'a'.repeat(2 ** 28).split('')", "RUN_USER_SOURCE_ERROR"),
  "leaves a call in flight": failing("shop.stall(); throw 1", "RUN_USER_SOURCE_ERROR"),
  "HTTP tool fails": catching("web.fail()", "http.status_500"),
  "HTTP tool breaks off": catching("web.reset()", "http.broken"),
  "HTTP tool hangs": catching("web.hang()", "http.timeout"),
  "command times out": catching("shop.stall()", "stdio.timeout"),
  "command floods": catching("shop.flood()", "stdio.output_limit"),
  "command leaves a daemon": ({ agent }) =>
    assertGives(agent, { source: "return (await shop.scatter()).exitCode" }, 3),
  "webhook is refused": announcing("refuse"),
  "webhook is not answered": announcing("ignore"),
};
