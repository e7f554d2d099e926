// What an MCP server on HTTP is sent twice, may repeat to a client, and may ask of whom.

import assert from "node:assert/strict";
import { test } from "node:test";
import { fine, JSON_TYPE, plain, startServer } from "./support/scripted.mjs";
import { openWith, withSay } from "./support/unruly.mjs";
import { eventually, openGateway } from "./support.mjs";

const failure = (id, message) =>
  JSON.stringify({ jsonrpc: "2.0", id, error: { code: 1, message } });

test("a call is sent again only if its session has surely ended", async (t) => {
  const complain =
    (status) =>
    (response, { id }) =>
      response.writeHead(status, JSON_TYPE).end(failure(id, "No such training session"));
  const { settings, count, state } = await startServer(t, {
    plain,
    bad: complain(400),
    absent: complain(404),
    moved: (response) => response.writeHead(303, { location: "/moved" }).end(),
  });
  const { say } = await openWith(t, { a: settings });
  assert.match(await say("a__bad"), /training session/);
  assert.match(await say("a__absent"), /training session/);
  assert.match(await say("a__moved"), /status 404/);
  assert.deepEqual([count("bad"), count("absent"), count("moved"), state.sessions], [1, 1, 1, 1]);

  Object.assign(state, { session: null, lostStatus: 400 });
  assert.equal(await say("a__plain"), "fine");
  assert.equal(state.sessions, 2);
});

test("a credential that the server repeats is redacted, even where an excerpt ends", async (t) => {
  const [literal, variable] = ["plum/fig/quince", "walnut-hazel-almond"];
  const refuse = (status, text) => (response) => response.writeHead(status).end(text);
  const { settings } = await startServer(t, {
    result: (response, { id }) => response.end(fine(id).replace("fine", `Key ${literal}`)),
    error: (response, { id }) => response.end(failure(id, `Key ${literal}`)),
    refusal: refuse(403, `Key ${literal.replaceAll("/", "\\/")}`),
    cutLiteral: refuse(500, `Key ${"x".repeat(286)}${literal}`),
    cutVariable: refuse(500, `Key ${"x".repeat(286)}${variable}`),
  });
  const headers = { ...settings.headers, "X-Api-Key": literal, "X-Other": `\${NUTS}` };
  const { say } = await openWith(t, { a: { ...settings, headers } }, { env: { NUTS: variable } });
  for (const name of ["result", "error", "refusal", "cutLiteral", "cutVariable"]) {
    const text = await say(`a__${name}`);
    assert.match(text, /Key x*\[RED/, name);
    assert.doesNotMatch(text, /plum|walnut/, name);
  }
});

test("a question on the session's stream goes to the only caller, and to neither of two", async (t) => {
  const held = [];
  const { settings, state } = await startServer(t, {
    plain,
    hold: (response, message) => held.push(() => plain(response, message)),
    async ask(response, message) {
      const params = { message: "Sure?", requestedSchema: { type: "object", properties: {} } };
      const question = { jsonrpc: "2.0", id: message.id, method: "elicitation/create", params };
      (await eventually(() => state.streams[0])).write(`data: ${JSON.stringify(question)}\n\n`);
      const { result, error } = await eventually(() => state.answers.shift());
      response.end(fine(message.id).replace("fine", result?.action ?? error.message));
    },
  });
  const gateway = await openGateway(t, { servers: { a: settings }, transport: "http" });
  const connect = async (action) => withSay(await gateway.connect({ elicit: () => ({ action }) }));
  const [kim, lee] = [await connect("decline"), await connect("cancel")];
  assert.equal(await kim.say("a__ask"), "decline");
  assert.equal(await lee.say("a__ask"), "cancel");

  const holding = lee.say("a__hold");
  const release = await eventually(() => held[0]);
  assert.match(await kim.say("a__ask"), /cannot tell which of its clients/);
  release();
  assert.equal(await holding, "fine");
});

test("a handshake whose last step is unanswered ends at its time limit, or with the gateway", async (t) => {
  const { settings, state, count } = await startServer(t, { plain });
  state.unanswered = "notifications/initialized";
  const { say } = await openWith(t, { a: { ...settings, startTimeoutMs: 1500 } });
  assert.match(await say("a__plain"), /did not start within 1500 ms/);
  state.unanswered = undefined;
  await eventually(async () => (await say("a__plain")) === "fine");
  assert.equal(count("plain"), 1);

  const other = await startServer(t, { plain });
  other.state.unanswered = "notifications/initialized";
  const { client } = await openWith(t, { a: { ...other.settings, timeoutMs: 600_000 } });
  client.listTools().catch(() => {});
  await eventually(() => other.count("notifications/initialized") === 1);
  await client.close();
  await eventually(() => other.count("DELETE") === 1);
});
