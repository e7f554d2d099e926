import assert from "node:assert/strict";
import { test } from "node:test";
import { connect, Sandbox, ServerError } from "mantlet";
import { evaluate, startConnected } from "./support.mjs";

const { server, admin, agent } = await startConnected();
const notFound = { name: "ServerError", code: "sandbox.not_found", status: 404 };

test("a sandbox has the terms that it was made with, and is found by its id", async () => {
  const terms = { name: "terms", ttlSeconds: 600, metadata: { chat: 42 }, limits: { cpus: 1 } };
  const box = await agent.Sandbox.create(terms);
  assert.ok(box instanceof Sandbox);
  assert.partialDeepStrictEqual(box.info, { ...terms, id: box.id, language: "python" });
  await box.execute("x = 41");
  assert.equal(await evaluate(await agent.Sandbox.get(box.id), "x + 1"), "42");
  assert.deepEqual(JSON.parse(JSON.stringify(box)), box.info);
});

test("callers that race for a name get the same sandbox", async () => {
  const name = "chat 7 & é/?#";
  const boxes = await Promise.all([1, 2, 3, 4].map(() => agent.Sandbox.getOrCreate(name)));
  assert.equal(new Set(boxes.map(({ id }) => id)).size, 1);
  const later = await agent.Sandbox.getOrCreate(name, { ttlSeconds: 5 });
  assert.deepEqual([later.id, later.info.ttlSeconds], [boxes[0].id, boxes[0].info.ttlSeconds]);
  await assert.rejects(agent.Sandbox.create({ name }), { code: "sandbox.conflict", status: 409 });
});

test("getOrCreate never gives an admin another tenant's sandbox", async () => {
  const { token } = await server.as({ role: "agent", tenant: "acme" });
  const theirs = await connect(server.url, token).Sandbox.getOrCreate("shared-name");
  assert.notEqual((await admin.Sandbox.getOrCreate("shared-name")).id, theirs.id);
  await assert.rejects(admin.Sandbox.getOrCreate("shared-name"), /Several tenants/);
  await assert.rejects(agent.Sandbox.get(theirs.id), notFound);
});

test("lists are paged and filtered, and all() follows the pages", async () => {
  const { token } = await server.as({ role: "agent", tenant: "lists" });
  const { Sandbox: boxes } = connect(server.url, token);
  for (const name of ["a", "b", "c"]) await boxes.create({ name });
  const names = (items) => items.map(({ name }) => name);

  const { items, nextPageToken } = await boxes.list({ pageSize: 2 });
  assert.deepEqual(names(items), ["c", "b"]);
  assert.deepEqual(names((await boxes.list({ pageToken: nextPageToken })).items), ["a"]);
  assert.deepEqual(names(await Array.fromAsync(boxes.all({ pageSize: 1 }))), ["c", "b", "a"]);
  await items[1].hibernate();
  assert.deepEqual(names((await boxes.list({ state: "hibernated" })).items), ["b"]);
});

test("update, hibernate and refresh keep its description true", async () => {
  const box = await agent.Sandbox.create();
  await box.execute("x = [1, 2]");
  await box.update({ name: "renamed", ttlSeconds: 900 });
  await box.hibernate();
  assert.deepEqual([box.name, box.info.ttlSeconds, box.info.state], ["renamed", 900, "hibernated"]);
  assert.equal(await evaluate(box, "x"), "[1, 2]");
  assert.partialDeepStrictEqual(await box.refresh(), { state: "running", executions: 2 });
});

test("a fork goes its own way, and a snapshot outlives its sandbox", async () => {
  const box = await agent.Sandbox.create();
  await box.execute("x = 1");
  const fork = await box.fork({ name: "fork" });
  const snapshot = await box.snapshot({ name: "start" });
  await box.execute("x = 2");
  await box.delete();
  assert.equal(await evaluate(fork, "x"), "1");

  const { snapshots } = agent.Sandbox;
  assert.deepEqual((await snapshots.list({ name: "start" })).items, [snapshot]);
  for (const given of [snapshot, snapshot.id]) {
    assert.equal(await evaluate(await agent.Sandbox.create({ snapshot: given }), "x"), "1");
  }
  await snapshots.delete(snapshot.id);
  await assert.rejects(snapshots.get(snapshot.id), { status: 404 });
});

test("await using deletes it, also after a throw or an earlier delete", async () => {
  let id;
  await assert.rejects(async () => {
    await using box = await agent.Sandbox.create();
    id = box.id;
    throw new Error("mine");
  }, /mine/);
  await assert.rejects(agent.Sandbox.get(id), notFound);

  await using box = await agent.Sandbox.create();
  await box.delete();
  await assert.rejects(box.execute("1"), notFound);
});

test("a mistake is named, and makes nothing", async () => {
  const count = async () => (await agent.Sandbox.list()).items.length;
  const before = await count();
  for (const [attempt, message] of [
    [() => agent.Sandbox.create({ ttl: 5 }), /"ttl". Did you mean ttlSeconds\?/],
    [() => agent.Sandbox.create("name"), /must be an object/],
    [() => agent.Sandbox.create({ metadata: { at: new Map() } }), /"at" is of the class Map/],
    [() => agent.Sandbox.create({ signal: true }), /AbortSignal/],
    [() => agent.Sandbox.getOrCreate(undefined), /a name/],
    [() => agent.Sandbox.get(undefined), /id cannot be undefined/],
    [() => agent.Sandbox.get(".."), /id cannot be ".."/],
    [async () => new Sandbox(), /Sandbox.create/],
  ]) {
    await assert.rejects(attempt, { name: "TypeError", message });
  }
  await assert.rejects(agent.Sandbox.get("../tokens"), { status: 404 });
  await assert.rejects(agent.Sandbox.create({ language: "cobol" }), ServerError);
  assert.equal(await count(), before);
});
