import assert from "node:assert/strict";
import { test } from "node:test";
import { approvalOf, config, refund, refundsNeedApproval, start } from "./scene.mjs";
import { assertRefused, eventually, ok, readEvents, startServer } from "./support.mjs";

const options = { config, policy: { rules: [refundsNeedApproval] } };
const server = await startServer(options);

/** The events that follow the first, which must be `ready`. */
async function listen(caller, terms) {
  const events = readEvents(await caller.fetch("/v1/events", terms));
  assert.equal((await events.next()).value.name, "ready");
  return events;
}

/** The changes up to the first one of this type, and with it. */
async function changesUntil(events, type) {
  const changes = [];
  while (changes.at(-1)?.type !== type) {
    const { name, data } = (await events.next()).value;
    if (name === "change") changes.push(data);
  }
  return changes;
}

test("a stream tells of approvals and runs, even when another process decides", async () => {
  const events = await listen(await server.as({ role: "approver" }));
  const run = await start(server, refund);
  const ids = { runId: run.id, approvalId: approvalOf(run) };
  assert.deepEqual(await changesUntil(events, "approval.requested"), [
    { type: "approval.requested", ...ids },
  ]);

  assert.equal(server.cli(["approvals", "deny", ids.approvalId]).status, 0);
  assert.deepEqual(await changesUntil(events, "approval.denied"), [
    { type: "approval.denied", ...ids },
  ]);
  assert.equal((await changesUntil(events, "run.finished")).at(-1).runId, run.id);
  await events.return();
});

test("a tenant hears only its own, an admin hears all, and an agent may not listen", async () => {
  const [acme, other] = [{ tenant: "acme" }, { tenant: "other" }];
  const [ofAcme, ofNone, ofAll] = await Promise.all([
    listen(await server.as({ role: "approver", ...acme })),
    listen(await server.as({ role: "approver" })),
    listen(server),
  ]);
  const ids = [];
  for (const terms of [other, acme, {}]) {
    ids.push((await start(await server.as({ role: "agent", ...terms }), refund)).id);
  }
  const heard = async (events) =>
    (await changesUntil(events, "approval.requested")).map(({ runId }) => runId);
  assert.deepEqual(await heard(ofAcme), [ids[1]]);
  assert.deepEqual(await heard(ofNone), [ids[2]]);
  for (const id of ids) assert.deepEqual(await heard(ofAll), [id]);

  for (const id of ids) ok(await server.post(`/v1/runs/${id}/cancel`));
  assert.deepEqual(await changesUntil(ofAcme, "run.cancelled"), [
    { type: "run.cancelled", runId: ids[1] },
  ]);
  await Promise.all([ofAcme, ofNone, ofAll].map((events) => events.return()));

  const agent = await server.as({ role: "agent" });
  assertRefused(await agent.get("/v1/events"), 403, "auth.forbidden");
});

test("a stream ends when its token is revoked or expires, and others go on", async () => {
  const revoked = await server.as({ role: "approver" });
  const [first, second, third] = await Promise.all([
    listen(revoked),
    listen(await server.as({ role: "approver", ttlSeconds: 2 })),
    listen(await server.as({ role: "approver", ttlSeconds: 600 })),
  ]);
  assert.equal(server.cli(["tokens", "revoke", revoked.id]).status, 0);
  const endOf = async (events) => (await Array.fromAsync(events)).at(-1);
  const refusal = (message) => ({
    name: "error",
    data: { error: { code: "auth.unauthenticated", message } },
  });
  assert.deepEqual(await endOf(first), refusal("The token is revoked."));
  assert.deepEqual(await endOf(second), refusal("The token is expired."));

  const { id } = await start(server, refund);
  assert.equal((await changesUntil(third, "approval.requested")).at(-1).runId, id);
  await third.return();
});

test("streams have a limit of their own, take no request's place and hold up no stop", async () => {
  // 64 connections, and so 8 streams.
  const launcher = ["sh", "-c", 'ulimit -n 128; exec "$@"', "sh"];
  const small = await startServer({ launcher, args: ["--max-requests", "2", "--drain", "1h"] });
  const [first, second] = [await small.as({ role: "admin" }), await small.as({ role: "admin" })];
  const leaving = new AbortController();
  const streams = [];
  for (let count = 0; count < 4; count++) await listen(first, { signal: leaving.signal });
  assertRefused(await first.get("/v1/events"), 429, "token.too_many_requests", /4 event streams/);
  for (let count = 0; count < 4; count++) streams.push(await listen(second));
  assertRefused(await small.get("/v1/events"), 429, "server.overloaded", /8 event streams/);
  assert.equal((await start(first, { source: "return 1" })).value, 1);

  leaving.abort();
  await eventually(async () => (await first.send("HEAD", "/v1/events")).status === 200);
  assert.equal(await small.stop(), 0);
  for (const events of streams) await Array.fromAsync(events);
});
