// The commands that look after a store, on PostgreSQL.

import assert from "node:assert/strict";
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { attach, newSandbox, plain } from "../../server/sandboxes/support.mjs";
import { approvalOf, refund, start, untilStatus } from "../../server/scene.mjs";
import { adminToken, eventually, ok, startServer } from "../../server/support.mjs";
import { LOOK, newShop } from "../../server/upkeep/support.mjs";
import { secretKey, sharedPostgres, sharedS3, through } from "../replicas.mjs";
import { startProxy } from "../services.mjs";
import {
  answerOf,
  assertFails,
  changed,
  configure,
  findingsOf,
  mantlet,
  NEW_TOKEN,
  newPostgresShop,
  TAKE_WRITE_LOCK,
  variable,
} from "./support.mjs";

const postgres = await sharedPostgres();
const { password } = new URL(postgres.url);
const SCHEMAS = "SELECT count(*) FROM pg_namespace WHERE nspname = 'mantlet'";

test("upkeep that looks at an unused database does not pass, and makes no table", async () => {
  const { folder, sql } = await newPostgresShop(plain);
  for (const words of ["store check", "store prune", "store backup b.db", "store rotate-key"]) {
    await assertFails(folder, words, /has not used postgresql:\/\/postgres@127.0.0.1:\d+\/test_/);
  }
  await assertFails(folder, "audit verify", /Nothing has been recorded in postgresql:/);
  assert.match((await findingsOf(folder)).database.detail, /PostgreSQL 18.*without tables/);
  assert.equal(await sql(SCHEMAS), "0");
  assert.match((await mantlet(folder, "approvals list")).stderr, /The store is postgresql:/);
});

test("check names a damaged record and an edited entry, and prune erases", async () => {
  const { folder, sql } = await newPostgresShop({ retention: { runs: "1s", audit: "1s" } });
  await answerOf(folder, "run -", {}, LOOK.source);
  assert.match((await mantlet(folder, "store check")).stdout, /The store postgresql:.* is sound/);
  await sleep(1100);
  const { runs, auditEntries } = await answerOf(folder, "store prune");
  assert.ok(runs === 1 && auditEntries > 1);
  assert.ok((await answerOf(folder, "audit verify")).ok);

  const { id } = await answerOf(folder, NEW_TOKEN);
  await sql(`UPDATE mantlet.resources SET body = '{' WHERE id = '${id}';
             UPDATE mantlet.audit SET entry = '{}' WHERE sequence = ${auditEntries + 2}`);
  await assertFails(folder, "store check", new RegExp(`${id} is damaged.\nThe audit log does not`));
});

test("a replica leaves pruning to one that is at it, and takes over from one that is gone", async () => {
  const { folder, sql } = await newPostgresShop({ retention: { runs: "1s" } });
  await answerOf(folder, "run -", {}, LOOK.source);
  await sql(`INSERT INTO mantlet.cells VALUES ('pruner', ${Date.now() + 600_000}, 'another')`);
  const server = await startServer({ folder });
  const runs = () => sql("SELECT count(*) FROM mantlet.runs");
  await sleep(1600);
  assert.equal(await runs(), "1");
  await sql(`BEGIN; ${TAKE_WRITE_LOCK}; SELECT nextval('mantlet.turns');
             UPDATE mantlet.cells SET expires_at = 1 WHERE key = 'pruner'; COMMIT`);
  await eventually(async () => (await runs()) === "0");
  await server.stop();
});

test("a backup is restored to an empty database or to SQLite, and pays nothing again", async () => {
  const { folder } = await newPostgresShop();
  const server = await startServer({ folder });
  const waiting = await start(server, refund);
  await answerOf(folder, "store backup backup.db");
  ok(await server.post(`/v1/approvals/${approvalOf(waiting)}/approve`));
  await untilStatus(server, waiting.id, "completed");
  await server.stop();

  const restore = `store restore ${folder}/backup.db`;
  await assertFails(folder, restore, /has records already. Create an empty database/);
  assert.equal((await answerOf(folder, `runs show ${waiting.id}`)).status, "completed");
  const stranger = await newPostgresShop({ secretKey: "k".repeat(32) });
  await assertFails(stranger.folder, restore, /sealed with another key/);

  for (const place of [(await newPostgresShop()).folder, newShop({ secretKey })]) {
    assert.deepEqual(await answerOf(place, restore), { cancelledRuns: 1, cancelledApprovals: 1 });
    assert.equal((await answerOf(place, `runs show ${waiting.id}`)).status, "cancelled");
    assert.ok((await answerOf(place, "store check")).ok);
  }
});

test("replicas change their key in the documented order, and a straggler makes no call", async () => {
  const s3 = await sharedS3();
  const { folder, url } = await newPostgresShop({ snapshots: await s3.newBucket() });
  const server = await startServer({ folder, env: s3.env });
  const straggler = await startServer({ folder: newShop({ store: url, secretKey }) });
  const waiting = await start(server, refund);
  const box = await newSandbox(server, { language: "javascript" });
  await box.evaluate("const kept = 42");
  await assertFails(folder, "store rotate-key --force", /Set a new one there/);
  await server.stop();

  configure(folder, { secretKey: "n".repeat(32), previousSecretKeys: [secretKey] });
  await assertFails(folder, "store rotate-key", new RegExp(`${straggler.url} is using.*--force`));
  assert.equal((await start(straggler, LOOK)).value, "looked\n");
  const { keyId } = await answerOf(folder, "store rotate-key --force");
  const { body } = await straggler.post("/v1/runs", LOOK);
  assert.notEqual(body.status, "completed");
  assert.match(JSON.stringify(body) + straggler.log(), /has been retired/);
  await straggler.stop();
  await assert.rejects(straggler.startAgain(), /key/);

  const [one, other] = await Promise.all([server.startAgain(), server.startAgain()]);
  assert.equal(await attach(one, box.id).evaluate("kept"), "42");
  ok(await other.post(`/v1/approvals/${approvalOf(waiting)}/approve`));
  assert.equal((await untilStatus(one, waiting.id, "completed")).value, "refunded 5\n");
  const { ok: isIntact, head } = ok(await one.get("/v1/audit/verify"));
  assert.ok(isIntact && head.mac.startsWith(`v1.${keyId}.`));
});

test("the doctor passes a sound database and bucket, and names what is wrong with each", async () => {
  const s3 = await sharedS3();
  const bucket = await s3.newBucket();
  const { folder, url } = await newPostgresShop({ ...plain, snapshots: bucket });
  await answerOf(folder, NEW_TOKEN, s3.env);
  const sound = await findingsOf(folder, s3.env);
  for (const name of ["database", "tls", "store", "bucket"]) {
    assert.equal(sound[name].status, "ok", sound[name].detail);
  }
  assert.deepEqual(await s3.list(bucket), []);
  assert.match(`${sound.commits.status}: ${sound.commits.detail}`, /^warning: .*fsync is off/);

  configure(folder, { secretKey: "k".repeat(32) });
  const wrong = await findingsOf(folder, { ...s3.env, AWS_SECRET_ACCESS_KEY: "wrong" });
  assert.deepEqual([wrong.store.status, wrong.bucket.status], ["failed", "failed"]);
  assert.match(wrong.store.detail, /key/);

  const closed = await startProxy(postgres.port);
  await closed.cut();
  configure(folder, { store: through(closed, url) });
  await assertFails(folder, "doctor", /failed +database .*refused/, s3.env);
});

test("a command finds the state folder's server, whose sandboxes see no password", async () => {
  const { folder, url } = await newPostgresShop({ ...plain, store: variable("DATABASE") });
  const env = { DATABASE: url, PGPASSWORD: password };
  const server = await startServer({ folder, env });
  const { id } = await answerOf(folder, "sandbox create", env);
  const seen = "import os; print(sorted(os.environ), open('/proc/self/environ').read())";
  const { status, stdout, stderr } = await mantlet(folder, `sandbox exec ${id} -`, env, seen);
  assert.equal(status, 0, stderr);
  assert.match(stdout, /HOME/);
  assert.doesNotMatch(stdout, /DATABASE|PGPASSWORD/);

  assert.match(server.log(), /The store is postgresql:.*\/test_/);
  await server.stop();
});

test("no command makes an operator's machine a replica, or takes a server's run", async () => {
  const { folder, url, sql } = await newPostgresShop();
  const server = await startServer({ folder });
  const waiting = await start(server, refund);
  const laptop = newShop({ store: url, secretKey });
  for (const words of ["sandbox list", "sandbox create", "connect", "serve --on-demand 1s"]) {
    await assertFails(laptop, words, /No server starts on demand.*Set MANTLET_URL/);
  }
  const named = { MANTLET_URL: server.url, MANTLET_TOKEN: adminToken };
  assert.deepEqual((await answerOf(laptop, "sandbox list", named)).items, []);
  await server.stop();

  const { stderr } = await mantlet(laptop, `approvals approve ${approvalOf(waiting)}`);
  assert.match(stderr, /goes on in its server.*runs show/);
  await assertFails(laptop, `runs resume ${waiting.id}`, /is a server's.*MANTLET_URL/);
  assert.equal((await answerOf(laptop, "run -", {}, LOOK.source)).value, "looked\n");
  assert.equal((await answerOf(laptop, `runs show ${waiting.id}`)).status, "interrupted");
  assert.equal(await sql("SELECT count(*) FROM mantlet.resources WHERE kind = 'replica'"), "0");

  const again = await server.startAgain();
  assert.equal((await untilStatus(again, waiting.id, "completed")).value, "refunded 5\n");
  await again.stop();
});

test("a line break in the key or the URL is named, and so are the keys that differ", async () => {
  const settings = { ...plain, store: variable("DATABASE"), secretKey: variable("KEY") };
  const { folder, url } = await newPostgresShop(settings);
  const env = { DATABASE: url, KEY: secretKey };
  await answerOf(folder, NEW_TOKEN, env);
  for (const [changes, message] of [
    [{ KEY: `${secretKey}\n` }, /key ends in a line break/],
    [{ KEY: "k".repeat(32) }, /another key, \w{8}, and this process has \w{8}/],
    [{ DATABASE: `${url}\n` }, /holds a line break. Check the variable DATABASE/],
    [{ DATABASE: ` ${url}` }, /Check the variable DATABASE/],
  ]) {
    await assertFails(folder, NEW_TOKEN, message, { ...env, ...changes });
  }
});

test("the doctor and a backup name the store, and say what it lacks", async () => {
  const { folder } = await newPostgresShop(plain);
  await mantlet(folder, "approvals list");
  assert.equal((await findingsOf(folder)).bucket.status, "warning");
  const { stdout, stderr } = await mantlet(folder, "store backup b.db");
  assert.match(stdout, /Backed up postgresql:.*\/test_/);
  assert.match(stderr, /Nothing has been recorded/);
  assert.match((await findingsOf(newShop(plain))).database.detail, /^SQLite at .*mantlet.db$/);
});

test("a command inherits no password or key, and cannot read the password file", async () => {
  const supervisor = {
    allowedExecutables: [{ command: "/usr/bin/env" }, { command: "/bin/cat" }],
    env: { inherit: true },
  };
  const settings = { supervisor, store: variable("DATABASE"), secretKey: variable("KEY") };
  const { folder, url } = await newPostgresShop(settings);
  const env = { DATABASE: url, PGPASSWORD: password, KEY: secretKey, PLAIN: "passed" };
  const { stdout } = await mantlet(folder, "exec -- env", env);
  assert.match(stdout, /^PLAIN=passed$/m);
  assert.doesNotMatch(stdout, /^(DATABASE|PGPASSWORD|KEY)=/m);

  const home = join(folder, "home");
  mkdirSync(home);
  writeFileSync(join(home, ".pgpass"), `*:*:*:*:${password}\n`, { mode: 0o600 });
  writeFileSync(join(home, "note"), `It is ${password}.\n`);
  const byFile = { DATABASE: changed(url, { password: "" }), KEY: secretKey, HOME: home };
  assert.notEqual((await mantlet(folder, "exec -- cat home/.pgpass", byFile)).status, 0);
  const byVariable = { ...byFile, PGPASSWORD: password };
  assert.match((await mantlet(folder, "exec -- cat home/note", byVariable)).stdout, /^It is \[/);
});
