import assert from "node:assert/strict";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { ConnectionError, connect } from "mantlet";
import { paying, startWithBank } from "../../crash/scene.mjs";

async function startRestartable(t) {
  const { bank, server } = await startWithBank(t, { args: ["--drain", "100ms"] });
  const startAgain = () => server.startAgain({ args: ["--listen", new URL(server.url).host] });
  return { bank, server, startAgain, client: connect(server.url, server.token) };
}

for (const ending of ["stop", "kill"]) {
  test(`a run's caller waits out a restart after a ${ending}`, async (t) => {
    const { bank, server, startAgain, client } = await startRestartable(t);
    const held = bank.hold("b");
    const started = Promise.withResolvers();
    const running = client.run({ ...paying("transfer", "a", "b"), onStart: started.resolve });
    await Promise.all([held.arrived, started.promise]);
    await server[ending]();
    await startAgain();
    const receipts = ["a", "b"].map((ref) => ({ receipt: bank.paymentsFor(ref)[0].receipt }));
    assert.deepEqual((await running).value, receipts);
    assert.equal(bank.requestsFor("a").length, 1);
  });
}

test("a host function's result is kept until the server is back", async (t) => {
  const { server, startAgain, client } = await startRestartable(t);
  let calls = 0;
  let restart;
  async function deploy() {
    await server.kill();
    restart = sleep(2500).then(startAgain);
    return ++calls;
  }
  const result = await client.run({
    source: "return await ops.deploy()",
    hostFunctions: { ops: { deploy } },
  });
  assert.deepEqual([result.value, calls], [1, 1]);
  await restart;
});

test("a caller that gives up learns the id, and the run's unknown outcome later", async (t) => {
  const { bank, server, startAgain, client } = await startRestartable(t);
  const held = bank.hold("a");
  const started = Promise.withResolvers();
  const input = { ...paying("payout", "a"), onStart: started.resolve, reconnectMs: 0 };
  const failure = client.run(input).catch((error) => error);
  const [runId] = await Promise.all([started.promise, held.arrived]);
  await server.kill();
  assert.ok((await failure) instanceof ConnectionError);
  assert.equal((await failure).runId, runId);

  await startAgain();
  const runner = client.createRunner();
  const [{ kind, payload }] = (await runner.resume(runId, { onApproval: assert.fail }))
    .interruptions;
  assert.equal(kind, "unknownOutcome");
  await assert.rejects(client.approvals.deny(payload.approvalId), { code: "approval.wrong_kind" });
  await client.approvals.resolve(payload.approvalId, { outcome: "happened", value: 7 });
  assert.deepEqual((await runner.resume(runId)).value, [7]);
  assert.equal((await client.runs.timeline(runId)).items.at(-1).value, 7);
});
