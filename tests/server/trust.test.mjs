import assert from "node:assert/strict";
import { test } from "node:test";
import {
  answer,
  approvalOf,
  auditOf,
  config,
  refund,
  refundsNeedApproval,
  start,
  untilStatus,
} from "./scene.mjs";
import { assertRefused, ok, startServer } from "./support.mjs";

const server = await startServer({
  config: { ...config, limits: { timeoutMs: 20_000 } },
  policy: {
    rules: [
      refundsNeedApproval,
      { id: "mark", effect: "allow", when: { "tool.name": "browse" }, addLabels: ["web"] },
      {
        id: "marked",
        effect: "deny",
        when: { "tool.name": "send", labels: { containsAny: ["web"] } },
      },
    ],
    runtime: {
      quotas: [
        { id: "spend", metric: "cost", limit: 5, windowSeconds: 600, when: { "tool.name": "buy" } },
        {
          id: "pings",
          metric: "calls",
          limit: 1,
          windowSeconds: 600,
          scope: ["session", "task", "agent"],
          when: { "tool.name": "ping" },
        },
      ],
    },
  },
});
const claims = {
  principal: { id: "root", roles: ["admin"] },
  agent: { id: "other" },
  tenant: { id: "globex" },
  environment: "staging",
};

async function identityOf(on, client, context) {
  const run = await start(client, { source: "await shop.look()", context });
  const [entry] = await auditOf(on, run.id);
  return [entry.principalId, entry.agentId, entry.tenantId, entry.environment];
}

async function outcomeOf(client, name, id) {
  const context = { session: { id }, task: { id }, agent: { id } };
  const body = { source: `await own.${name}()`, hostFunctions: [`own.${name}`], context };
  const run = await start(client, body);
  return run.error?.details.ruleId ?? "allowed";
}

test("an admin can say who is asking, and an agent cannot", async () => {
  const agent = await server.as({ role: "agent", tenant: "acme", principal: "ann" });
  assert.deepEqual(await identityOf(server, server, claims), [
    "root",
    "other",
    "globex",
    "staging",
  ]);
  assert.deepEqual(await identityOf(server, agent, claims), ["ann", "mantlet", "acme", "local"]);
  const bare = await server.as({ role: "agent" });
  assert.deepEqual(await identityOf(server, bare, claims), [
    bare.id,
    "mantlet",
    undefined,
    "local",
  ]);
});

test("the token comes first, then the configuration, and then the request", async () => {
  const context = { principal: { id: "ops" }, environment: "production" };
  const other = await startServer({ config: { ...config, context } });
  const named = await other.as({ role: "admin", principal: "ann" });
  assert.deepEqual(await identityOf(other, other, claims), [
    "ops",
    "other",
    "globex",
    "production",
  ]);
  assert.deepEqual(await identityOf(other, named, claims), [
    "ann",
    "other",
    "globex",
    "production",
  ]);
});

test("a new session sheds an admin's labels and quotas, and not an agent's", async () => {
  const agent = await server.as({ role: "agent" });
  for (const [client, expected] of [
    [server, ["allowed", "allowed"]],
    [agent, ["marked", "runtime.quota.pings"]],
  ]) {
    assert.equal(await outcomeOf(client, "browse", "first"), "allowed");
    assert.equal(await outcomeOf(client, "ping", "first"), "allowed");
    const later = [await outcomeOf(client, "send", "new"), await outcomeOf(client, "ping", "new")];
    assert.deepEqual(later, expected);
  }
});

test("an admin can say what a run's calls cost, and an agent cannot", async () => {
  const body = {
    source: "await own.buy()",
    hostFunctions: ["own.buy"],
    context: { usage: { cost: 0 } },
  };
  assert.equal((await start(server, body)).status, "interrupted");
  const run = await start(await server.as({ role: "agent" }), body);
  assert.equal(run.error.details.reasonCode, "runtime.usage_missing");
});

test("an agent can lower a limit, and only an admin raise one", async () => {
  const agent = await server.as({ role: "agent" });
  const within = (timeoutMs) => ({ source: "return 1", limits: { timeoutMs } });
  assert.equal((await start(agent, within(20_000))).value, 1);
  assertRefused(await agent.post("/v1/runs", within(20_001)), 403, "auth.forbidden", /timeoutMs/);
  assert.equal((await start(server, within(20_001))).value, 1);
});

test("a host function cannot shadow a configured namespace", async () => {
  const reply = await server.post("/v1/runs", { source: "", hostFunctions: ["shop.other"] });
  assertRefused(reply, 400, "request.invalid", /namespace shop/);
});

test("a token's tools bind its runs, after an admin's approval too", async () => {
  const agent = await server.as({ role: "agent", tools: ["shop.refund", "own.*"] });
  assert.equal(await outcomeOf(agent, "anything", "s"), "allowed");
  const run = await start(agent, { source: "await shop.refund({amount: 1}); await shop.look()" });
  ok(await server.post(`/v1/approvals/${approvalOf(run)}/approve`));
  const { details } = (await untilStatus(agent, run.id, "failed")).error;
  assert.deepEqual(
    [details.hostFunctionName, details.reasonCode],
    ["shop.look", "token.tool_not_allowed"],
  );
});

test("a token's tools bind it even while the policy only monitors", async () => {
  const other = await startServer({ policy: { mode: "monitor" } });
  const agent = await other.as({ role: "agent", tools: ["own.listed"] });
  assert.equal(await outcomeOf(agent, "listed", "s"), "allowed");
  assert.equal(await outcomeOf(agent, "unlisted", "s"), "system.token");
});

test("another tenant's objects do not exist", async () => {
  const owner = await server.as({ role: "agent", tenant: "initech" });
  const run = await start(owner, refund);
  const approval = `/v1/approvals/${approvalOf(run)}`;
  const stranger = await server.as({ role: "admin", tenant: "hooli" });
  assertRefused(await stranger.get(`/v1/runs/${run.id}`), 404, "run.not_found");
  assertRefused(await stranger.post(`/v1/runs/${run.id}/cancel`), 404, "run.not_found");
  assertRefused(await answer(stranger, run, { value: 1 }), 404, "run.not_found");
  assertRefused(await stranger.get(approval), 404, "approval.not_found");
  assertRefused(await stranger.post(`${approval}/approve`), 404, "approval.not_found");
  assertRefused(await stranger.delete(`/v1/tokens/${owner.id}`), 404, "token.not_found");
  for (const list of ["/v1/runs", "/v1/approvals", "/v1/approvals?status=all"]) {
    assert.deepEqual(ok(await stranger.get(list)).items, []);
    assert.equal(ok(await owner.get(list)).items.length, 1);
  }
  const withoutTenant = await server.as({ role: "approver" });
  assertRefused(await withoutTenant.post(`${approval}/approve`), 404, "approval.not_found");
  ok(await (await server.as({ role: "approver", tenant: "initech" })).post(`${approval}/approve`));
});

test("no route of the document reaches another tenant's sandbox or snapshot", async () => {
  const owner = await server.as({ role: "agent", tenant: "wonka" });
  const sandbox = ok(await owner.post("/v1/sandboxes", { language: "javascript" })).id;
  const snapshot = ok(await owner.post(`/v1/sandboxes/${sandbox}/snapshots`)).id;
  const cell = { code: "fs.writeFileSync('f', ''); await own.f()", hostFunctions: ["own.f"] };
  const { number } = ok(await owner.post(`/v1/sandboxes/${sandbox}/executions`, cell));
  const { paths } = ok(await server.get("/openapi.json"));
  const patterns = Object.keys(paths).filter((path) => /^\/v1\/(sandboxes|snapshots)\//.test(path));
  assert.notEqual(patterns.length, 0);

  for (const terms of [{ role: "agent" }, { role: "admin", tenant: "hooli" }]) {
    const stranger = await server.as(terms);
    for (const pattern of patterns) {
      const names = {
        id: pattern.startsWith("/v1/snapshots") ? snapshot : sandbox,
        n: number,
        path: "f",
      };
      const path = pattern.replaceAll(/{(\w+)}/g, (_, name) => names[name]);
      for (const [method, { "x-roles": roles }] of Object.entries(paths[pattern])) {
        if (!roles.includes(terms.role)) continue;
        assertRefused(await stranger.send(method.toUpperCase(), path), 404, "sandbox.not_found");
      }
    }
    assertRefused(await stranger.post("/v1/sandboxes", { snapshot }), 404, "sandbox.not_found");
    assert.deepEqual(ok(await stranger.get("/v1/snapshots")).items, []);
  }
  const resolutions = [{ interruptionId: "interrupt-1", value: 1 }];
  const resumed = await owner.post(`/v1/sandboxes/${sandbox}/executions/${number}/resume`, {
    resolutions,
  });
  assert.equal(ok(resumed).status, "completed");
});

test("a tenant's admin stays within the tenant", async () => {
  const admin = await server.as({ role: "admin", tenant: "umbrella" });
  assert.equal(ok(await admin.post("/v1/tokens", { role: "admin" })).tenant, "umbrella");
  const foreign = await admin.post("/v1/tokens", { role: "agent", tenant: "acme" });
  assertRefused(foreign, 403, "auth.forbidden");
  assert.equal(ok(await admin.get("/v1/tokens")).items.length, 2);
  assertRefused(await admin.get("/v1/audit"), 403, "auth.forbidden");
});

test("only a run's own principal answers its calls", async () => {
  const as = (principal) => server.as({ role: "agent", tenant: "shared", principal });
  const run = await start(await as("ann"), { source: "await own.f()", hostFunctions: ["own.f"] });
  assertRefused(await answer(await as("bob"), run, { value: 1 }), 403, "auth.forbidden");
  assert.equal(ok(await answer(await as("ann"), run, { value: 1 })).status, "completed");
});
