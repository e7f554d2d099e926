import assert from "node:assert/strict";
import { test } from "node:test";
import { start, startEndless } from "./scene.mjs";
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

test("more stalled clients than there is room for starve no one", async () => {
  const server = await startServer({ launcher: ["sh", "-c", 'ulimit -n 128; exec "$@"', "sh"] });
  const working = await startEndless(server);
  const stalled = [];
  for (let count = 0; count < 200; count++) {
    stalled.push(await openSocket(server));
    stalled.at(-1).socket.write("GET /healthz HTTP/1.1\r\nHo");
  }
  assert.equal((await start(server, quick)).value, 1);
  assert.equal(await stalled[0].closed, "");
  assert.equal(ok(await server.get(`/v1/runs/${working.id}`)).status, "running");
  for (const { socket } of stalled) socket.destroy();
});

test("a client that does not read its events delays neither its run nor another", async () => {
  const server = await startServer();
  const body = JSON.stringify({
    source: "for (let i = 0; i < 400; i++) console.log('x '.repeat(30_000)); await own.f()",
    hostFunctions: ["own.f"],
    limits: { maxConsoleOutputBytes: 32 << 20 },
  });
  const { socket } = await openSocket(server);
  socket.pause();
  socket.write(
    `POST /v1/runs HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer ${server.token}\r\n` +
      `Accept: text/event-stream\r\nContent-Length: ${body.length}\r\n\r\n${body}`,
  );
  await eventually(async () => ok(await server.get("/v1/runs?status=interrupted")).items.length);
  assert.equal((await start(server, quick)).value, 1);
  socket.destroy();
});
