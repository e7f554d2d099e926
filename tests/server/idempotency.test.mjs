import assert from "node:assert/strict";
import { test } from "node:test";
import { endless, start } from "./scene.mjs";
import { assertRefused, ok, startServer } from "./support.mjs";

const server = await startServer();
const keyed = (key) => ({ headers: { "idempotency-key": key } });
const random = { source: "return Math.random()" };

test("requests with one key make one run, even at once and across a restart", async () => {
  const first = await startServer();
  const replies = await Promise.all(
    [1, 2, 3].map(() => first.post("/v1/runs", random, keyed("k"))),
  );
  await first.kill();
  const second = await first.startAgain();
  const retry = await second.post("/v1/runs", random, keyed("k"));
  assert.equal(retry.headers.get("idempotent-replayed"), "true");
  assert.deepEqual(replies.map(ok), [retry.body, retry.body, retry.body]);
  assert.equal(ok(await second.get("/v1/runs")).items.length, 1);
});

test("a key is for one request of one token", async () => {
  const run = ok(await server.post("/v1/runs", random, keyed("mine")));
  const changed = await server.post("/v1/runs", { source: "" }, keyed("mine"));
  assertRefused(changed, 422, "request.key_reused");
  const other = await server.as({ role: "agent" });
  assert.notEqual(ok(await other.post("/v1/runs", random, keyed("mine"))).id, run.id);
});

test("a refused request does not use up its key", async () => {
  assertRefused(await server.post("/v1/runs", {}, keyed("fix")), 400, "request.invalid");
  ok(await server.post("/v1/runs", random, keyed("fix")));
});

test("a run with a key outlives its client, whose retry gets the result", async () => {
  const body = { source: "await new Promise((done) => setTimeout(done, 300)); return 1" };
  const leaving = new AbortController();
  const events = server.events("/v1/runs", body, { ...keyed("left"), signal: leaving.signal });
  const { id } = (await events.next()).value.data;
  leaving.abort();
  const run = ok(await server.post("/v1/runs", body, keyed("left")));
  assert.deepEqual([run.id, run.status], [id, "completed"]);
});

test("after a crash in a resume, a retry says that the outcome is unknown", async () => {
  const first = await startServer();
  const source = `await crm.find(); ${endless.source}`;
  const run = await start(first, { ...endless, source, hostFunctions: ["crm.find"] });
  const path = `/v1/runs/${run.id}/resume`;
  const body = { resolutions: [{ interruptionId: "interrupt-1" }] };
  await first.events(path, body, keyed("crash")).next();
  await first.kill();
  const retry = await (await first.startAgain()).post(path, body, keyed("crash"));
  assertRefused(retry, 409, "request.outcome_unknown");
});
