// The `http:` tools from the gateway, the server's runs and a sandbox.

import assert from "node:assert/strict";
import { test } from "node:test";
import { personIn } from "./support/person.mjs";
import { sendJson, startService } from "./support/service.mjs";
import { openGateway, textOf } from "./support.mjs";

async function openOrders(t, transport) {
  const service = await startService(t, (response, { url }) => {
    sendJson(response, { path: url }, url.endsWith("/7") ? 200 : 404);
  });
  const headers = { "Idempotency-Key": "{idempotencyKey}" };
  const get = { description: "One order", url: `${service.url}/orders/{id}`, headers };
  const inputSchema = { type: "object", properties: { text: { type: "string" } } };
  const say = { description: "Says it", command: "/bin/echo", args: ["{text}"], inputSchema };
  const config = { http: { orders: { get } }, commands: { desk: { say } } };
  return { service, inputSchema, ...(await openGateway(t, { transport, config })) };
}

test("the gateway lists and calls them, beside commands", async (t) => {
  const { connect, service, inputSchema } = await openOrders(t, "stdio");
  const client = await connect({ revision: "legacy" });
  const { tools } = await client.listTools();
  const named = Object.fromEntries(tools.map((tool) => [tool.name, tool]));
  assert.equal(named.orders__get.description, "One order");
  assert.deepEqual(named.orders__get.inputSchema.required, ["id"]);
  assert.equal(named.desk__say.description, "Says it");
  assert.deepEqual(named.desk__say.inputSchema, inputSchema);

  assert.deepEqual(JSON.parse(textOf(await client.call("orders__get", { id: 7 }))), {
    path: "/orders/7",
  });
  const missing = await client.call("orders__get", { id: 8 });
  assert.equal(missing.isError, true);
  assert.match(textOf(missing), /status 404/);
  assert.equal(new Set(service.requests.map(({ headers }) => headers["idempotency-key"])).size, 2);
});

test("the server's runs call them", async (t) => {
  const { server } = await openOrders(t, "http");
  const { body } = await server.post("/v1/runs", { source: "return await orders.get({id: 7})" });
  assert.deepEqual(body.value, { path: "/orders/7" });
});

test("a sandbox calls them", async (t) => {
  const { folder, succeed } = await openOrders(t, "stdio");
  const id = succeed(["sandbox", "create", "--language", "javascript"]);
  const cell = "(await orders.get({id: 7})).path";
  const { stdout, stderr } = await personIn(folder).mantlet(["sandbox", "exec", id, "-"], cell);
  assert.match(stdout, /\/orders\/7/, stderr);
});
