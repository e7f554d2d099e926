// Code that meets a sign-in goes on from that call, and keeps the approval that it had.

import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";
import { connect, createGuard, createRunner } from "mantlet";
import { startProtectedServer } from "./support/authority.mjs";
import { personIn } from "./support/person.mjs";
import { openGateway, textOf } from "./support.mjs";

const context = { principal: { id: "ann", type: "user" }, agent: { id: "a" }, environment: "test" };
const erasing = { "tool.name": "erase" };
/** The first sign-in does not cover `erase`, so that call meets another after its approval. */
const source = "return [await crm.read(), await crm.erase()]";
const BOTH = ["read done", "erase done"];

async function openScene(t, options) {
  const { url } = await startProtectedServer(t);
  const policy = {
    rules: [{ id: "ask", effect: "require_approval", when: erasing, approval: {} }],
    // A call that was made or charged twice would be denied.
    runtime: {
      quotas: ["read", "erase"].map((id) => {
        return { id, metric: "calls", limit: 1, windowSeconds: 2e6, when: { "tool.name": id } };
      }),
    },
  };
  return await openGateway(t, { servers: { crm: { url } }, policy, ...options });
}

function waitOf({ interruptions }, kind) {
  assert.deepEqual(
    interruptions?.map((each) => each.kind),
    [kind],
  );
  return interruptions[0];
}

const signIn = (paused) => fetch(waitOf(paused, "auth").payload.url);

test("a server's run goes on after each sign-in, with one approval", async (t) => {
  const { server } = await openScene(t, { transport: "http" });
  const runner = connect(server.url, server.token).createRunner();
  const first = await runner.run({ source });
  assert.equal(waitOf(first, "auth").payload.server, "crm");
  await signIn(await runner.resume(first.runId));

  const { id: interruptionId } = waitOf(await runner.resume(first.runId), "approval");
  await signIn(
    await runner.resume(first.runId, { resolutions: [{ interruptionId, value: true }] }),
  );
  assert.deepEqual((await runner.resume(first.runId)).value, BOTH);
});

test("a sign-in's resolution approves nothing, and an approval's outlasts a sign-in", async (t) => {
  const { folder, state: stateDir } = await openScene(t);
  // Each has yet to reach the server, as a new process would.
  const newRunner = async () => {
    const guard = await createGuard({ configPath: join(folder, "mantlet.yaml"), stateDir });
    return createRunner({ guard, context });
  };
  const resume = async (paused, ...values) => {
    const resolutions = values.map((value) => ({ interruptionId: "interrupt-1", value }));
    return await (await newRunner()).resume(paused.runId, { resolutions });
  };

  const first = await (await newRunner()).run({ source: "return await crm.erase()" });
  await signIn(first);
  waitOf(await resume(first, true), "approval");

  await personIn(folder).mantlet(["mcp", "logout", "crm"]);
  await signIn(await resume(first, true));
  // This one is for the scope of `erase`.
  await signIn(await resume(first));
  assert.equal((await resume(first)).value, "erase done");
});

test("the command line says how to sign in and go on", async (t) => {
  const person = personIn((await openScene(t)).folder);
  const { status, stderr } = await person.mantlet(["run", "-"], "return await crm.read()");
  assert.equal(status, 3);
  assert.match(stderr, /crm\.read needs a sign-in\. Open http\S+ or run:\n +mantlet mcp login crm/);
  const id = /runs resume (\w+)/.exec(stderr)[1];
  await signIn(await person.resume({ id }));
  assert.equal((await person.resume({ id })).value, "read done");
});

const CODE = { run_program: source, execute_python: "[crm.read(), crm.erase()]" };

for (const [tool, code] of Object.entries(CODE)) {
  test(`${tool} gives the link, and goes on with one approval`, async (t) => {
    let prompts = 0;
    const elicit = () => ({ action: prompts++ === 0 ? "accept" : "decline", content: {} });
    const client = await (await openScene(t, { args: ["--code-mode"] })).connect({ elicit });

    let text = textOf(await client.call(tool, { code }));
    for (const name of ["read", "erase"]) {
      assert.match(text, new RegExp(`paused at crm.${name}. crm needs`));
      await fetch(/http:\S+\w/.exec(text)[0]);
      text = textOf(await client.call(tool, JSON.parse(/\{.*\}/.exec(text)[0])));
    }
    assert.match(text, /read done.*erase done/);
    assert.equal(prompts, 1);
  });
}
