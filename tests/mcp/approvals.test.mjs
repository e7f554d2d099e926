// How an approval reaches a person.

import assert from "node:assert/strict";
import { test } from "node:test";
import {
  DIALECTS,
  endpointOf,
  eventually,
  legacyRequest,
  modernRequest,
  openGateway,
  openHttp,
  stdioFixture,
  textOf,
} from "./support.mjs";

const YES = { action: "accept", content: { approve: true } };

function open(t, { approval = {}, ...options } = {}) {
  const when = { "tool.name": ["count", "ask", "resources/read"] };
  const rules = [{ id: "ask", effect: "require_approval", when, approval, message: "It counts." }];
  return openGateway(t, { servers: { a: stdioFixture() }, policy: { rules }, ...options });
}

const pending = (gateway) => gateway.json(["approvals", "list"]).items;
const timesRun = async (client) => (await client.call("a__status")).structuredContent.counted;

for (const { revision, transport } of DIALECTS) {
  test(`a ${revision} ${transport} client's prompt decides each call`, async (t) => {
    const gateway = await open(t, { transport });
    const answers = [YES, { action: "decline" }, { action: "accept", content: { approve: false } }];
    const prompts = [];
    const elicit = ({ message }) => answers[prompts.push(message) - 1];
    const client = await gateway.connect({ revision, elicit });

    assert.equal(textOf(await client.call("a__count", { why: "a test" })), "1");
    assert.match(prompts[0], /allow a\.count\?.*"why": "a test".*It counts\./s);
    for (const _ of answers.slice(1)) {
      assert.match(textOf(await client.call("a__count", { why: "a test" })), /approval.rejected/);
    }
    assert.equal(prompts.length, 3);
    assert.equal(await timesRun(client), 1);
  });
}

test("a dismissed prompt decides nothing", async (t) => {
  const gateway = await open(t);
  const client = await gateway.connect({ elicit: () => ({ action: "cancel" }) });
  const result = await client.call("a__count");
  assert.equal(result.isError, true);
  assert.ok(textOf(result).includes(pending(gateway)[0].id));
  assert.equal(await timesRun(client), 0);
});

test("a no at the prompt holds, though the inbox has said yes meanwhile", async (t) => {
  const gateway = await open(t);
  const elicit = () => {
    gateway.succeed(["approvals", "approve", pending(gateway)[0].id]);
    return { action: "decline" };
  };
  const client = await gateway.connect({ elicit });
  assert.match(textOf(await client.call("a__count")), /approval.rejected/);
  assert.equal(await timesRun(client), 0);
});

test("a call whose prompt is never answered is not made", async (t) => {
  const gateway = await open(t);
  const raw = gateway.raw();
  await raw.initialize({ elicitation: {} });
  raw.send(legacyRequest("tools/call", { name: "a__count" }));
  await raw.next(({ method }) => method === "elicitation/create");
  gateway.succeed(["approvals", "approve", pending(gateway)[0].id]);
  raw.child.stdin.end();
  assert.equal(await raw.ended, 0);
  assert.doesNotMatch(gateway.succeed(["audit", "tail", "--json"]), /action.allowed/);
});

test("the prompt shows invisible characters, and how much a yes covers", async (t) => {
  const gateway = await open(t, { approval: { scope: "session", maxUses: 5 } });
  const prompts = [];
  const client = await gateway.connect({ elicit: ({ message }) => prompts.push(message) && YES });
  await client.call("a__count", { to: "kim\u202e\u{e0041}é" });
  assert.ok(prompts[0].includes("kim\\u{202e}\\u{e0041}é"), prompts[0]);
  assert.match(prompts[0], /up to 5 calls of this tool in this session/);
});

test("equal calls at once each get an approval", async (t) => {
  const gateway = await open(t);
  const client = await gateway.connect({ elicit: () => YES });
  const results = await Promise.all([1, 2, 3].map(() => client.call("a__count")));
  assert.deepEqual(results.map(textOf).sort(), ["1", "2", "3"]);
  assert.equal(gateway.json(["approvals", "list", "--status", "spent"]).items.length, 3);
});

test("a server's own question follows the approval, and a resource can need one too", async (t) => {
  const gateway = await open(t);
  const elicit = ({ message }) =>
    message === "Who?" ? { action: "accept", content: { name: "Kim" } } : YES;
  const client = await gateway.connect({ revision: "modern", elicit });
  assert.equal(textOf(await client.call("a__ask", { text: "Who?" })), "Hello, Kim");
  await client.readResource({ uri: "fixture://note" });
  assert.equal(gateway.json(["approvals", "list", "--status", "spent"]).items.length, 2);
});

test("without a prompt, the call waits for the inbox", async (t) => {
  const gateway = await open(t);
  const client = await gateway.connect();
  for (const [verb, expected] of [
    ["approve", /^1$/],
    ["deny", /approval.rejected.*Not today/],
  ]) {
    const call = client.call("a__count");
    const { id } = await eventually(() => pending(gateway)[0]);
    await eventually(() => client.stderr().includes(`mantlet approvals approve ${id}`));
    gateway.succeed(["approvals", verb, id, "--reason", "Not today"]);
    assert.match(textOf(await call), expected);
  }
});

test("after the wait, an approval serves the same call once, and no other", async (t) => {
  const gateway = await open(t, { args: ["--approval-wait", "1ms"] });
  const client = await gateway.connect();
  const count = async (n) => textOf(await client.call("a__count", { n }));
  assert.match(await count(1), /pending/);
  assert.match(await count(1), /pending/);
  assert.equal(pending(gateway).length, 1);
  gateway.succeed(["approvals", "approve", pending(gateway)[0].id]);
  assert.match(await count(2), /pending/);
  assert.equal(await count(1), "1");
  assert.match(await count(1), /pending/);
});

test("where the rule names approvers, the client is not asked", async (t) => {
  const gateway = await open(t, { transport: "http", approval: { approvers: ["manager"] } });
  const client = await gateway.connect({ elicit: () => assert.fail("It was asked.") });
  const call = client.call("a__count");
  const { id } = await eventually(() => pending(gateway)[0]);
  const principal = { id: "max", roles: ["manager"] };
  const manager = await gateway.server.as({ role: "approver", principal });
  assert.equal((await manager.post(`/v1/approvals/${id}/approve`)).status, 200);
  assert.equal(textOf(await call), "1");
});

test("a requestState serves one token, one request and one time", async (t) => {
  const gateway = await open(t, { transport: "http" });
  const raw = gateway.raw();
  const stranger = openHttp(endpointOf(await gateway.server.as({ role: "agent" })));
  const call = (more) =>
    modernRequest(
      "tools/call",
      { name: "a__count", arguments: { n: 1 }, ...more },
      { elicitation: {} },
    );

  const { requestState, inputRequests } = (await raw.ask(call())).result;
  const inputResponses = { [Object.keys(inputRequests)[0]]: YES };
  const answered = { requestState, inputResponses };
  const refused = async (client, more) => (await client.ask(call(more))).error?.code === -32602;
  assert.ok(await refused(stranger, answered));
  assert.ok(await refused(raw, { ...answered, arguments: { n: 2 } }));
  assert.ok(await refused(raw, { ...answered, requestState: `${requestState}A` }));
  assert.equal(textOf((await raw.ask(call(answered))).result), "1");
  assert.ok(await refused(raw, answered));

  const unasked = await raw.ask(call({ inputResponses }));
  assert.equal(unasked.result.resultType, "input_required");
});
