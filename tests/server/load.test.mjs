import assert from "node:assert/strict";
import { test } from "node:test";
import { newSandbox, plain, startExecuting } from "./sandboxes/support.mjs";
import { approvalOf, config, refund, refundsNeedApproval, start, startEndless } from "./scene.mjs";
import { assertRefused, eventually, ok, openSocket, startServer } from "./support.mjs";

const quick = { source: "return 1" };

test("a token at its cap gets 429 until a request ends, and others are served", async () => {
  const server = await startServer();
  const capped = await server.as({ role: "admin", maxConcurrent: 1 });
  for (let round = 0; round < 20; round++) await start(capped, quick);
  const { id, events } = await startEndless(capped);
  const refused = await capped.post("/v1/runs", quick);
  assertRefused(refused, 429, "token.too_many_requests");
  assert.equal(refused.headers.get("retry-after"), "1");
  ok(await server.post(`/v1/runs/${id}/cancel`));
  await Array.fromAsync(events);
  await start(capped, quick);
});

test("one token cannot fill the server, and a full server says 429 and stays healthy", async () => {
  const server = await startServer({ args: ["--max-requests", "2"] });
  const [first, second] = [await server.as({ role: "admin" }), await server.as({ role: "admin" })];
  await startEndless(first);
  assertRefused(await first.post("/v1/runs", quick), 429, "token.too_many_requests");
  await startEndless(second);
  assertRefused(await server.post("/v1/runs", quick), 429, "server.overloaded");
  ok(await server.get("/healthz"));
});

test("a full server can still be relieved", async () => {
  const server = await startServer({
    config: { ...config, ...plain },
    policy: { rules: [refundsNeedApproval] },
    args: ["--max-requests", "2"],
  });
  const [first, second] = [await server.as({ role: "admin" }), await server.as({ role: "admin" })];
  const approval = approvalOf(await start(server, refund));
  const box = await newSandbox(first);
  const ending = await startExecuting(first, box, "import time; time.sleep(600)");
  const run = await startEndless(second);
  assertRefused(await server.get("/v1/runs"), 429, "server.overloaded");

  assert.equal(ok(await server.get("/v1/approvals")).items[0].id, approval);
  ok(await server.post(`/v1/approvals/${approval}/deny`));
  ok(await first.post(`${box.path}/interrupt`));
  assert.equal((await ending()).status, "cancelled");
  ok(await second.post(`/v1/runs/${run.id}/cancel`));
});

test("a server that is short of descriptors says 429 before it runs out", async () => {
  const server = await startServer({ launcher: ["sh", "-c", 'ulimit -n 128; exec "$@"', "sh"] });
  const greedy = await server.as({ role: "agent", maxConcurrent: 1000 });
  const head =
    `POST /v1/filter HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer ${greedy.token}\r\n` +
    "Content-Length: 9\r\nExpect: 100-continue\r\n\r\n";
  const statuses = new Set();
  for (let count = 0; count < 100; count++) {
    const { socket, received } = await openSocket(server);
    socket.unref().write(head);
    statuses.add((await eventually(received)).split(" ")[1]);
  }
  assert.deepEqual([...statuses], ["100", "429"]);
  assert.match(server.log(), /room for 21 requests/);
});
