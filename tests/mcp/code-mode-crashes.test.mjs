import assert from "node:assert/strict";
import { test } from "node:test";
import { Bank } from "../crash/bank.mjs";
import { openGateway, textOf } from "./support.mjs";

test("an unknown outcome waits for the inbox, and is never put to the client", async (t) => {
  const bank = await Bank.open();
  t.after(() => bank.close());
  const args = ["--code-mode", "--approval-wait", "100ms"];
  const gateway = await openGateway(t, { args, config: bank.config });
  const held = bank.hold("a");
  const doomed = await gateway.connect();
  const code = 'return await bank.payout({ref: "a", cents: 100});';
  const cutOff = assert.rejects(doomed.call("run_program", { code }));
  await held.arrived;
  process.kill(doomed.transport.pid, "SIGKILL");
  await cutOff;

  const questions = [];
  const client = await gateway.connect({
    elicit(question) {
      questions.push(question);
      return { action: "accept", content: { approve: true } };
    },
  });
  const [{ id: runId }] = gateway.json(["runs", "list"]).items;
  const notice = textOf(await client.call("run_program", { runId }));
  const [, item] =
    /may have taken effect.*approvals resolve (\S+)/.exec(notice) ?? assert.fail(notice);
  gateway.succeed(["approvals", "resolve", item, "--outcome", "happened", "--value", "7"]);

  assert.equal(textOf(await client.call("run_program", { runId })), "7");
  assert.deepEqual([questions, bank.requestsFor("a").length], [[], 1]);
});
