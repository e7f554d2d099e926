import assert from "node:assert/strict";
import { test } from "node:test";
import { attach, manifestOf, newSandbox, plain } from "../server/sandboxes/support.mjs";
import { assertRefused, eventually, ok } from "../server/support.mjs";
import {
  assertKept,
  keep,
  s3Error,
  savedSandbox,
  startSite,
  storeCommand,
  swapRecord,
} from "./object-support.mjs";
import { startReplicas } from "./replicas.mjs";

const isUpload = ({ method }) => method === "PUT";
const manifestKey = (server, box) => manifestOf(server, box).split(":")[0];

test("what is replaced or deleted goes, and what a fork or snapshot has stays", async () => {
  const { server, collect, objects, s3, bucket } = await startSite();
  const box = await savedSandbox(server, keep(1), keep(2));
  const snapshot = ok(await server.post(`${box.path}/snapshots`));
  await box.evaluate(keep(3));
  const fork = attach(server, ok(await server.post(`${box.path}/fork`)).id);
  await server.delete(box.path);
  await fork.hibernate();

  const early = await collect("1h");
  assert.deepEqual([early.deleted, early.waiting, early.referenced], [0, 3, 6]);
  assert.deepEqual([(await collect()).deleted, (await objects()).length], [3, 6]);
  await assertKept(fork, 3);
  const revived = await newSandbox(server, { snapshot: snapshot.id });
  await assertKept(revived, 2);

  for (const path of [fork.path, revived.path, `/v1/snapshots/${snapshot.id}`]) {
    await server.delete(path);
  }
  await collect();
  assert.deepEqual(await s3.list(bucket), []);
});

test("the grace counts from when an object was found unreferenced, not from its upload", async () => {
  const { server, collect } = await startSite();
  await server.delete((await savedSandbox(server, keep(1))).path);
  const first = await collect("1ms");
  assert.deepEqual([first.deleted, first.waiting], [0, 3]);
  assert.equal((await collect("1h")).deleted, 0);
  await collect("1ms");
  assert.equal((await collect("1ms")).waiting, 0);
});

test("replicas collect by themselves, while they save", async () => {
  const config = { sandbox: { ...plain.sandbox, snapshotGraceSeconds: 2 } };
  const { replicas, s3, snapshotsUrl } = await startReplicas(2, { snapshots: true, config });
  const { id } = await savedSandbox(replicas[0], 'open("old", "w").write("stays")', keep(0));
  const firstObjects = await s3.list(snapshotsUrl);
  let value = 0;
  await eventually(async () => {
    const box = attach(replicas[value % 2], id);
    await assertKept(box, value);
    await box.evaluate(keep(++value));
    await box.hibernate();
    const keys = new Set((await s3.list(snapshotsUrl)).map(({ key }) => key));
    return firstObjects.filter(({ key }) => keys.has(key)).length === 1;
  });
  assert.equal(await attach(replicas[0], id).evaluate('open("old").read()'), "'stays'");
});

test("a save in progress is spared within the grace, and refused beyond it", async () => {
  const { server, gateway, collect, objects } = await startSite();
  const box = await savedSandbox(server, keep(0));
  for (const [value, grace] of [
    [1, "1h"],
    [2, "0s"],
  ]) {
    await collect();
    let uploads = 0;
    const { reached, release } = gateway.hold((seen) => isUpload(seen) && ++uploads === 3);
    await box.evaluate(keep(value));
    await reached;
    await eventually(async () => (await objects()).length === 5);
    const manifest = manifestOf(server, box);
    assert.equal((await collect(grace)).deleted, grace === "1h" ? 0 : 2);
    release();
    if (grace === "0s") {
      await eventually(() => /is not saved.*grace period/.test(server.log()));
      assert.equal(manifestOf(server, box), manifest);
    } else {
      await eventually(() => manifestOf(server, box) !== manifest);
    }
    await box.hibernate();
  }
  await assertKept(box, 2);
});

test("a collector that stalls before deleting cannot harm contents that are needed again", async () => {
  const { server, gateway, env } = await startSite();
  const box = await savedSandbox(server, keep(1), keep(2));
  const { reached, release } = gateway.hold(({ method }) => method === "DELETE");
  const collecting = storeCommand(server.folder, "collect --grace 0s", env);
  await reached;
  await box.evaluate(keep(1));
  await box.hibernate();
  release();
  assert.equal((await collecting).deleted, 3);
  await assertKept(box, 1);
});

test("a fork whose source goes while the collector reads loses nothing", async () => {
  const { server, gateway, env } = await startSite();
  const box = await savedSandbox(server, keep(1));
  let readings = 0;
  const key = manifestKey(server, box);
  const { reached, release } = gateway.hold(({ url }) => url.endsWith(key) && ++readings === 2);
  const collecting = storeCommand(server.folder, "collect --grace 0s", env);
  await reached;
  const snapshot = ok(await server.post(`${box.path}/snapshots`));
  await server.delete(box.path);
  release();
  assert.equal((await collecting).deleted, 0);
  await assertKept(await newSandbox(server, { snapshot: snapshot.id }), 1);
});

test("a reader that is slower than the grace is told to try again, and of no damage", async () => {
  const { server, gateway, collect } = await startSite();
  const box = await savedSandbox(server, keep(1));
  const { reached, release } = gateway.hold(({ method }) => method === "GET");
  const listing = server.get(`${box.path}/files`);
  await reached;
  // As another replica would, which wakes and saves it.
  const body = JSON.parse(swapRecord(server, box, "{}"));
  swapRecord(server, box, JSON.stringify({ ...body, manifest: [] }));
  assert.equal((await collect()).deleted, 3);
  release();
  assertRefused(await listing, 503, "snapshots.unavailable", /replaced or deleted/);
});

test("nothing is deleted that an unreadable record or manifest might refer to", async () => {
  const { server, collect, s3, bucket, gateway, env } = await startSite();
  const box = await savedSandbox(server, keep(1), "");
  await collect();
  await server.delete((await savedSandbox(server, keep(2))).path);

  const body = swapRecord(server, box, "{");
  const blind = await collect();
  assert.equal(blind.deleted, 0);
  assert.match(blind.problems.join(), new RegExp(`the record ${box.id}`));
  swapRecord(server, box, body);

  const key = manifestKey(server, box);
  gateway.intercept = ({ url }) => url.endsWith(key) && s3Error(403, "AccessDenied");
  const refused = await storeCommand(server.folder, "collect --grace 0s", env);
  assert.deepEqual([refused.status, refused.deleted, refused.waiting], [1, 3, 3]);
  assert.match(refused.problems.join(), new RegExp(`${box.id}.*AccessDenied`));
  gateway.intercept = ({ url }) => url.endsWith(key) && s3Error(404, "NoSuchBucket");
  const failed = await storeCommand(server.folder, "collect --grace 0s", env);
  assert.deepEqual([failed.status > 0, failed.deleted], [true, undefined]);
  gateway.intercept = undefined;

  const bytes = await s3.read(`${bucket}/${key}`);
  await s3.write(`${bucket}/${key}`, "damaged");
  const partial = await collect();
  assert.deepEqual([partial.deleted, partial.waiting], [0, 3]);
  assert.match(partial.problems.join(), new RegExp(`${box.id}.*has been changed`));
  await s3.write(`${bucket}/${key}`, bytes);
  await assertKept(box, 1);
});

test("an object that may not be deleted is named, and keeps no other", async () => {
  const { server, gateway, objects, env } = await startSite();
  await server.delete((await savedSandbox(server, keep(1))).path);
  const name = (await objects())[0].key.split("/").at(-1);
  gateway.intercept = ({ url }) => url.endsWith(name) && s3Error(403, "AccessDenied");
  const { status, deleted, problems } = await storeCommand(
    server.folder,
    "collect --grace 0s",
    env,
  );
  assert.deepEqual([status, deleted, (await objects()).length], [1, 2, 1]);
  assert.match(problems.join(), new RegExp(`${name} is not deleted`));
});

test("foreign objects, and those of another database, are left alone", async () => {
  const ours = await startSite();
  const box = await savedSandbox(ours.server, keep(1));
  const [{ url }] = await ours.objects();
  const installation = url.slice(0, url.indexOf("/objects/"));
  for (const foreign of [`${ours.bucket}/notes`, `${url}.bak`, `${installation}/unreferenced/x`]) {
    await ours.s3.write(foreign, "foreign");
  }
  const before = await ours.s3.list(ours.bucket);

  const theirs = await startSite({ bucket: ours.bucket });
  assert.equal((await theirs.collect()).deleted, 0);
  await theirs.server.delete((await savedSandbox(theirs.server, keep(2))).path);
  assert.deepEqual([(await ours.collect()).deleted, (await theirs.collect()).deleted], [0, 3]);
  assert.deepEqual(await ours.s3.list(ours.bucket), before);
  await assertKept(box, 1);
});

test("it reads past the first page of records and of objects", async () => {
  const { server, objects, s3, gateway, env } = await startSite();
  const box = await savedSandbox(server, keep(1));
  const other = await savedSandbox(server, keep(2));
  ok(await server.post(`${box.path}/snapshots`));
  await server.delete(box.path);
  for (let count = 0; count < 120; count++) ok(await server.post(`${other.path}/snapshots`));

  const [{ url }] = await objects();
  const orphan = (n) => url.replace(/\w{32}(?=-\d+-)/, String(n).padStart(32, "0"));
  for (let start = 0; start < 1020; start += 20) {
    await Promise.all(Array.from({ length: 20 }, (_, n) => s3.write(orphan(start + n), "x")));
  }
  const gets = await gateway.during("GET", async () => {
    const { waiting, referenced } = await storeCommand(server.folder, "collect --grace 1h", env);
    assert.deepEqual([waiting, referenced], [1020, 6]);
  });
  // Two manifests, the list of notes, and two pages.
  assert.equal(gets.length, 5);
});

test("a grace that is no time is refused", async () => {
  const { server, env } = await startSite();
  for (const grace of ["=-1s", "=soon", "=nans"]) {
    const { status, text } = await storeCommand(server.folder, `collect --grace${grace}`, env);
    assert.deepEqual([status, text.includes("--grace takes")], [2, true]);
  }
});
