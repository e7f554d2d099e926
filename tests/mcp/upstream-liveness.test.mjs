// What the gateway makes of a server that says nothing: of its tools, or at all.

import assert from "node:assert/strict";
import { test } from "node:test";
import { openWith, unruly } from "./support/unruly.mjs";
import { eventually } from "./support.mjs";

const needing = (name, key) => ({ name, inputSchema: { type: "object", required: [key] } });
const files = { "tools.json": JSON.stringify([needing("edit", "old")]) };

test("a server that announces no changes is listed again once its `ttlMs` is over", async (t) => {
  const servers = { brief: unruly({ env: { TTL_MS: "0" } }), lasting: unruly() };
  const { client, write } = await openWith(t, servers, { files });
  const added = async () => {
    const { tools } = await client.listTools();
    return tools.map(({ name }) => name).filter((name) => name.endsWith("added"));
  };
  assert.deepEqual(await added(), []);
  write("tools.json", JSON.stringify([needing("added", "key")]));
  assert.deepEqual(await added(), ["brief__added"]);
});

test("a call is not denied for a schema that its server has since changed", async (t) => {
  const { say, client, write } = await openWith(t, { a: unruly() }, { files });
  assert.match(await say("a__edit", { new: 1 }), /argument\.schema_invalid/);
  write("tools.json", JSON.stringify([needing("edit", "new")]));
  assert.equal(await say("a__edit", { new: 1 }), '{"new":1}');
  assert.match(await say("a__edit", { old: 1 }), /argument\.schema_invalid/);
  await eventually(() => client.heard("notifications/tools/list_changed").length > 0);
});

test("a server that is at work on one call is not restarted for keeping another waiting", async (t) => {
  const { say, client } = await openWith(t, { a: unruly({ timeoutMs: 1000 }) });
  const life = await say("a__life");
  const begun = Promise.withResolvers();
  const grinding = client.call("a__grind", { steps: 35 }, { onprogress: begun.resolve });
  await begun.promise;
  assert.match(await say("a__echo"), /did not answer within 1000 ms \(`timeoutMs`\)\.$/);
  assert.equal((await grinding).content[0].text, "ground");
  assert.equal(await say("a__life"), life);
});

test("a server that hangs after a cancellation is restarted", async (t) => {
  const { say, client } = await openWith(t, { a: unruly({ timeoutMs: 2000 }) });
  const life = await say("a__life");
  const cancel = new AbortController();
  const call = assert.rejects(client.call("a__freeze", {}, { signal: cancel.signal }));
  await eventually(() => client.stderr().includes("Freezing"));
  cancel.abort();
  await call;
  await eventually(() => client.stderr().includes("It has hung, and is restarted."));
  assert.ok(Number(await say("a__life")) > Number(life));
});
