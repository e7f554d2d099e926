// An MCP server that refuses, or repeats, the token of a good sign-in.

import assert from "node:assert/strict";
import { test } from "node:test";
import { startProtectedServer } from "./support/authority.mjs";
import { personIn } from "./support/person.mjs";
import { openWith } from "./support/unruly.mjs";

async function openSignedIn(t) {
  const { url, provider } = await startProtectedServer(t);
  const { folder, say } = await openWith(t, { crm: { url } });
  const read = () => say("crm__read");
  assert.equal((await personIn(folder).login("crm")).status, 0);
  assert.equal(await read(), "read done");
  return { provider, read };
}

// That also ends the process which serves the link.
const follow = (message) => fetch(/http:\S+/.exec(message)[0]);

test("a refreshed token that is refused too asks for a sign-in, after one refresh", async (t) => {
  const { provider, read } = await openSignedIn(t);
  provider.standIn = (_request, response) => response.sendStatus(401);
  for (let call = 0; call < 3; call++) assert.match(await read(), /just been issued.*mcp login/);
  assert.equal(provider.refreshes, 1);
  const message = await read();

  provider.standIn = null;
  assert.equal(await read(), "read done");
  await follow(message);
});

test("a scope that is found missing after a refresh asks for a sign-in", async (t) => {
  const { provider, read } = await openSignedIn(t);
  const challenge = { "WWW-Authenticate": 'Bearer error="insufficient_scope", scope="admin"' };
  provider.standIn = (_request, response) =>
    provider.refreshes ? response.set(challenge).sendStatus(403) : response.sendStatus(401);
  const message = await read();
  assert.match(message, /further permission \(admin\)/);
  await follow(message);
});

test("a challenge is found among several lines of WWW-Authenticate", async (t) => {
  const { provider, read } = await openSignedIn(t);
  const lines = [
    'Basic realm="a"',
    'Bearer error="insufficient_scope", scope="admin"',
    "Negotiate",
  ];
  provider.standIn = (_request, response) =>
    response.set("WWW-Authenticate", lines).sendStatus(403);
  const message = await read();
  assert.match(message, /further permission \(admin\)/);
  await follow(message);
});

test("a call is not sent again for a 401 that follows a 303", async (t) => {
  const { provider, read } = await openSignedIn(t);
  let calls = 0;
  provider.standIn = (_request, response) => {
    calls++;
    response.redirect(303, "/moved");
  };
  assert.match(await read(), /status 401/);
  assert.deepEqual([calls, provider.refreshes], [1, 0]);
});

test("a token that the server repeats is redacted", async (t) => {
  const { provider, read } = await openSignedIn(t);
  const quote = ({ headers }) => `I got ${headers.authorization.split(" ")[1]}`;
  provider.standIn = (request, response) => response.status(403).type("text").send(quote(request));
  assert.match(await read(), /I got \[REDACTED\]$/);
  provider.standIn = (request, response) => {
    const content = [{ type: "text", text: quote(request) }];
    response.json({ jsonrpc: "2.0", id: request.body.id, result: { content } });
  };
  assert.equal(await read(), "I got [REDACTED]");
});
