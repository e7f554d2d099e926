// Two servers share a store, and one of them stalls.

import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { describe, test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { auditOf, untilStatus } from "../server/scene.mjs";
import { eventually, ok } from "../server/support.mjs";
import {
  assertAuditHolds,
  begin,
  inboxOf,
  lockStore,
  onlyResult,
  paying,
  resolve,
  startWithBank,
  untilAsked,
} from "./scene.mjs";

async function twoServers(t, leaseSeconds = 1) {
  const { bank, server: first } = await startWithBank(t, { config: { leaseSeconds } });
  return { bank, first, second: await first.startAgain() };
}

/** Gives the function that wakes it. */
async function freeze(server) {
  // Stopped with the write lock in its hands, it would hold up the other server too.
  const unlock = lockStore(server);
  process.kill(server.pid, "SIGSTOP");
  const threads = `/proc/${server.pid}/task`;
  const isStopped = (id) => /^State:\sT/m.test(readFileSync(`${threads}/${id}/status`, "utf8"));
  await eventually(() => readdirSync(threads).every(isStopped));
  unlock();
  return () => process.kill(server.pid, "SIGCONT");
}

async function countOf(server, runId, type) {
  return (await auditOf(server, runId)).filter((entry) => entry.type === type).length;
}

// Side by side, since they mostly wait.
describe("two servers on one store", { concurrency: true }, () => {
  test("a server that is alive keeps its run through a call that outlasts the lease", async (t) => {
    const { bank, first, second } = await twoServers(t, 2);
    const held = bank.hold("a");
    const { id, last } = await begin(first, paying("payout", "a"));
    await held.arrived;
    await sleep(3000);
    assert.deepEqual(await inboxOf(second, id), []);

    held.release();
    assert.deepEqual((await last).data.value, [onlyResult(bank, "a")]);
    assert.equal(await countOf(second, id, "run.recovered"), 0);
  });

  test("a server that wakes without its lease commits no result", async (t) => {
    const { bank, first, second } = await twoServers(t);
    const held = bank.hold("a");
    const { id, last } = await begin(first, paying("payout", "a", "b"));
    await held.arrived;
    const wake = await freeze(first);
    const item = await untilAsked(second, id);

    held.release();
    wake();
    assert.equal((await last).data.status, "interrupted");
    assert.equal(ok(await first.get(`/v1/runs/${id}`)).status, "interrupted");
    assert.deepEqual(bank.refs, ["a"]);

    await resolve(second, item, { outcome: "happened", value: "said the operator" });
    const { value } = await untilStatus(second, id, "completed");
    assert.deepEqual(value, ["said the operator", onlyResult(bank, "b")]);
    assert.equal(bank.requestsFor("a").length, 1);
    await assertAuditHolds(first);
  });

  test("a server that wakes without its lease starts no call", async (t) => {
    const { bank, first, second } = await twoServers(t);
    const source = `await new Promise((done) => setTimeout(done, 1500));
    return await bank.payout({ref: "a", cents: 100});`;
    const { id, last } = await begin(first, { source });
    const wake = await freeze(first);
    assert.deepEqual(bank.refs, []);
    const finished = await untilStatus(second, id, "completed");

    wake();
    assert.deepEqual((await last).data, finished);
    assert.deepEqual(finished.value, onlyResult(bank, "a"));
    assert.deepEqual(ok(await first.get(`/v1/runs/${id}`)), finished);
    assert.equal(await countOf(first, id, "run.finished"), 1);
  });

  test("a server that wakes while another is in mid-call leaves the run to it", async (t) => {
    const { bank, first, second } = await twoServers(t);
    const original = bank.hold("a");
    const { id, last } = await begin(first, paying("transfer", "a", "b"));
    await original.arrived;
    const retry = bank.hold("a");
    const wake = await freeze(first);
    await retry.arrived;

    original.release();
    wake();
    assert.equal((await last).data.status, "running");
    assert.deepEqual(bank.refs, ["a"]);

    retry.release();
    const { value } = await untilStatus(second, id, "completed");
    const [payment, ...others] = bank.paymentsFor("a");
    assert.deepEqual(others, []);
    assert.deepEqual(value, [{ receipt: payment.receipt }, onlyResult(bank, "b")]);
  });
});
