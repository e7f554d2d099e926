// Whatever a server says passes the output filter, and is still MCP afterwards.

import assert from "node:assert/strict";
import { test } from "node:test";
import { DIALECTS, eventually, openGateway, startFixture, textOf } from "./support.mjs";

const LEAK = "ACCT-123456";
const account = { id: "account", pattern: "ACCT-\\d{6}", replacement: "[account]" };

async function open(t, output, { revision, transport, upstream, ...answers } = {}) {
  const servers = { a: await startFixture(t, { catalogue: "leaky.mjs", ...upstream }) };
  const gateway = await openGateway(t, { servers, transport, config: { output } });
  return { gateway, client: await gateway.connect({ revision, ...answers }) };
}

/** All that the fixture says to a client, by where it says it. */
async function everythingSaid(t, output, dialect) {
  const questions = [];
  const elicit = (params) => {
    questions.push(params);
    return { action: "accept", content: { email: "a" } };
  };
  const { client } = await open(t, output, { ...dialect, upstream: dialect, elicit });
  const _meta = { "io.modelcontextprotocol/logLevel": "debug" };
  await client.callTool({ name: "a__chatter", ...(dialect.revision === "modern" && { _meta }) });
  await eventually(() => client.heard("notifications/message").length);
  await client.call("a__ask");
  const embedded = await client.call("a__embed");
  const ref = { type: "ref/prompt", name: "a__hint" };
  return {
    definition: await client.listTools(),
    text: await client.call("a__say"),
    structure: (await client.call("a__customer")).structuredContent,
    failure: await client.call("a__fail"),
    error: await client.call("a__throw").catch(({ message }) => message),
    errorData: await client.call("a__throw").catch(({ data }) => data),
    blob: atob(embedded.content[0].resource.blob),
    meta: embedded._meta,
    log: client.heard("notifications/message"),
    questions,
    prompt: await client.getPrompt({ name: "a__hint" }),
    resource: await client.readResource({ uri: "leaky://file" }),
    completion: await client.complete({ ref, argument: { name: "a", value: "" } }),
  };
}

// The legacy SDK's HTTP server answers with a stream of events.
for (const dialect of DIALECTS) {
  test(`every word is redacted, on ${dialect.revision} ${dialect.transport}`, async (t) => {
    const said = await everythingSaid(t, { redact: [account] }, dialect);
    for (const [place, words] of Object.entries(said)) {
      assert.match(JSON.stringify(words), /\[account\]/, place);
      assert.doesNotMatch(JSON.stringify(words), /ACCT/, place);
    }
  });
}

test("without that rule, every word arrives", async (t) => {
  const said = await everythingSaid(t, undefined, { revision: "legacy", transport: "stdio" });
  for (const [place, words] of Object.entries(said)) {
    assert.ok(JSON.stringify(words).includes(LEAK), place);
  }
});

test("rules for fields and paths reach the data, and spare the protocol's own members", async (t) => {
  const fields = ["email", "text", "type"].map((field) => ({ id: field, field }));
  const { client } = await open(t, { redact: [...fields, { id: "age", path: "age" }] });
  const { tools } = await client.listTools();
  const { inputSchema } = tools.find(({ name }) => name === "a__customer");
  assert.deepEqual(inputSchema.properties.email, { type: "string" });

  const result = await client.call("a__customer");
  const expected = { name: "Kim", email: "[REDACTED]", age: "[REDACTED]", note: LEAK };
  assert.deepEqual(result.structuredContent, expected);
  assert.deepEqual(JSON.parse(textOf(result)), expected);
  assert.equal(textOf(await client.call("a__say")), `It is ${LEAK}.`);
});

test("a field is redacted wherever a document lies, for a client and for a program", async (t) => {
  for (const redact of [[{ id: "email", field: "email" }], []]) {
    const { client, gateway } = await open(t, { redact });
    gateway.write("read.js", "return [await a.file(), await a.refuse().catch((e) => e.message)]");
    const [value, message] = JSON.parse(gateway.succeed(["run", "read.js"]));
    const result = await client.call("a__file");
    const places = [
      textOf(result),
      result.customer.email,
      result.email,
      await client.call("a__refuse").catch((error) => error.message),
      message,
      ...[result.structuredContent, value].flatMap(({ content, media }) => [
        content,
        atob(media.resource.blob),
      ]),
    ];
    for (const words of places) assert.equal(words.includes("kim@"), redact.length === 0, words);
    const log = gateway.succeed(["audit", "tail", "--json"]);
    assert.equal(log.includes("action.result_filtered"), redact.length > 0);
  }
});

test("a secret that equals a name or one of the protocol's words breaks nothing", async (t) => {
  const fixture = await startFixture(t);
  const servers = { postgres: { ...fixture, env: { A: `\${A}`, B: `\${B}` } } };
  const gateway = await openGateway(t, { servers, env: { A: "postgres", B: "text" } });
  const client = await gateway.connect();
  assert.ok((await client.listTools()).tools.some(({ name }) => name === "postgres__echo"));
  assert.equal(textOf(await client.call("postgres__echo", { text: "a postgres" })), "a [REDACTED]");
});

test("a deny pattern withholds a result, a resource and a tool's definition", async (t) => {
  const deny = [{ id: "account", pattern: account.pattern, message: "It names an account." }];
  const { client, gateway } = await open(t, { deny });
  const names = (await client.listTools()).tools.map(({ name }) => name);
  assert.ok(names.includes("a__say") && !names.includes("a__described"));
  await eventually(() => client.stderr().includes("withholds the definition of a__described"));
  for (const tool of ["a__say", "a__embed"]) {
    const result = await client.call(tool);
    assert.equal(result.isError, true);
    assert.match(textOf(result), /withheld \(output.deny_pattern\): It names an account/);
  }
  await assert.rejects(client.readResource({ uri: "leaky://file" }), /withheld/);
  assert.equal((await client.call("a__large")).isError, undefined);
  assert.match(gateway.succeed(["audit", "tail", "--json"]), /output.deny_pattern/);
});

test("maxBytes withholds a large result, and not the list of tools", async (t) => {
  const { client } = await open(t, { maxBytes: 100 });
  assert.ok((await client.listTools()).tools.some(({ name }) => name === "a__customer"));
  assert.match(textOf(await client.call("a__large")), /output.size_exceeded/);
  assert.equal(textOf(await client.call("a__say")), `It is ${LEAK}.`);
});

test("a credential that a server was given does not come back", async (t) => {
  const fixture = await startFixture(t, { catalogue: "leaky.mjs" });
  const servers = { a: { ...fixture, env: { LEAK: `\${CRM_KEY}` } } };
  const gateway = await openGateway(t, { servers, env: { CRM_KEY: "plain words" } });
  const client = await gateway.connect();
  assert.equal(textOf(await client.call("a__say")), "It is [REDACTED].");
});
