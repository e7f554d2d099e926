// MCP servers' tools, called from runs and sandboxes.

import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { openProject } from "../cli/project.mjs";
import { plain } from "../server/sandboxes/support.mjs";
import { eventually, ok, startServer } from "../server/support.mjs";
import { policy, REFUND, servers } from "./support/shop.mjs";
import { referenceServer } from "./support.mjs";

const output = { redact: [{ id: "email", field: "email" }] };
/** It notes that it has started, and never answers. */
const silent = { command: "/bin/sh", args: ["-c", "touch started; cat >/dev/null"] };
const server = await startServer({
  config: { ...plain, output, mcpServers: { ...servers, silent } },
  policy,
});

const run = async (source, more) => ok(await server.post("/v1/runs", { source, ...more }));

async function answerOf(source) {
  const { status, value, error } = await run(source);
  assert.equal(status, "completed", error?.message);
  return value;
}

const resultOf = (result) => answerOf(`return await my_shop.reply(${JSON.stringify(result)})`);
const block = (text) => ({ type: "text", text });

test("mantlet run calls a real server's tool", (t) => {
  const mcpServers = { everything: referenceServer("server-everything") };
  const project = openProject(t, { config: { mcpServers } });
  const input = "return await everything.get_sum({ a: 2, b: 3 })";
  assert.match(project.succeed(["run", "-"], { input }), /sum of 2 and 3 is 5/);
});

test("a name that is no identifier is called by its own spelling or with underscores", async () => {
  const answers = await answerOf(`return [
    await my_shop["get-sum"]({ a: 1, b: 2 }), await my_shop.get_sum({ a: 3, b: 4 }),
    await my_shop.import(), await my_shop.import_(),
    await my_shop["twin-a"](), await my_shop["twin.a"](),
  ]`);
  assert.deepEqual(answers, [{ sum: 3 }, { sum: 7 }, "imported", "imported", "hyphen", "dot"]);
  assert.match((await run("await my_shop.twin_a()")).error.message, /Several are spelled so/);
});

test("an unknown tool's error suggests only what the policy could allow", async () => {
  const near = await run("await my_shop.getSum({})");
  assert.equal(near.error.code, "tool.unknown");
  assert.match(near.error.message, /Did you mean my_shop\.get_sum\?/);
  assert.doesNotMatch((await run("await my_shop.wip({})")).error.message, /wipe/);
});

test("a result is its structure, else its text, parsed if a container, else its blocks", async () => {
  const image = { type: "image", mimeType: "image/png", data: "AAEC" };
  assert.deepEqual(await resultOf({ content: [block("x")], structuredContent: { a: 1 } }), {
    a: 1,
  });
  assert.deepEqual(await resultOf({ content: [block('\uFEFF\r\n{"a": [1]}')] }), { a: [1] });
  assert.equal(await resultOf({ content: [block("42")] }), "42");
  assert.equal(
    await resultOf({ content: [block("[draft] one"), block("two")] }),
    "[draft] one\ntwo",
  );
  assert.deepEqual(await resultOf({ content: [block("x"), image] }), [block("x"), image]);
  assert.equal(await resultOf({ content: [] }), null);
  const ids = await resultOf({ content: [block("[1234567890123456789, 12]")] });
  assert.deepEqual(ids, ["1234567890123456789", 12]);
});

test("results and errors pass the output filter, in whatever block JSON lies", async () => {
  const record = block('{"email":"kim@mail.example"}');
  assert.deepEqual(await resultOf({ content: [record] }), { email: "[REDACTED]" });
  assert.match(await resultOf({ content: [block("Found:"), record] }), /"email":"\[REDACTED\]"/);
  const failure = JSON.stringify({ content: [record], isError: true });
  assert.equal(
    (await run(`await my_shop.reply(${failure})`)).error.message,
    '{"email":"[REDACTED]"}',
  );
});

test("the policy, the schema and the token judge the real names", async () => {
  assert.match((await run("await my_shop.wipe({ id: 1 })")).error.message, /no-wipe/);
  assert.equal(
    (await run('await my_shop.get_sum({ a: "1", b: 2 })')).error.code,
    "RUN_POLICY_DENIED",
  );
  assert.match((await run("await my_shop.get_sum(1, 2)")).error.message, /takes one object/);

  const agent = await server.as({ role: "agent", tools: ["my-shop.get-sum"] });
  const ask = async (source) => ok(await agent.post("/v1/runs", { source }));
  assert.equal((await ask("await my_shop.get_sum({ a: 1, b: 2 })")).status, "completed");
  assert.match((await ask("await my_shop.effects()")).error.message, /token\.tool_not_allowed/);
});

test("isError throws, and trips a circuit breaker", (t) => {
  const runtime = { circuitBreakers: [{ id: "shop", failureThreshold: 2, recoverySeconds: 600 }] };
  const project = openProject(t, { config: { mcpServers: servers }, policy: { runtime } });
  const input = `const codes = [];
    for (let n = 0; n < 3; n++) await my_shop.fail().catch((error) => codes.push(error.code));
    return codes;`;
  const { value } = project.json(["run", "-"], { input });
  assert.deepEqual(value, ["mcp.tool_error", "mcp.tool_error", "RUN_POLICY_DENIED"]);
});

test("an approval resumes the run, with nothing repeated", async () => {
  const { id, interruptions } = await run(REFUND);
  ok(await server.post(`/v1/approvals/${interruptions[0].payload.approvalId}/approve`, {}));
  const value = await eventually(async () => ok(await server.get(`/v1/runs/${id}`)).value);
  assert.deepEqual(value, ["reserve 1", "refund 2"]);
});

test("a server starts on first use, and one that hangs holds up no other run", async () => {
  const marker = join(server.folder, "started");
  assert.ok(!existsSync(marker));
  const events = server.events("/v1/runs", { source: "await silent.anything()" });
  const { id } = (await events.next()).value.data;
  await eventually(() => existsSync(marker));

  assert.equal(await answerOf('return await my_shop.say({ text: "still here" })'), "still here");
  assert.equal(ok(await server.get(`/v1/runs/${id}`)).status, "running");
  assert.equal(ok(await server.post(`/v1/runs/${id}/cancel`)).status, "cancelled");
  await events.return();
});

const CELLS = {
  python: `
kept = my_shop
try:
    my_shop.wipe(id=1)
except ToolError as error:
    print(error.code)
print(kept.get_sum(a=1, b=2)["sum"], my_shop["twin-a"](), my_shop.import_())`,
  javascript: `
await my_shop.wipe({ id: 1 }).catch((error) => console.log(error.code));
const { sum } = await my_shop.get_sum({ a: 1, b: 2 });
console.log(sum, await my_shop["twin-a"](), await my_shop.import());`,
};

for (const [language, code] of Object.entries(CELLS)) {
  test(`a ${language} sandbox calls them through the gate`, async () => {
    const path = `/v1/sandboxes/${ok(await server.post("/v1/sandboxes", { language })).id}`;
    const { stdout, error } = ok(await server.post(`${path}/executions`, { code }));
    assert.equal(stdout, "RUN_POLICY_DENIED\n3 hyphen imported\n", error?.traceback);

    ok(await server.post(`${path}/hibernate`));
    const again = ok(await server.post(`${path}/executions`, { code: "1" }));
    assert.deepEqual(again.notices, []);
  });
}
