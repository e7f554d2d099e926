import assert from "node:assert/strict";
import { createHash, randomBytes } from "node:crypto";
import { cpSync, existsSync, readdirSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { attach, codesOf, manifestOf, newSandbox, plain } from "../server/sandboxes/support.mjs";
import { assertRefused, eventually, newProject, ok, startServer } from "../server/support.mjs";
import {
  assertKept,
  bytesOf,
  keep,
  s3Error,
  savedSandbox,
  startSite,
  storeCommand,
} from "./object-support.mjs";
import { sharedS3, startReplicas } from "./replicas.mjs";

const execute = (server, box) => server.post(`${box.path}/executions`, { code: "" });

function configure({ folder }, config) {
  writeFileSync(join(folder, "mantlet.yaml"), JSON.stringify({ ...plain, ...config }));
}

test("the bucket has the state, compressed, and can tell nothing of it", async () => {
  const s3 = await sharedS3();
  const site = await startSite({ bucket: `${await s3.newBucket()}/a b+é&c` });
  const box = await savedSandbox(
    site.server,
    `${keep(1)}; word = "confidential"; open("confidential", "w").write(word * 1_000_000)`,
  );
  assert.equal(existsSync(join(site.server.folder, "state/sandboxes", box.id)), false);

  const objects = await site.objects();
  assert.ok(objects.length > 0 && bytesOf(objects) < 100_000, JSON.stringify(objects));
  const digest = createHash("sha256").update("file 1").digest("hex");
  for (const { url, key } of objects) {
    assert.doesNotMatch(key + (await s3.read(url)), new RegExp(`confidential|${digest}|${box.id}`));
  }
  assert.equal((await site.collect()).referenced, (await site.objects()).length);
  await site.server.kill();
  const again = attach(await site.server.startAgain(), box.id);
  await assertKept(again, 1);
  assert.equal(await again.evaluate("open(word).read() == word * 1_000_000"), "True");
});

test("unchanged files are not uploaded again, by another replica, a fork or a snapshot", async () => {
  const { replicas, s3, snapshotsUrl } = await startReplicas(2, { snapshots: true, config: plain });
  const [first, second] = replicas;
  const contents = randomBytes(9_000_000);
  const box = await newSandbox(first);
  await box.upload("large", contents);
  await box.evaluate(keep(1));
  await box.hibernate();
  const saved = bytesOf(await s3.list(snapshotsUrl));
  assert.ok(saved > contents.length);

  const moved = attach(second, box.id);
  await moved.evaluate(`${keep(2)}; import shutil; shutil.copy("large", "copy")`);
  await moved.hibernate();
  const objects = await s3.list(snapshotsUrl);
  assert.ok(bytesOf(objects) < saved + 10_000);

  const snapshot = ok(await first.post(`${box.path}/snapshots`));
  const fork = attach(first, ok(await first.post(`${box.path}/fork`)).id);
  const revived = attach(
    second,
    ok(await second.post("/v1/sandboxes", { snapshot: snapshot.id })).id,
  );
  assert.deepEqual(await s3.list(snapshotsUrl), objects);
  for (const copy of [fork, revived]) {
    await assertKept(copy, 2);
    assert.ok(contents.equals(Buffer.from(await (await copy.download("copy")).arrayBuffer())));
  }
});

test("thousands of small files take a few requests, and large ones travel side by side", async () => {
  const { server, gateway } = await startSite();
  const box = await newSandbox(server);
  const puts = await gateway.during("PUT", async () => {
    await box.evaluate("for n in range(3000): open(str(n), 'w').write(f'{n} ' * 50)");
    await box.hibernate();
  });
  const check = "all(open(str(n)).read() == f'{n} ' * 50 for n in range(3000))";
  const gets = await gateway.during("GET", async () =>
    assert.equal(await box.evaluate(check), "True"),
  );
  assert.deepEqual([puts.length, gets.length], [3, 3]);

  const before = gateway.requests.length;
  const { release } = gateway.hold(({ method }) => method === "PUT");
  await box.evaluate(
    "import os\nfor n in range(20): open(f'big{n}', 'wb').write(os.urandom(300_000))",
  );
  await eventually(() => gateway.requests.length >= before + 8);
  release();
  await box.hibernate();
});

test("a sandbox whose executions overtake a save is saved, with one upload of each file", async () => {
  const { server, gateway } = await startSite();
  const box = await savedSandbox(server, "open('log', 'w').close()");
  const before = manifestOf(server, box);
  // More objects than travel at once, so that the save has yet to read the log.
  const { reached, release } = gateway.hold(({ size }) => size > 1e6);
  const append = "open('log', 'a').write('x')";
  await box.evaluate(`import os; ${append}
for n in range(12): open(f'data{n}', 'wb').write(os.urandom(1_100_000))`);
  await reached;
  await box.evaluate(append);
  release();
  await eventually(async () => {
    await box.evaluate(append);
    await sleep(150);
    return manifestOf(server, box) !== before;
  });
  assert.equal(gateway.requests.filter(({ size }) => size > 1e6).length, 12);
  await box.hibernate();
  assert.equal(await box.evaluate("len(open('data0', 'rb').read())"), "1100000");
});

test("a file that stays does not keep a pack of replaced ones", async () => {
  const site = await startSite();
  const box = await savedSandbox(
    site.server,
    `${keep(1)}\nimport os\nfor n in range(20): open(str(n), "wb").write(os.urandom(100_000))`,
    "for n in range(20): os.remove(str(n))",
  );
  await site.collect();
  assert.ok(bytesOf(await site.objects()) < 10_000);
  await assertKept(box, 1);
});

test("a changed, swapped or missing object is refused, and can be mended", async () => {
  const { s3, server, objects } = await startSite();
  const box = await savedSandbox(server, keep(1));
  const all = await objects();
  assert.equal(all.length, 3);
  for (const [index, { url, key }] of all.entries()) {
    const bytes = await s3.read(url);
    const changed = Buffer.from(bytes);
    changed[50] ^= 1;
    const other = await s3.read(all.at(index - 1).url);
    for (const [harm, problem] of [
      [() => s3.write(url, changed), "has been changed"],
      [() => s3.write(url, other), "has been changed, or swapped"],
      [() => s3.remove(url), "is missing"],
    ]) {
      await harm();
      const message = new RegExp(
        `from s3://.*${key.split("/").at(-1)} ${problem}.*same .snapshots`,
      );
      assertRefused(await execute(server, box), 500, "sandbox.snapshot_damaged", message);
    }
    await s3.write(url, bytes);
  }
  assert.deepEqual(codesOf(await box.execute("")), []);
  await assertKept(box, 1);
});

test("after a rotation the old key opens, and a save leaves nothing under it", async () => {
  const site = await startSite();
  const { folder } = site.server;
  const { id } = await savedSandbox(site.server, keep(1));
  await site.server.stop();
  assert.equal((await storeCommand(folder, "rotate-key", site.env)).status, 0);
  assert.equal((await site.collect()).underPreviousKeys, 3);

  const server = await site.server.startAgain();
  const box = attach(server, id);
  await assertKept(box, 1);
  await box.hibernate();
  const { referenced, underPreviousKeys } = await site.collect();
  assert.deepEqual([referenced > 0, underPreviousKeys], [true, 0]);
  await assertKept(box, 1);
});

test("a key that is gone is named as the cause, and its objects stay", async () => {
  const [older, newer] = ["a", "b"].map((letter) => letter.repeat(32));
  const site = await startSite({ config: { secretKey: older } });
  const box = await savedSandbox(site.server, keep(1));
  await site.server.stop();
  const config = { snapshots: site.bucket, secretKey: newer };
  configure(site.server, config);
  const without = await site.server.startAgain();
  assertRefused(await execute(without, box), 500, "snapshots.key_missing", /Put that key back/);
  assert.equal((await site.collect()).deleted, 0);
  await without.stop();
  configure(site.server, { ...config, previousSecretKeys: [older] });
  await assertKept(attach(await site.server.startAgain(), box.id), 1);
});

test("what was saved in the folder is read from there, and moves with a save or a fork", async () => {
  const earlier = await startServer({ config: plain });
  const [saved, forked, left] = await Promise.all(
    [1, 2, 3].map((n) => savedSandbox(earlier, keep(n))),
  );
  await earlier.stop();
  const s3 = await sharedS3();
  configure(earlier, { snapshots: await s3.newBucket() });
  const server = await earlier.startAgain({ env: s3.env });
  await assertKept(attach(server, saved.id), 1);
  await attach(server, saved.id).hibernate();
  const snapshot = ok(await server.post(`${forked.path}/snapshots`));

  const folder = join(server.folder, "state/sandboxes");
  for (const id of readdirSync(folder)) renameSync(join(folder, id), join(server.folder, id));
  await assertKept(attach(server, saved.id), 1);
  await assertKept(await newSandbox(server, { snapshot: snapshot.id }), 2);
  assertRefused(await execute(server, left), 503, "snapshots.unavailable", /move-snapshots/);

  await server.stop();
  configure(earlier, {});
  const without = await earlier.startAgain();
  assertRefused(await execute(without, saved), 503, "snapshots.unavailable", /no `snapshots`/);
});

test("a copy of a store that is moved under the same prefix collects nothing of the original", async () => {
  const s3 = await sharedS3();
  const original = await startServer({ config: plain });
  const { id } = await savedSandbox(original, keep(1));
  await original.stop();
  const copy = { folder: newProject({}) };
  cpSync(join(original.folder, "state"), join(copy.folder, "state"), { recursive: true });
  const snapshots = await s3.newBucket();
  for (const each of [copy, original]) {
    configure(each, { snapshots });
    assert.equal((await storeCommand(each.folder, "move-snapshots", s3.env)).moved, 1);
  }
  assert.equal((await storeCommand(copy.folder, "collect --grace 0s", s3.env)).deleted, 0);
  await assertKept(attach(await original.startAgain({ env: s3.env }), id), 1);
});

test("`store move-snapshots` goes on after a failure, and leaves the folder as it is", async () => {
  const site = await startSite();
  const earlier = await startServer({ config: plain });
  const boxes = await Promise.all([0, 1].map((n) => savedSandbox(earlier, keep(n))));
  const snapshot = ok(await earlier.post(`${boxes[0].path}/snapshots`));
  const move = () => storeCommand(earlier.folder, "move-snapshots", site.env);
  assert.match((await move()).text, /no `snapshots/);
  configure(earlier, { snapshots: site.bucket });
  assert.match((await move()).text, /Stop it first/);
  await earlier.stop();

  const folder = join(earlier.folder, "state/sandboxes");
  const contents = () =>
    readdirSync(folder, { recursive: true, withFileTypes: true })
      .filter((entry) => entry.isFile())
      .map((entry) => readFileSync(join(entry.parentPath, entry.name)));
  const before = contents();
  let uploads = 0;
  site.gateway.intercept = ({ method, url }) =>
    method === "PUT" && url.includes("/objects/") && ++uploads > 2 && s3Error(403, "AccessDenied");
  assert.match((await move()).text, /is not moved.*AccessDenied/);
  site.gateway.intercept = undefined;
  assert.deepEqual([(await move()).moved, (await move()).moved], [2, 0]);
  assert.deepEqual(contents(), before);

  renameSync(folder, `${folder}.moved`);
  const server = await earlier.startAgain({ env: site.env });
  for (const [value, { id }] of boxes.entries()) await assertKept(attach(server, id), value);
  await assertKept(await newSandbox(server, { snapshot: snapshot.id }), 0);
});
