import assert from "node:assert/strict";
import { test } from "node:test";
import { plain } from "../sandboxes/support.mjs";
import { config } from "../scene.mjs";
import { client, ok, startServer } from "../support.mjs";
import {
  assertNotFound,
  assertRefused,
  codeChunk,
  execute,
  idOf,
  namesIn,
  newEngine,
  newSandbox,
  operate,
  PLACE,
  pathOf,
  printed,
} from "./support.mjs";

const server = await startServer({ config: { ...config, ...plain } });
const acme = await server.as({ role: "agent", tenant: "acme" });
const engines = pathOf(`${PLACE}/reasoningEngines`);

test("a token counts as a bearer or as an API key, until it is revoked", async () => {
  const agent = await server.as({ role: "agent" });
  const nobody = client(server.url);
  const asKey = { headers: { "x-goog-api-key": agent.token } };
  ok(await agent.get(engines));
  ok(await nobody.get(engines, asKey));
  assert.equal((await nobody.get("/v1/sandboxes", asKey)).status, 401);
  assertRefused(await nobody.get(engines), 401, "UNAUTHENTICATED");

  ok(await server.delete(`/v1/tokens/${agent.id}`));
  assertRefused(await agent.get(engines), 401, "UNAUTHENTICATED");
  assertRefused(await nobody.get(engines, asKey), 401, "UNAUTHENTICATED");
});

test("an approver is refused, with the native code as the reason", async () => {
  const reply = await (await server.as({ role: "approver" })).post(engines);
  assertRefused(reply, 403, "PERMISSION_DENIED");
  assert.equal(reply.body.error.details[0].reason, "auth.forbidden");
});

test("nothing of one tenant's exists for another", async () => {
  const creation = ok(await acme.post(engines));
  const engine = creation.response.name;
  const sandbox = await newSandbox(acme, engine);
  const snapshot = (await operate(acme, `${sandbox}:snapshot`)).name;
  const requests = [
    ["GET", creation.name],
    ["GET", engine],
    ["PATCH", engine, {}],
    ["POST", `${engine}/sandboxEnvironments`],
    ["GET", `${engine}/sandboxEnvironments`],
    ["GET", `${engine}/sandboxEnvironmentSnapshots`],
    ["GET", `${engine}/sandboxEnvironmentTemplates`],
    ["GET", sandbox],
    ["POST", `${sandbox}:execute`, { inputs: [codeChunk("1")] }],
    ["POST", `${sandbox}:snapshot`],
    ["POST", `${sandbox}:pause`],
    ["POST", `${sandbox}:resume`],
    ["GET", snapshot],
    ["DELETE", snapshot],
    ["DELETE", sandbox],
    ["DELETE", engine, { force: true }],
  ];
  const strangers = [
    { role: "agent" },
    { role: "agent", tenant: "b" },
    { role: "admin", tenant: "b" },
  ];
  for (const terms of strangers) {
    const stranger = await server.as(terms);
    for (const [method, name, body] of requests) {
      assertNotFound(await stranger.send(method, pathOf(name), body));
    }
    const own = await newEngine(stranger);
    const theft = { sandboxEnvironmentSnapshot: snapshot };
    assertNotFound(await stranger.post(pathOf(`${own}/sandboxEnvironments`), theft));
    assert.ok(!(await namesIn(stranger, PLACE, "reasoningEngines")).includes(engine));
  }

  const colleague = await server.as({ role: "agent", tenant: "acme" });
  assert.deepEqual(await namesIn(colleague, PLACE, "reasoningEngines"), [engine]);
  for (const [method, name, body] of requests) {
    ok(await colleague.send(method, pathOf(name), body));
  }
});

test("what an admin makes in a tenant's engine is that tenant's", async () => {
  const withTenant = await startServer({ config: { ...plain, context: { tenant: { id: "b" } } } });
  for (const admin of [server, withTenant]) {
    const agent = await admin.as({ role: "agent", tenant: "acme" });
    const sandbox = await newSandbox(admin, await newEngine(agent));
    assert.equal(await printed(agent, sandbox, "print(1)"), "1");
    ok(await agent.get(`/v1/sandboxes/${idOf(sandbox)}`));
  }
});

test("an agent gets the large machine only if the operator's limits allow it", async () => {
  const spec = { codeExecutionEnvironment: { machineConfig: "MACHINE_CONFIG_VCPU4_RAM4GIB" } };
  const ask = async (agent) =>
    agent.post(pathOf(`${await newEngine(agent)}/sandboxEnvironments`), { spec });
  assertRefused(await ask(acme), 403, "PERMISSION_DENIED", /cpus/);

  const limits = { cpus: 4, memoryBytes: 2 ** 32 };
  const generous = await startServer({ config: { sandbox: { preload: [], limits } } });
  ok(await ask(await generous.as({ role: "agent" })));
});

test("a patient client cannot lift the operator's timeout, unless it is an admin", async () => {
  const strict = await startServer({ config: { sandbox: { preload: [], timeoutMs: 100 } } });
  const agent = await strict.as({ role: "agent" });
  const sandbox = await newSandbox(agent, await newEngine(agent));
  const headers = { "x-server-timeout": "600" };
  const sleep = (caller, seconds) =>
    execute(caller, sandbox, `import time; time.sleep(${seconds})`, { headers });
  assert.equal((await sleep(agent, 500)).status, "timeout");
  assert.equal((await sleep(strict, 0.3)).status, "completed");
});

test("code calls only the tools that its token allows", async () => {
  const agent = await server.as({ role: "agent", tools: ["shop.look"] });
  const sandbox = await newSandbox(agent, await newEngine(agent));
  assert.equal(await printed(agent, sandbox, "print(shop.look()['stdout'])"), "looked");
  assert.match((await execute(agent, sandbox, "shop.refund(amount=1)")).msg_err, /ToolError/);
});
