// What a durable run shows and takes over HTTP. tests/crash has the faults themselves.

import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { begin, onlyResult, paying, resolve, startWithBank, untilAsked } from "../crash/scene.mjs";
import {
  answer,
  approvalOf,
  auditOf,
  config,
  endless,
  refund,
  refundsNeedApproval,
  start,
  untilStatus,
} from "./scene.mjs";
import { assertRefused, eventually, ok, startServer } from "./support.mjs";

const awsKey = "AKIAIOSFODNN7EXAMPLE";

/** Kills the server while the bank holds `ref`, and gives the next server. */
async function crashAt(server, held) {
  await held.arrived;
  await server.kill();
  held.release();
  return server.startAgain();
}

/** A run of `program` whose payout "a" has an unknown outcome. */
async function withDoubt(t, program = paying("payout", "a"), options = {}) {
  const { bank, server: first } = await startWithBank(t, options);
  const held = bank.hold("a");
  const { id } = await begin(first, program);
  const server = await crashAt(first, held);
  const item = await untilAsked(server, id);
  return { bank, server, item, run: await untilStatus(server, id, "interrupted") };
}

async function timelineOf(server, id) {
  return ok(await server.get(`/v1/runs/${id}/timeline`));
}

test("an unknown outcome names its call, and only a resolve settles it", async (t) => {
  const { bank, server, item, run } = await withDoubt(t);
  const [interruption] = run.interruptions;
  assert.equal(interruption.kind, "unknownOutcome");
  assert.equal(interruption.payload.approvalId, item.id);
  assert.deepEqual(
    [item.tool, item.arguments, item.actionId],
    ["bank.payout", { ref: "a", cents: 100 }, bank.requestsFor("a")[0].key],
  );

  const path = `/v1/approvals/${item.id}`;
  assertRefused(await server.post(`${path}/approve`), 409, "approval.wrong_kind", /retry or fail/);
  assertRefused(await server.post(`${path}/deny`), 409, "approval.wrong_kind");
  assertRefused(await answer(server, run, { value: 1 }), 403, "auth.forbidden");
  for (const body of [{}, { outcome: "hapened" }, { outcome: "retry", value: 1 }]) {
    assertRefused(await server.post(`${path}/resolve`, body), 400, "request.invalid");
  }
  const agent = await server.as({ role: "agent" });
  assertRefused(await agent.post(`${path}/resolve`, { outcome: "retry" }), 403, "auth.forbidden");
  const stranger = await server.as({ role: "approver", tenant: "other" });
  const foreign = await stranger.post(`${path}/resolve`, { outcome: "retry" });
  assertRefused(foreign, 404, "approval.not_found");

  const settled = await resolve(server, item, { outcome: "happened", value: { key: awsKey } });
  assert.equal(settled.outcome, "happened");
  const again = await server.post(`${path}/resolve`, { outcome: "retry" });
  assertRefused(again, 409, "approval.already_decided", /happened/);
  const { value } = await untilStatus(server, run.id, "completed");
  assert.match(value[0].key, /REDACTED/);
  onlyResult(bank, "a");
});

test("`fail` throws in the program, and `retry` sends the same key again", async (t) => {
  const failing = await withDoubt(t);
  await resolve(failing.server, failing.item, { outcome: "fail" });
  const { value } = await untilStatus(failing.server, failing.run.id, "completed");
  assert.deepEqual(value, ["RUN_OUTCOME_UNKNOWN"]);
  onlyResult(failing.bank, "a");

  const { bank, server, item, run } = await withDoubt(t);
  await resolve(server, item, { outcome: "retry" });
  await untilStatus(server, run.id, "completed");
  assert.deepEqual(
    bank.requestsFor("a").map(({ key }) => key),
    [item.actionId, item.actionId],
  );
});

test("those who had to approve a call are the ones who settle it, and it is approved once", async (t) => {
  const rule = { ...refundsNeedApproval, when: {}, approval: { approvers: ["finance"] } };
  const { bank, server: first } = await startWithBank(t, { policy: { rules: [rule] } });
  const held = bank.hold("a");
  const run = await start(first, paying("payout", "a"));
  const premature = await first.post(`/v1/approvals/${approvalOf(run)}/resolve`, {
    outcome: "happened",
  });
  assertRefused(premature, 409, "approval.wrong_kind");
  ok(await first.post(`/v1/approvals/${approvalOf(run)}/approve`));
  const server = await crashAt(first, held);

  const item = await untilAsked(server, run.id);
  const clerk = await server.as({ role: "approver" });
  const refused = await clerk.post(`/v1/approvals/${item.id}/resolve`, { outcome: "retry" });
  assertRefused(refused, 403, "approval.not_an_approver");
  const finance = await server.as({ role: "approver", principal: { id: "f", roles: ["finance"] } });
  await resolve(finance, item, { outcome: "retry" });
  await untilStatus(server, run.id, "completed");
  assert.equal(bank.requestsFor("a").length, 2);
});

test("through two crashes a program keeps its clock, its order of events and its console", async (t) => {
  const source = `
    const sleep = (ms) => new Promise((done) => setTimeout(done, ms));
    const order = [];
    const note = (name) => () => order.push([name, Date.now(), Math.random()]);
    for (const ref of ["a", "b"]) {
      console.log("before", ref);
      await Promise.all([
        sleep(3).then(note("timer")),
        bank.transfer({ref: ref + 1, cents: 1}).then(note("first")),
        bank.nothing().catch(note("unknown")),
        bank.transfer({ref: ref + 2, cents: 1}).then(note("second")),
      ]);
      await bank.transfer({ref, cents: 1, order});
    }
    return order;`;
  const { bank, server: first } = await startWithBank(t);
  const holds = [bank.hold("a"), bank.hold("b")];
  const { id } = await begin(first, { source });
  const server = await crashAt(await crashAt(first, holds[0]), holds[1]);

  const run = await untilStatus(server, id, "completed");
  assert.deepEqual(
    run.console.map(({ text }) => text),
    ["before a", "before b"],
  );
  const [before, after] = bank.requestsFor("b");
  assert.deepEqual([before.order.order, after.order.order], [run.value, run.value]);
  for (const ref of ["a1", "a2", "b1", "b2"]) onlyResult(bank, ref);
  const { items } = await timelineOf(server, id);
  assert.equal(items.filter(({ type }) => type === "recovered").length, 2);
});

test("a retry with the same Idempotency-Key gets the run that the crash cut off", async (t) => {
  const { bank, server: first } = await startWithBank(t);
  const held = bank.hold("b");
  const send = (server, key) =>
    server.post("/v1/runs", paying("transfer", "a", "b"), { headers: { "idempotency-key": key } });
  const lost = assert.rejects(send(first, "once"));
  const server = await crashAt(first, held);
  await lost;

  const run = ok(await send(server, "once"));
  assert.equal(run.status, "completed");
  assert.deepEqual(run.value[0], onlyResult(bank, "a"));
  assert.equal(ok(await send(server, "once")).id, run.id);
  assert.notEqual(ok(await send(server, "another")).id, run.id);
});

test("a retry that fails leaves the outcome unknown", async (t) => {
  const { bank, server: first } = await startWithBank(t);
  const held = bank.hold("a");
  const { id } = await begin(first, paying("transfer", "a"));
  await held.arrived;
  await first.kill();
  bank.close();
  const server = await first.startAgain();
  await resolve(server, await untilAsked(server, id), { outcome: "happened", value: "paid" });
  assert.deepEqual((await untilStatus(server, id, "completed")).value, ["paid"]);
});

test("a stop hands a busy run over between two calls, with nothing in doubt", async (t) => {
  const { bank, server: first } = await startWithBank(t, { args: ["--drain", "4s"] });
  const source = `for (let n = 0; ; n++) await bank.payout({ref: String(n), cents: 1})`;
  const limits = { maxBridgeRequests: 1e6, timeoutMs: 600_000 };
  const { id, last } = await begin(first, { source, limits });
  assert.equal(await first.stop(), 0);
  assert.equal((await last).data.status, "running");

  const paid = bank.refs.length;
  const server = await first.startAgain();
  await eventually(() => bank.refs.length > paid);
  assert.deepEqual(ok(await server.get("/v1/approvals?status=all")).items, []);
  ok(await server.post(`/v1/runs/${id}/cancel`));
  for (const ref of bank.refs) assert.equal(bank.requestsFor(ref).length, 1);
});

test("a client's function is still asked for after a crash in another call", async (t) => {
  const source = "return await Promise.all([crm.find(), bank.transfer({ref: 'a', cents: 1})])";
  const { bank, server: first } = await startWithBank(t);
  const held = bank.hold("a");
  const { id } = await begin(first, { source, hostFunctions: ["crm.find"] });
  const server = await crashAt(first, held);
  const run = await untilStatus(server, id, "interrupted");
  assert.deepEqual(
    run.interruptions.map(({ kind }) => kind),
    ["call"],
  );
  assert.equal(ok(await answer(server, run, { value: "Ann" })).value[0], "Ann");
});

test("an unknown outcome outlasts its run, and can then be recorded but not retried", async (t) => {
  const { server, item, run } = await withDoubt(t);
  ok(await server.post(`/v1/runs/${run.id}/cancel`));
  const retried = await server.post(`/v1/approvals/${item.id}/resolve`, { outcome: "retry" });
  assertRefused(retried, 409, "run.not_waiting");
  assert.equal((await resolve(server, item, { outcome: "happened" })).status, "spent");
});

test("cancelling an abandoned run reports the call that was in flight", async (t) => {
  const { bank, server } = await startWithBank(t);
  const held = bank.hold("b");
  const { id } = await begin(server, paying("payout", "a", "b"));
  await held.arrived;
  await server.kill();
  assert.equal(server.cli(["runs", "cancel", id]).status, 0);
  const events = await auditOf(await server.startAgain(), id);
  assert.deepEqual(
    events.filter(({ type }) => type === "action.outcome_unknown").map(({ actionId }) => actionId),
    [bank.requestsFor("b")[0].key],
  );
});

test("a run whose replay throws is kept, and goes on once its tool is back", async (t) => {
  const { bank, server: first } = await startWithBank(t, { config });
  const held = bank.hold("a");
  const source = `const tools = shop; return await bank.payout({ref: "a", cents: 1})`;
  const { id } = await begin(first, { source });
  await held.arrived;
  await first.kill();

  const path = join(first.folder, "mantlet.yaml");
  const whole = readFileSync(path);
  writeFileSync(path, JSON.stringify({ ...JSON.parse(whole), commands: undefined }));
  const second = await first.startAgain();
  await eventually(() => second.log().includes("Has a tool gone?"));
  await second.stop();
  writeFileSync(path, whole);
  assert.equal((await untilAsked(await second.startAgain(), id)).kind, "unknownOutcome");
});

test("a decision is followed although the server that had the run has stopped", async (t) => {
  const rules = [{ ...refundsNeedApproval, when: { "arguments.ref": "held" } }];
  const { bank, server: old } = await startWithBank(t, {
    policy: { rules },
    args: ["--drain", "4s"],
  });
  const next = await old.startAgain();
  const slow = bank.hold("slow");
  const source = `await Promise.all(["held", "slow"].map((ref) => bank.payout({ref, cents: 1})))`;
  const { id } = await begin(old, { source });
  await slow.arrived;
  ok(await next.post(`/v1/approvals/${(await untilAsked(next, id)).id}/approve`));
  const stopped = old.stop();
  await eventually(() => old.log().includes("no more calls"));
  slow.release();
  await stopped;
  await untilStatus(next, id, "completed");
  onlyResult(bank, "held");
});

test("runs that go on by themselves do not wait for each other", async () => {
  const server = await startServer({ config, policy: { rules: [refundsNeedApproval] } });
  const limits = { ...endless.limits, memoryLimitBytes: 4 << 20 };
  const slow = { source: `await shop.refund({amount: 1}); ${endless.source}`, limits };
  let run;
  for (const body of [...Array(20).fill(slow), refund]) {
    run = await start(server, body);
    ok(await server.post(`/v1/approvals/${approvalOf(run)}/approve`));
  }
  await untilStatus(server, run.id, "completed");
});

test("when an approval expires, the run goes on and the call is denied", async () => {
  const rules = [{ ...refundsNeedApproval, approval: { expiresInSeconds: 1 } }];
  const server = await startServer({ config, policy: { rules } });
  const run = await start(server, refund);
  const { error } = await untilStatus(server, run.id, "failed");
  assert.equal(error.details.reasonCode, "approval.expired");
  const late = await server.post(`/v1/approvals/${approvalOf(run)}/approve`);
  assertRefused(late, 409, "approval.expired");
  const types = (await auditOf(server, run.id)).map(({ type }) => type);
  assert.deepEqual(types.slice(-3), ["approval.expired", "action.denied", "run.finished"]);
});

test("the timeline has each call with its decision and result, for approvers of its tenant", async () => {
  const server = await startServer({ config, policy: { rules: [refundsNeedApproval] } });
  const agent = await server.as({ role: "agent", tenant: "acme" });
  const source = `console.log("hello");\nawait shop.refund({amount: "${awsKey}"});`;
  const run = await start(agent, { source });
  ok(await server.post(`/v1/approvals/${approvalOf(run)}/approve`));
  await untilStatus(server, run.id, "completed");

  const timeline = await timelineOf(await server.as({ role: "approver", tenant: "acme" }), run.id);
  assert.equal(timeline.source, source);
  const [line, call, asked, waiting, resumed, allowed, result] = timeline.items;
  assert.deepEqual([line.text, call.name, call.line], ["hello", "shop.refund", 2]);
  assert.deepEqual([asked.effect, asked.approvalId], ["require_approval", approvalOf(run)]);
  assert.deepEqual([waiting.kind, resumed.type, allowed.effect], ["approval", "resumed", "allow"]);
  assert.equal(result.redactions, 1);
  assert.doesNotMatch(result.value.stdout, /AKIA/);
  assert.equal(timeline.items.length, 7);

  const path = `/v1/runs/${run.id}/timeline`;
  assertRefused(await agent.get(path), 403, "auth.forbidden");
  const stranger = await server.as({ role: "approver", tenant: "other" });
  assertRefused(await stranger.get(path), 404, "run.not_found");
  assertRefused(await server.get(`${path}?pageToken=x`), 400, "request.invalid");
});

test("a long timeline comes in pages, and a large value is shortened", async () => {
  const rules = [{ id: "no", effect: "deny", when: {} }];
  const server = await startServer({ config, policy: { rules } });
  const source = `for (let n = 0; n < 250; n++) {
    await shop.look(n === 0 ? {text: "é".repeat(20_000)} : {n}).catch(() => {});
  }`;
  const { id } = await start(server, { source });
  const first = await timelineOf(server, id);
  const rest = ok(await server.get(`/v1/runs/${id}/timeline?pageToken=${first.nextPageToken}`));
  assert.equal(rest.nextPageToken, undefined);
  const calls = [...first.items, ...rest.items].filter(({ type }) => type === "call");
  assert.deepEqual(
    calls.map(({ call }) => call),
    Array.from({ length: 250 }, (_, n) => n + 1),
  );
  assert.deepEqual([calls[0].truncated, calls[1].truncated], [true, undefined]);
});
