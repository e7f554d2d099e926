// A deploy in mid-run: the server stops or dies, and another starts, perhaps with another policy.

import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { untilStatus } from "../server/scene.mjs";
import { ok } from "../server/support.mjs";
import {
  assertAuditHolds,
  begin,
  onlyResult,
  paying,
  resolve,
  startWithBank,
  untilAsked,
} from "./scene.mjs";

const ruleOn = (ref, effect) => ({
  id: `${effect}-${ref}`,
  effect,
  when: { "arguments.ref": ref },
  ...(effect === "require_approval" && { approval: {} }),
});

async function crashAndStartUnder(server, rules) {
  await server.kill();
  const path = join(server.folder, "policy.yaml");
  writeFileSync(path, JSON.stringify({ ...JSON.parse(readFileSync(path, "utf8")), rules }));
  return server.startAgain();
}

/** A run that pays a, b and c, and whose server is waiting for the bank's answer about b. */
async function inMidCall(t, tool, options) {
  const { bank, server } = await startWithBank(t, { policy: { rules: [] }, ...options });
  const held = bank.hold("b");
  const run = await begin(server, paying(tool, "a", "b", "c"));
  await held.arrived;
  return { bank, server, held, ...run };
}

test("SIGTERM lets a run finish within --drain", async (t) => {
  const { bank, server, held, last } = await inMidCall(t, "payout", { args: ["--drain", "60s"] });
  const stopped = server.stop();
  held.release();
  assert.deepEqual(
    (await last).data.value,
    ["a", "b", "c"].map((ref) => onlyResult(bank, ref)),
  );
  assert.equal(await stopped, 0);
});

test("a payout that outlasts --drain is an unknown outcome at the next start", async (t) => {
  const { bank, server, id, last } = await inMidCall(t, "payout", { args: ["--drain", "100ms"] });
  assert.equal(await server.stop(), 0);
  assert.equal((await last).data.status, "running");

  const next = await server.startAgain();
  await resolve(next, await untilAsked(next, id), { outcome: "happened", value: "by hand" });
  const { value } = await untilStatus(next, id, "completed");
  assert.deepEqual(value, [onlyResult(bank, "a"), "by hand", onlyResult(bank, "c")]);
  assert.equal(bank.requestsFor("b").length, 1);
  await assertAuditHolds(next);
});

test("a transfer that outlasts --drain is sent again with its key", async (t) => {
  const { bank, server, id } = await inMidCall(t, "transfer", { args: ["--drain", "100ms"] });
  assert.equal(await server.stop(), 0);

  const { value } = await untilStatus(await server.startAgain(), id, "completed");
  const [first, second, ...others] = bank.requestsFor("b");
  assert.deepEqual([second.key, second.order, others], [first.key, first.order, []]);
  assert.deepEqual(value, [
    onlyResult(bank, "a"),
    { receipt: first.receipt },
    onlyResult(bank, "c"),
  ]);
});

test("after a crash, a new policy binds the calls to come and not those that are over", async (t) => {
  const { bank, server, id } = await inMidCall(t, "transfer");
  const next = await crashAndStartUnder(server, [ruleOn("a", "deny"), ruleOn("c", "deny")]);
  const { value } = await untilStatus(next, id, "completed");
  const [{ receipt }] = bank.paymentsFor("b");
  assert.deepEqual(value, [onlyResult(bank, "a"), { receipt }, "RUN_POLICY_DENIED"]);
  assert.deepEqual(bank.refs, ["a", "b"]);
});

for (const tool of ["payout", "transfer"]) {
  test(`a ${tool} in flight that is now denied is reported, and never sent again`, async (t) => {
    const { bank, server, id } = await inMidCall(t, tool);
    const next = await crashAndStartUnder(server, [ruleOn("b", "deny")]);
    // The money has moved, so a bare denial would tell the program something false.
    await resolve(next, await untilAsked(next, id), { outcome: "retry" });
    const { value } = await untilStatus(next, id, "completed");
    assert.deepEqual(value, [onlyResult(bank, "a"), "RUN_POLICY_DENIED", onlyResult(bank, "c")]);
    assert.equal(bank.requestsFor("b").length, 1);
  });
}

for (const effect of ["require_approval", "deny"]) {
  test(`an approval from before a crash, under a policy that says ${effect}`, async (t) => {
    const policy = { rules: [ruleOn("a", "require_approval")] };
    const { bank, server } = await startWithBank(t, { policy });
    const { id } = ok(await server.post("/v1/runs", paying("payout", "a")));
    const item = await untilAsked(server, id);
    await server.kill();
    assert.equal(server.cli(["approvals", "approve", item.id]).status, 0);

    const next = await crashAndStartUnder(server, [ruleOn("a", effect)]);
    const { value } = await untilStatus(next, id, "completed");
    if (effect === "deny") assert.deepEqual([value, bank.refs], [["RUN_POLICY_DENIED"], []]);
    else assert.deepEqual(value, [onlyResult(bank, "a")]);
  });
}
