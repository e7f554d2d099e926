// What revision 2026-07-28 asks of a client, where the SDKs' servers never put it to the test.

import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";
import { fixtures, openWith } from "./support/unruly.mjs";
import { eventually, modernRequest } from "./support.mjs";

const literal = (...args) => ({
  command: process.execPath,
  args: [join(fixtures, "literal.mjs"), ...args],
  protocol: "2026-07-28",
});

test("an empty cursor leads to the next page, unless that is the first again", async (t) => {
  const { client } = await openWith(t, { a: literal(), b: literal("careless") });
  const list = async () => (await client.listTools()).tools.map(({ name }) => name);
  const names = await eventually(async () => {
    const listed = await list();
    return listed.includes("a__result") && listed.includes("b__result") && listed;
  });
  assert.deepEqual([names.length, names.includes("a__last")], [7, true]);
});

test("a result of an unknown type does not pass for a complete one", async (t) => {
  const { say } = await openWith(t, { a: literal() });
  const content = [{ type: "text", text: "done" }];
  assert.equal(await say("a__result", { content }), "done");
  assert.equal(await say("a__result", { content, resultType: "complete" }), "done");
  for (const resultType of ["task", 1]) {
    assert.match(await say("a__result", { content, resultType }), /`resultType`/);
  }
});

test("a subscription that the server cancels is made again", async (t) => {
  const { say } = await openWith(t, { a: literal() });
  assert.equal(await say("a__listens"), "1");
  await say("a__tearDown");
  await eventually(async () => (await say("a__listens")) === "2");
});

test("a client is promised only the subscriptions that the server has agreed to", async (t) => {
  const raw = (await openWith(t, { a: literal() })).raw();
  // It waits for the server's start, however long that takes.
  await raw.ask(modernRequest("tools/call", { name: "a__listens" }));
  const notifications = { resourceSubscriptions: ["page://watched", "page://other"] };
  raw.send(modernRequest("subscriptions/listen", { notifications }));
  const { params } = await raw.next();
  assert.deepEqual(params.notifications.resourceSubscriptions, ["page://watched"]);
});
