// Endpoints that fail, and what an operator can do about them.

import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { start } from "../scene.mjs";
import { assertRefused, eventually, ok } from "../support.mjs";
import {
  audited,
  deliveries,
  serverWith,
  silence,
  startReceiver,
  trivial,
  untilDeliveries,
} from "./support.mjs";

test("a retry has the same id and body, and a fresh timestamp and signature", async () => {
  const receiver = await startReceiver(() =>
    receiver.requests.length === 1 ? [503, { "retry-after": "1" }] : 200,
  );
  const server = await serverWith([receiver.hook]);
  await start(server, trivial);
  const [first, second] = await receiver.until(2);
  assert.deepEqual([second.id, second.body], [first.id, first.body]);
  assert.ok(second.headers["webhook-timestamp"] > first.headers["webhook-timestamp"]);
  assert.notEqual(second.headers["webhook-signature"], first.headers["webhook-signature"]);
  const [delivery] = await untilDeliveries(server, "delivered", 1);
  assert.deepEqual([delivery.id, delivery.attempts, delivery.lastStatus], [first.id, 2, 200]);
});

test("Retry-After outweighs a shorter schedule", async () => {
  const receiver = await startReceiver(() => [429, { "retry-after": "600" }]);
  const server = await serverWith([{ ...receiver.hook, retrySeconds: [0] }]);
  await start(server, trivial);
  const delivery = await eventually(async () =>
    (await deliveries(server)).find(({ attempts }) => attempts === 1),
  );
  assert.equal(Date.parse(delivery.nextAttemptAt) - Date.parse(delivery.lastAttemptAt), 600_000);

  receiver.answer = () => 204;
  ok(await server.post(`/v1/webhooks/deliveries/${delivery.id}/retry`));
  await untilDeliveries(server, "delivered", 1);
});

test("giving up is logged and audited without secrets, and an operator can retry", async () => {
  const receiver = await startReceiver(() => [307, { location: "/elsewhere" }]);
  const { url, secret } = receiver.hook;
  const headers = { Authorization: "Bearer header-credential" };
  const hook = { name: "crm", url: `${url}?key=url-credential`, secret, headers };
  const server = await serverWith([{ ...hook, retrySeconds: [0, 0] }]);
  const run = await start(server, trivial);
  const [failed] = await untilDeliveries(server, "failed", 1);
  assert.deepEqual([failed.attempts, failed.lastStatus, failed.runId], [3, 307, run.id]);
  assert.match(failed.lastError, /No redirect is followed/);
  assert.deepEqual(
    receiver.requests.map((request) => request.url),
    Array(3).fill("/hook?key=url-credential"),
  );
  const [entry] = await audited(server, "webhook.failed");
  assert.deepEqual([entry.endpoint, entry.deliveryId, entry.runId], ["crm", failed.id, run.id]);
  await eventually(() => server.log().includes(`Gave up on ${failed.id} to the webhook crm`));

  receiver.answer = () => 204;
  assert.equal(
    ok(await server.post(`/v1/webhooks/deliveries/${failed.id}/retry`)).status,
    "pending",
  );
  assert.equal((await untilDeliveries(server, "delivered", 1))[0].id, failed.id);
  assert.equal((await audited(server, "webhook.retried")).length, 1);

  const state = join(server.folder, "state");
  const files = readdirSync(state).filter((name) => name.startsWith("mantlet.db"));
  const kept = files.map((name) => readFileSync(join(state, name), "latin1")) + server.log();
  assert.ok(kept.includes(run.id));
  for (const text of ["url-credential", "header-credential", "private reply", secret.slice(6)]) {
    assert.ok(!kept.includes(text), text);
  }
});

test("a 410 disables the endpoint, also after a restart, until an operator retries", async () => {
  const receiver = await startReceiver(() => 410);
  const first = await serverWith([receiver.hook]);
  await start(first, trivial);
  await untilDeliveries(first, "failed", 1);
  await first.stop();

  const server = await first.startAgain();
  await start(server, trivial);
  const [unsent] = await untilDeliveries(server, "failed", 2);
  assert.deepEqual([unsent.attempts, receiver.requests.length], [0, 1]);
  assert.match(server.log(), /is disabled, since it answered 410/);
  assert.equal((await audited(server, "webhook.disabled")).length, 1);

  receiver.answer = () => 204;
  assert.deepEqual(ok(await server.post("/v1/webhooks/deliveries/retry")), { count: 2 });
  await start(server, trivial);
  await untilDeliveries(server, "delivered", 3);
});

test("an endpoint that never answers holds up no other, and no run", async () => {
  const [stuck, impatient] = [await startReceiver(silence), await startReceiver(silence)];
  const healthy = await startReceiver();
  const server = await serverWith([
    { ...stuck.hook, timeoutMs: 300_000, maxConcurrent: 2 },
    { ...impatient.hook, timeoutMs: 50, retrySeconds: [] },
    healthy.hook,
  ]);
  for (let count = 0; count < 5; count++) await start(server, trivial);
  await healthy.until(5);
  assert.match((await untilDeliveries(server, "failed", 5))[0].lastError, /time/);
  assert.equal((await stuck.until(2)).length, 2);
});

test("deliveries are listed in pages, for an admin with no tenant", async () => {
  const hooks = [(await startReceiver()).hook, (await startReceiver()).hook];
  const server = await serverWith(hooks);
  for (let count = 0; count < 3; count++) await start(server, trivial);
  const all = await untilDeliveries(server, "delivered", 6);
  const path = "/v1/webhooks/deliveries";
  const first = ok(await server.get(`${path}?pageSize=4`));
  const rest = ok(await server.get(`${path}?pageSize=4&pageToken=${first.nextPageToken}`));
  assert.deepEqual([[...first.items, ...rest.items], rest.nextPageToken], [all, undefined]);

  assertRefused(await server.get(`${path}?status=faild`), 400, "request.invalid", /failed/);
  assertRefused(await server.get(`${path}?pageToken=x`), 400, "request.invalid", /pageToken/);
  assertRefused(await server.get(`${path}?endpoint=x`), 404, "webhook.not_found");
  assertRefused(await server.post(`${path}/msg_0/retry`), 404, "webhook.not_found");
  const ofTenant = await server.as({ role: "admin", tenant: "acme" });
  assertRefused(await ofTenant.get(path), 403, "auth.forbidden");
  assertRefused(await ofTenant.post(`${path}/retry`), 403, "auth.forbidden");
  assertRefused(await ofTenant.post(`${path}/${all[0].id}/retry`), 403, "auth.forbidden");
});
