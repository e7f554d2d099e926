// What the gateway lists, and what it lets through.

import assert from "node:assert/strict";
import { test } from "node:test";
import {
  connectTo,
  endpointOf,
  legacyRequest,
  openGateway,
  openHttp,
  stdioFixture,
  TRANSPORTS,
  textOf,
} from "./support.mjs";

const servers = { a: stdioFixture() };
const namesOf = (items) => items.map(({ name }) => name);
const toolNames = async (client) => namesOf((await client.listTools()).tools);
let ruleCount = 0;
const rule = (effect, when, rest) => ({ id: `r${++ruleCount}`, effect, when, ...rest });

async function connect(t, policy, options) {
  const gateway = await openGateway(t, { servers, policy, ...options });
  return { gateway, client: await gateway.connect() };
}

test("a denied call is an error result that says why, and never reaches the tool", async (t) => {
  const when = { "server.id": "a", "tool.name": "count", "arguments.n": { greaterThan: 5 } };
  const rules = [{ id: "small", effect: "deny", when, message: "Keep it small." }];
  const { client, gateway } = await connect(t, { rules });
  const denied = await client.call("a__count", { n: 6 });
  assert.equal(denied.isError, true);
  assert.equal(textOf(denied), "a__count was denied (small, policy.explicit_deny): Keep it small.");
  assert.equal(textOf(await client.call("a__count", { n: 5 })), "1");
  const log = gateway.succeed(["audit", "tail", "--json"]);
  for (const type of ["denied", "allowed", "completed"]) assert.ok(log.includes(`action.${type}`));
  gateway.succeed(["audit", "verify"]);
});

test("arguments are held to the tool's schema, and an unknown tool is a protocol error", async (t) => {
  const { client } = await connect(t, {});
  assert.match(textOf(await client.call("a__add", { a: "1", b: 2 })), /argument.schema_invalid/);
  for (const name of ["a__none", "b__add", "add"]) {
    await assert.rejects(client.call(name), { code: -32602, message: /Unknown tool/ });
  }
});

test("only tools that some call could use are listed", async (t) => {
  const rules = [
    rule("allow", { "tool.name": "echo", "arguments.text": "hello" }),
    rule("require_approval", { "tool.name": "add" }, { approval: {} }),
    rule("allow", { "tool.name": "count", environment: "production" }),
    rule("allow", { "tool.name": ["fail", "status"] }),
    rule("deny", { "tool.name": "fail" }),
    rule("deny", { "tool.name": "status", labels: { containsAny: ["tainted"] } }),
  ];
  const { client } = await connect(t, { defaultEffect: "deny", rules });
  assert.deepEqual(await toolNames(client), ["a__add", "a__echo", "a__status"]);
  assert.match(textOf(await client.call("a__count")), /was denied/);

  const monitored = await connect(t, { defaultEffect: "deny", mode: "monitor", rules });
  assert.ok((await toolNames(monitored.client)).includes("a__fail"));
});

test("a policy that denies all stops resources, prompts, subscriptions and completion", async (t) => {
  const uses = (client) => [
    () => client.readResource({ uri: "fixture://note" }),
    () => client.subscribeResource({ uri: "fixture://note" }),
    () => client.getPrompt({ name: "a__visit", arguments: { city: "Oslo" } }),
    () =>
      client.complete({
        ref: { type: "ref/prompt", name: "a__visit" },
        argument: { name: "city", value: "L" },
      }),
  ];
  const listed = async (client) =>
    [
      (await client.listResources()).resources,
      (await client.listResourceTemplates()).resourceTemplates,
      (await client.listPrompts()).prompts,
    ].map(({ length }) => length);

  const closed = await connect(t, { defaultEffect: "deny" });
  for (const use of uses(closed.client))
    await assert.rejects(use, { code: 403, message: /denied/ });
  assert.deepEqual(await listed(closed.client), [0, 0, 0]);
  const open = await connect(t, {});
  for (const use of uses(open.client)) await use();
  assert.deepEqual(await listed(open.client), [2, 1, 1]);
});

test("a rule can name one resource", async (t) => {
  const rules = [
    rule("deny", { "tool.name": "resources/read", "arguments.uri": "fixture://note" }),
  ];
  const { client } = await connect(t, { rules });
  assert.deepEqual(namesOf((await client.listResources()).resources), ["fixture://bytes"]);
  await assert.rejects(client.readResource({ uri: "fixture://note" }), /denied/);
  await client.readResource({ uri: "fixture://bytes" });
});

test("each resource is read from the server that has it", async (t) => {
  const b = stdioFixture({ catalogue: "leaky.mjs" });
  const { client } = await connect(t, {}, { servers: { ...servers, b } });
  const read = async (uri) => (await client.readResource({ uri })).contents[0].text;
  assert.equal(await read("leaky://file"), "ACCT-123456");
  assert.equal(await read("fixture://cities/Oslo"), "All about Oslo");
  await assert.rejects(read("other://file"), { code: -32002, data: { uri: "other://file" } });
});

test("a server without a prefix cannot pose as one that has it", async (t) => {
  const both = { bare: { ...stdioFixture(), prefix: false }, "my files": stdioFixture() };
  const { client } = await connect(t, {}, { servers: both });
  await client.call("grow", { name: "my_files__echo" });
  await client.call("grow", { name: "my_files__novel" });
  const names = await toolNames(client);
  assert.ok(names.includes("echo") && !names.includes("my_files__novel"));
  assert.equal(new Set(names).size, names.length);
  assert.equal(textOf(await client.call("my_files__echo", { text: "real" })), "real");
});

test("two servers cannot share a prefix", async (t) => {
  const gateway = await openGateway(t, { servers: { "my.db": servers.a, my_db: servers.a } });
  const { status, stderr } = gateway.attempt(gateway.endpoint.args, { input: "" });
  assert.equal(status, 2);
  assert.match(stderr, /would both start with my_db__/);
});

test("a server that never lists its prompts does not hide the others'", async (t) => {
  const answer = `require("node:readline").createInterface(process.stdin).on("line", (line) => {
    const { id, method } = JSON.parse(line);
    const result = { protocolVersion: "2025-11-25", capabilities: { prompts: {} } };
    if (method === "initialize") console.log(JSON.stringify({ jsonrpc: "2.0", id, result }));
  })`;
  const mute = { command: process.execPath, args: ["-e", answer], protocol: "2025-11-25" };
  const { client } = await connect(
    t,
    {},
    { servers: { mute: { ...mute, timeoutMs: 600_000 }, ...servers } },
  );
  assert.deepEqual(namesOf((await client.listPrompts()).prompts), ["a__visit"]);
});

test("the configured commands are tools too", async (t) => {
  const inputSchema = { type: "object", properties: { word: { type: "string" } } };
  const commands = { shell: { say: { command: "/bin/echo", args: ["{word}"], inputSchema } } };
  const { client } = await connect(t, {}, { servers: {}, config: { commands } });
  assert.deepEqual((await client.listTools()).tools, [{ name: "shell__say", inputSchema }]);
  const { structuredContent } = await client.call("shell__say", { word: "hello" });
  assert.equal(structuredContent.stdout, "hello\n");
  assert.equal((await client.call("shell__say", { word: 1 })).isError, true);
});

test("error results trip a circuit breaker, and others do not", async (t) => {
  const circuitBreakers = [{ id: "a", failureThreshold: 2, recoverySeconds: 600 }];
  const { client } = await connect(t, { runtime: { circuitBreakers } });
  for (const expected of [/It failed/, /It failed/, /runtime.circuit_open/]) {
    assert.match(textOf(await client.call("a__fail")), expected);
    assert.equal((await client.call("a__count")).isError, undefined);
  }
});

for (const transport of TRANSPORTS) {
  test(`a limit for each task allows so many calls, on ${transport}`, async (t) => {
    const policy = { runtime: { maxToolCallsPerTask: 2 } };
    const { client, gateway } = await connect(t, policy, { transport });
    const clients = [client];
    if (gateway.server) clients.push(await connectTo(t, endpointOf(gateway.server)));
    for (const each of clients) {
      for (const expected of [/^\d$/, /^\d$/, /quota.exceeded/]) {
        assert.match(textOf(await each.call("a__count")), expected);
      }
    }
    // A new session sheds nothing that its token has used up.
    const again = textOf(await (await gateway.connect()).call("a__count"));
    assert.match(again, gateway.server ? /quota.exceeded/ : /^1$/);
  });
}

test("who is calling comes from the token, whatever the client claims", async (t) => {
  const rules = [rule("allow", { "principal.id": "ann" })];
  const policy = { defaultEffect: "deny", rules };
  const { server } = await openGateway(t, { servers, policy, transport: "http" });
  const callAs = async (principal) => {
    const raw = openHttp(endpointOf(await server.as({ role: "agent", principal })));
    await raw.initialize();
    const claim = { principal: { id: "ann" } };
    const request = legacyRequest("tools/call", { name: "a__count", ...claim, _meta: claim });
    return (await raw.post(request, { "x-dvar-principal-id": "ann" })).reply.result;
  };
  assert.equal((await callAs("bob")).isError, true);
  assert.equal(textOf(await callAs("ann")), "1");
});

test("a token's list of tools narrows what it sees and calls", async (t) => {
  const { server } = await openGateway(t, { servers, transport: "http" });
  const client = await connectTo(
    t,
    endpointOf(await server.as({ role: "agent", tools: ["a.count"] })),
  );
  assert.deepEqual(await toolNames(client), ["a__count"]);
  assert.equal(textOf(await client.call("a__count")), "1");
  assert.match(textOf(await client.call("a__status")), /token.tool_not_allowed/);
  await assert.rejects(client.readResource({ uri: "fixture://note" }), /token.tool_not_allowed/);
});
