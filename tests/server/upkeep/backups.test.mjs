import assert from "node:assert/strict";
import { cpSync, existsSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { test } from "node:test";
import { attach, newSandbox } from "../sandboxes/support.mjs";
import { approvalOf, refund, start, startEndless, untilStatus } from "../scene.mjs";
import { ok, startServer } from "../support.mjs";
import { answerOf, assertFails, auditTypes, databaseOf, LOOK, newShop } from "./support.mjs";

test("a restored run that has in truth paid does not pay again", async () => {
  const first = await startServer({ folder: newShop() });
  const { folder } = first;
  const done = await start(first, LOOK);
  const running = await startEndless(first);
  const waiting = await start(first, refund);
  answerOf(folder, "store backup backup.db");
  assert.equal(statSync(join(folder, "backup.db")).mode & 0o777, 0o600);
  const backup = readFileSync(join(folder, "backup.db"));

  ok(await first.post(`/v1/approvals/${approvalOf(waiting)}/approve`));
  await untilStatus(first, waiting.id, "completed");
  assertFails(folder, "store restore backup.db", new RegExp(`Process ${first.pid} is using`));
  await first.kill();

  answerOf(folder, "store rotate-key");
  const { replaced, ...counts } = answerOf(folder, "store restore backup.db");
  assert.deepEqual(counts, { cancelledRuns: 2, cancelledApprovals: 1 });
  assert.ok(readFileSync(join(folder, "backup.db")).equals(backup));
  assert.equal(auditTypes(folder).at(-1), "store.restored");

  const server = await first.startAgain();
  const statusOf = async (path) => ok(await server.get(path)).status;
  assert.equal(await statusOf(`/v1/runs/${done.id}`), "completed");
  assert.equal(await statusOf(`/v1/runs/${running.id}`), "cancelled");
  assert.equal(await statusOf(`/v1/runs/${waiting.id}`), "cancelled");
  assert.equal(await statusOf(`/v1/approvals/${approvalOf(waiting)}`), "cancelled");
  assert.ok(answerOf(folder, "store check").ok);
  await server.stop();

  answerOf(folder, `store restore ${replaced}/mantlet.db --keep-unfinished`);
  assert.equal(answerOf(folder, `runs show ${waiting.id}`).status, "completed");
});

test("a store moves to another place with its waiting runs and its sandboxes", async () => {
  const first = await startServer({ folder: newShop() });
  const waiting = await start(first, refund);
  const box = await newSandbox(first, { language: "javascript" });
  await box.evaluate("const kept = 42");
  await first.stop();
  const { alsoCopy } = answerOf(first.folder, "store backup backup.db");
  assert.deepEqual(
    alsoCopy.map((path) => basename(path)),
    ["mantlet.db.key", "sandboxes"],
  );

  const folder = newShop();
  const restore = `store restore ${first.folder}/backup.db --keep-unfinished`;
  assertFails(folder, restore, /key is missing/);
  for (const path of alsoCopy) {
    cpSync(path, join(folder, "state", basename(path)), { recursive: true });
  }
  assert.deepEqual(answerOf(folder, restore), { cancelledRuns: 0, cancelledApprovals: 0 });

  const server = await startServer({ folder });
  assert.equal(await attach(server, box.id).evaluate("kept"), "42");
  ok(await server.post(`/v1/approvals/${approvalOf(waiting)}/approve`));
  assert.equal((await untilStatus(server, waiting.id, "completed")).value, "refunded 5\n");
});

test("a backup overwrites nothing, and a bad one replaces nothing", () => {
  const [folder, other] = [newShop(), newShop()];
  assertFails(folder, "store backup b.db", /There is no database at/);
  assert.ok(!existsSync(databaseOf(folder)));
  for (const each of [folder, other]) {
    answerOf(each, "tokens create --role agent");
    answerOf(each, "store backup b.db");
  }
  assertFails(folder, "store backup b.db", /b\.db exists/);
  assertFails(folder, "store backup absent/b.db", /There is no folder/);

  const whole = readFileSync(join(folder, "b.db"));
  writeFileSync(join(folder, "cut.db"), whole.subarray(0, whole.length / 2));
  writeFileSync(join(folder, "holed.db"), Buffer.from(whole).fill(0xff, 8192, 16384));
  writeFileSync(join(folder, "empty.db"), "");
  const state = () => [readdirSync(join(folder, "state")), readFileSync(databaseOf(folder))];
  const before = state();
  assertFails(folder, "store restore cut.db", /backup cut\.db is damaged.*cut short/);
  assertFails(folder, "store restore holed.db", /backup holed\.db is damaged/);
  assertFails(folder, "store restore policy.yaml", /not an SQLite database/);
  assertFails(folder, "store restore empty.db", /There is no backup at empty\.db/);
  assertFails(folder, "store restore absent.db", /There is no backup at absent\.db/);
  assertFails(folder, `store restore ${other}/b.db`, /sealed with another key/);
  assert.deepEqual(state(), before);
});
