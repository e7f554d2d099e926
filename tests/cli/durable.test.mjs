import assert from "node:assert/strict";
import { once } from "node:events";
import { test } from "node:test";
import { Bank } from "../crash/bank.mjs";
import { begin, paying, startWithBank, untilAsked } from "../crash/scene.mjs";
import { adminToken } from "../server/support.mjs";
import { assertFails, openProject, suggested } from "./project.mjs";

/** The bank is in this process, so a command that pays must not block it. */
async function finished({ child, ended }) {
  const output = { stdout: "", stderr: "" };
  for (const name of Object.keys(output)) child[name].on("data", (text) => (output[name] += text));
  return { status: await ended, ...output };
}

/** `mantlet run` pays a, b and c with `tool`, and gets `signal` once the bank has paid b. */
async function killedRun(t, tool, signal = "SIGKILL") {
  const bank = await Bank.open();
  t.after(() => bank.close());
  const project = openProject(t, { config: bank.config });
  const { source, input } = paying(tool, "a", "b\u202e", "c");
  project.write("pay.js", source);
  project.write("refs.json", JSON.stringify(input));

  const held = bank.hold(input[1]);
  const { child, ended } = project.start(["run", "pay.js", "--input", "refs.json"]);
  const [, id] = /^mantlet: run (\S+)\n/.exec((await once(child.stderr, "data"))[0]);
  await held.arrived;
  assert.doesNotMatch(project.succeed(["runs", "list"]), /abandoned/);
  child.kill(signal);
  assert.equal(await ended, signal);
  return {
    project,
    id,
    resume: () => finished(project.start(["runs", "resume", id])),
    requests: () => input.map((ref) => bank.requestsFor(ref).length),
    payments: () => input.map((ref) => bank.paymentsFor(ref).length),
  };
}

test("a killed run is listed as abandoned, and one of two resumes takes it over", async (t) => {
  const { project, id, resume, requests, payments } = await killedRun(t, "transfer");
  assert.match(project.succeed(["runs", "list"]), new RegExp(`${id} +running .* abandoned`));

  const endings = await Promise.all([resume(), resume()]);
  assert.deepEqual(endings.map(({ status }) => status).sort(), [0, 1]);
  assert.deepEqual(
    [requests(), payments()],
    [
      [1, 2, 1],
      [1, 1, 1],
    ],
  );

  const timeline = project.succeed(["runs", "timeline", id]);
  assert.match(timeline, /2 +call +bank\.transfer \[{"ref":"b\\u{202e}","cents":100}\] \(line 3\)/);
  assert.match(timeline, /recovered[\s\S]*3 +result +{"receipt":\d+}/);
  assert.match(project.json(["runs", "timeline", id]).source, /bank\.transfer/);
});

test("SIGTERM leaves a run for a resume, and Ctrl-C cancels it", async (t) => {
  const left = await killedRun(t, "transfer", "SIGTERM");
  assert.equal((await left.resume()).status, 0);
  assert.deepEqual(left.payments(), [1, 1, 1]);

  const cancelled = await killedRun(t, "transfer", "SIGINT");
  assertFails(await cancelled.resume(), 1, /cancelled/);
  assert.deepEqual(cancelled.requests(), [1, 1, 0]);
});

for (const [outcome, more, result, requestsForB] of [
  ["happened", [], /{"receipt":7}/, 1],
  ["retry", [], /{"receipt":\d{10}}/, 2],
  ["fail", ["--reason", "The bank cannot say."], /"RUN_OUTCOME_UNKNOWN"/, 1],
]) {
  test(`the notice of an unknown outcome has the command for "${outcome}"`, async (t) => {
    const { project, resume, requests } = await killedRun(t, "payout");
    const waiting = await resume();
    assertFails(waiting, 3, /bank\.payout \[{"ref":"b\\u{202e}".*\n.*may have taken effect/);
    const words = suggested(waiting.stderr, `approvals resolve \\S+ --outcome ${outcome}`);
    const command = words.map((word) => (word === "JSON" ? '{"receipt": 7}' : word));
    assert.match(project.succeed([...command, ...more]), new RegExp(`^${outcome}: bank.payout`));

    const { status, stdout } = await resume();
    assert.equal(status, 0);
    assert.match(JSON.stringify(JSON.parse(stdout)[1]), result);
    assert.deepEqual(requests(), [1, requestsForB, 1]);
  });
}

test("the inbox shows an item's kind and its invisible characters, and refuses mistakes", async (t) => {
  const { project, resume } = await killedRun(t, "payout");
  await resume();
  assert.match(project.succeed(["runs", "list"]), /waits at bank.payout \(unknown outcome\)/);
  assert.match(
    project.succeed(["approvals", "list"]),
    /pending +bank.payout .* unknownOutcome +{"ref":"b\\u{202e}"/,
  );
  const [{ id, arguments: args }] = project.json(["approvals", "list"]).items;
  assert.equal(args.ref, "b\u202e");
  assert.match(project.succeed(["approvals", "show", id]), /"ref": "b\\u{202e}"/);

  const resolve = (...words) => project.attempt(["approvals", "resolve", id, ...words]);
  assertFails(resolve(), 2, /--outcome/);
  assertFails(resolve("--outcome", "hapened"), 2, /happened/);
  assertFails(resolve("--outcome", "happened", "--value", "done"), 2, /--value is not JSON/);
  assertFails(project.attempt(["approvals", "approve", id]), 1, /Resolve it/);
  assert.equal(project.json(["approvals", "show", id]).status, "pending");
});

test("a server's unknown outcome is settled in the same way", async (t) => {
  const { bank, server } = await startWithBank(t);
  const held = bank.hold("a");
  const { id } = await begin(server, paying("payout", "a"));
  await held.arrived;
  await server.kill();
  const next = await server.startAgain();
  await untilAsked(next, id);

  const project = openProject(t, { env: { MANTLET_URL: next.url, MANTLET_TOKEN: adminToken } });
  const { stderr } = project.attempt(["runs", "resume", id]);
  const words = suggested(stderr, "approvals resolve \\S+ --outcome happened --value JSON");
  project.succeed(words.map((word) => (word === "JSON" ? "7" : word)));
  assert.deepEqual(project.json(["runs", "resume", id]).value, [7]);
  assert.match(project.succeed(["runs", "timeline", id]), /waiting +unknownOutcome/);
});
