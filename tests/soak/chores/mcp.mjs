import assert from "node:assert/strict";
import {
  connectTo,
  endpointOf,
  headersFor,
  legacyRequest,
  modernRequest,
  openHttp,
  textOf,
} from "../../mcp/support.mjs";
import { eventually, ok } from "../../server/support.mjs";

const ACCEPT = { accept: "application/json, text/event-stream" };

const wordsOf = ({ result, error }) => (result ? textOf(result) : error.message);

/** Calls a tool as a modern client, and gives the text of its result or error. */
async function say(caller, name, args = {}, query = "") {
  const { url, headers } = endpointOf(caller);
  const request = modernRequest("tools/call", { name, arguments: args });
  return wordsOf(await openHttp({ url: url + query, headers }).ask(request));
}

/** A legacy client's session, which has made a call and a subscription. */
async function openSession(caller) {
  const client = openHttp(endpointOf(caller));
  await client.initialize();
  const call = legacyRequest("tools/call", { name: "steady__echo", arguments: { n: 1 } });
  assert.equal(wordsOf(await client.ask(call)), '{"n":1}');
  const { error } = await client.ask(
    legacyRequest("resources/subscribe", { uri: "unruly://page" }),
  );
  assert.equal(error, undefined);
  return client.session;
}

/** Opens a stream, and closes its connection once something has come. */
async function leaveStream(caller, request) {
  const leaving = new AbortController();
  const response = await caller.fetch("/mcp", { ...request, signal: leaving.signal });
  assert.equal(response.headers.get("content-type"), "text/event-stream");
  leaving.abort();
}

function echoing(server) {
  return async ({ agent }, random) => {
    const text = "x".repeat(random.below(20_000));
    assert.ok((await say(agent, `${server}__echo`, { text })).includes(text));
  };
}

function untilEchoing(agent, server) {
  return eventually(async () =>
    /alive/.test(await say(agent, `${server}__echo`, { text: "alive" })),
  );
}

/** A chore of an official client that stays connected, and agrees to whatever it is asked. */
function asLastingClient(revision) {
  const elicit = () => ({ action: "accept", content: { name: "Ann" } });
  let client;
  return async ({ t, agent }) => {
    client ??= await connectTo(t, endpointOf(agent), { revision, elicit });
    assert.equal(textOf(await client.call("modern__ask", { text: "Who?" })), "Hello, Ann");
    assert.match(textOf(await client.call("legacy__count")), /^\d+$/);
  };
}

export const often = {
  "stdio upstream": echoing("steady"),
  "legacy HTTP upstream": echoing("legacy"),
  "modern HTTP upstream": echoing("modern"),
  async "session opened and closed"({ agent }) {
    const headers = await openSession(agent);
    assert.equal((await agent.delete("/mcp", { headers })).status, 204);
  },
  async denied({ agent }) {
    assert.match(await say(agent, "steady__write"), /never/);
  },
  async "program in code mode"({ agent }) {
    const code = "return (await web.get()).total * 6";
    assert.match(await say(agent, "run_program", { code }, "?codeMode=true"), /42/);
  },
};

export const once = {
  "legacy client is asked": asLastingClient("legacy"),
  "modern client is asked": asLastingClient("modern"),
  async "ten sessions abandoned, with their token"({ server }) {
    const visitor = await server.as({ role: "agent" });
    for (let count = 1; count < 10; count++) await openSession(visitor);
    await leaveStream(visitor, { headers: { ...ACCEPT, ...(await openSession(visitor)) } });
    ok(await server.delete(`/v1/tokens/${visitor.id}`));
  },
  async "client leaves mid-call"({ agent }) {
    const params = { name: "modern__work", arguments: {}, _meta: { progressToken: 1 } };
    const call = modernRequest("tools/call", params);
    const headers = { ...ACCEPT, ...headersFor(call) };
    await leaveStream(agent, { method: "POST", headers, body: JSON.stringify(call) });
  },
  async "Python in code mode"({ agent }) {
    const words = await say(agent, "execute_python", { code: "6 * 7" }, "?codeMode=true");
    assert.equal((await agent.delete(`/v1/sandboxes/${/\d{19}/.exec(words)}`)).status, 204);
    assert.match(words, /^42$/m);
  },
  async "stdio upstream dies, and then hangs"({ agent }) {
    await untilEchoing(agent, "frail");
    assert.match(await say(agent, "frail__crash"), /Out of cheese|did not answer/);
    await untilEchoing(agent, "frail");
    assert.match(await say(agent, "frail__freeze"), /did not answer/);
    await untilEchoing(agent, "frail");
  },
  async "HTTP upstream hangs, and then dies"({ agent, proxy }) {
    await untilEchoing(agent, "remote");
    await proxy.blackhole();
    const ofSilence = await say(agent, "remote__echo", { text: "" });
    await proxy.cut();
    const ofRefusal = await say(agent, "remote__echo", { text: "" });
    await proxy.heal();
    await untilEchoing(agent, "remote");
    assert.match(ofSilence, /did not answer/);
    assert.match(ofRefusal, /gave no answer/);
  },
  async "bad message"({ agent }) {
    assert.equal((await openHttp(endpointOf(agent)).post("{")).reply.error.code, -32700);
  },
};
