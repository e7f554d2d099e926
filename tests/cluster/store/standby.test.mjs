// A commit waits for a synchronous standby that is away, and the wait is broken off. PostgreSQL then
// has the change, and a failover would lose it.

import assert from "node:assert/strict";
import { after, describe, test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { eventually } from "../../server/support.mjs";
import { newShop } from "../../server/upkeep/support.mjs";
import { secretKey } from "../replicas.mjs";
import { startPostgres } from "../services.mjs";
import { answerOf, mantlet, NEW_TOKEN } from "./support.mjs";

const postgres = await startPostgres({
  settings: { synchronous_standby_names: "absent", synchronous_commit: "local", fsync: "off" },
});
after(() => postgres.close());

/** Makes a second token, whose commit waits. `interrupt` is a function of PostgreSQL's. */
async function beginCommit(interrupt) {
  const store = await postgres.newDatabase();
  const name = new URL(store).pathname.slice(1);
  const sql = (text) => postgres.sql(postgres.url, text);
  const folder = newShop({ store, secretKey });
  await answerOf(folder, NEW_TOKEN);
  await sql(`ALTER DATABASE ${name} SET synchronous_commit = on`);
  const waiting = `FROM pg_stat_activity WHERE datname = '${name}' AND wait_event = 'SyncRep'`;
  return {
    result: mantlet(folder, NEW_TOKEN),
    isWaiting: () => sql(`SELECT pid ${waiting}`),
    breakOff: () => sql(`SELECT ${interrupt}(pid) ${waiting}`),
    waitNoMore: () => sql(`ALTER DATABASE ${name} RESET synchronous_commit`),
    countTokens: async () => (await answerOf(folder, "tokens list")).items.length,
  };
}

describe("a commit", { concurrency: true }, () => {
  for (const interrupt of ["pg_cancel_backend", "pg_terminate_backend"]) {
    test(`stays in doubt after ${interrupt}, while none gets through`, async () => {
      const { result, breakOff } = await beginCommit(interrupt);
      while (!(await Promise.race([result, sleep(500)]))) await breakOff();
      const { status, stderr } = await result;
      assert.notEqual(status, 0);
      assert.match(stderr, /may have been stored/);
    });
  }

  test("is reported, and stored once, when a later one gets through", async () => {
    const commit = await beginCommit("pg_cancel_backend");
    await eventually(commit.isWaiting);
    await commit.waitNoMore();
    await commit.breakOff();
    assert.equal((await commit.result).status, 0);
    assert.equal(await commit.countTokens(), 2);
  });
});
