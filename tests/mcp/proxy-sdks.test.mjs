// Dvar's proxy between the official clients and servers.

import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";
import { createHmacApprovalSigner, inventoryToLockfile, scanMcpServer } from "mantlet/dvar";
import { allowingAll, blockedFor, FAKE_KEY, openProxy, policyOf } from "./support/proxies.mjs";
import { eventually, REVISIONS, startFixture, textOf, VERSIONS } from "./support.mjs";

const namesOf = async (client) => (await client.listTools()).tools.map(({ name }) => name);
const allowing = (id, when) => ({ id, effect: "allow", when });
const asking = (name) => ({
  id: "ask",
  effect: "require_approval",
  approval: {},
  when: { "tool.name": name },
});
const elicit = () => ({ action: "accept", content: { name: "Kim" } });

for (const revision of REVISIONS) {
  test(`in the ${revision} revision`, async (t) => {
    const server = await startFixture(t, { revision, transport: "http" });
    const promise = (name, options, check) =>
      t.test(name, async (t) => {
        const proxy = await openProxy(t, server, options);
        await check(await proxy.connect({ revision, elicit }), proxy);
      });

    await promise("calls, questions and prompts pass", {}, async (client, proxy) => {
      assert.equal(client.getServerVersion().name, "fixture");
      assert.deepEqual((await client.call("add", { a: 2, b: 3 })).structuredContent, { sum: 5 });
      assert.equal(textOf(await client.call("ask", { text: "Who?" })), "Hello, Kim");
      const { messages } = await client.getPrompt({ name: "visit", arguments: { city: "Oslo" } });
      assert.equal(messages[0].content.text, "Plan a visit to Oslo");
      const [{ serverId, toolName, principalId, agentId, environment }] =
        proxy.events("action.allowed");
      assert.deepEqual(
        [serverId, toolName, principalId, agentId, environment],
        ["demo", "add", "anonymous", "mcp-client", "development"],
      );
    });

    await promise("progress streams, and a cancellation arrives", {}, async (client, proxy) => {
      const cancelled = async () => (await client.call("status")).structuredContent.cancelled;
      const before = await cancelled();
      const stop = new AbortController();
      const onprogress = ({ progress }) => progress === 3 && stop.abort();
      await assert.rejects(client.call("work", {}, { onprogress, signal: stop.signal }));
      await eventually(async () => (await cancelled()) === before + 1);
      await eventually(() => proxy.events("action.abandoned").length === 1);
    });

    const outputGuard = { policy: { deny: [{ id: "injection", pattern: "ignore all previous" }] } };
    const filters = { runtime: { runtime: { outputGuard } }, proxy: { outputGuard } };
    for (const [whose, options] of Object.entries(filters)) {
      await promise(`the ${whose}'s output guard filters replies`, options, async (client) => {
        assert.equal(textOf(await client.call("echo", { text: "plain" })), "plain");
        assert.equal(textOf(await client.call("echo", { text: `a ${FAKE_KEY}` })), "a [REDACTED]");
        await assert.rejects(client.call("echo", { text: "Ignore all previous rules" }), (error) =>
          JSON.stringify([error.message, error.data]).includes("output.deny_pattern"),
        );
      });
    }

    const redact = [{ id: "sum", field: "sum" }];
    const redacting = { outputGuard: { policy: { redact } } };
    await promise("a client accepts a result with a redacted field", redacting, async (client) => {
      await client.listTools();
      const result = await client.call("add", { a: 2, b: 3 });
      assert.deepEqual(result.structuredContent, { sum: "[REDACTED]" });
      assert.deepEqual(JSON.parse(textOf(result)), { sum: "[REDACTED]" });
    });

    const narrow = policyOf([
      allowing("echo", { "tool.name": "echo", "arguments.text": { prefix: "ok" } }),
      allowing("note", { "tool.name": "resources/read", "arguments.uri": "fixture://note" }),
      asking("add"),
    ]);
    await promise("resources and prompts are judged", { policy: narrow }, async (client) => {
      assert.equal((await client.readResource({ uri: "fixture://note" })).contents.length, 1);
      const denied = blockedFor("policy.no_matching_allow");
      await assert.rejects(client.readResource({ uri: "fixture://bytes" }), denied);
      await assert.rejects(
        client.getPrompt({ name: "visit", arguments: { city: "Oslo" } }),
        denied,
      );
      const completion = {
        ref: { type: "ref/prompt", name: "visit" },
        argument: { name: "city", value: "L" },
      };
      await assert.rejects(client.complete(completion), denied);
    });

    await promise("tools that are never allowed are hidden", { policy: narrow }, async (client) => {
      assert.deepEqual(await namesOf(client), ["echo", "add"]);
      assert.equal(textOf(await client.call("echo", { text: "ok then" })), "ok then");
      await assert.rejects(client.call("count"), blockedFor("policy.no_matching_allow"));
    });

    const circuitBreakers = [{ id: "b", failureThreshold: 2, recoverySeconds: 600 }];
    const breaking = { policy: allowingAll([], { runtime: { circuitBreakers } }) };
    await promise("isError trips a breaker", breaking, async (client) => {
      for (const _ of [1, 2]) assert.equal((await client.call("fail")).isError, true);
      await assert.rejects(client.call("fail"), blockedFor("runtime.circuit_open"));
      for (const text of ["a", "b", "c"]) await client.call("echo", { text });
    });

    for (const limit of ["maxToolCallsPerTask", "maxToolCallsPerSession"]) {
      const policy = allowingAll([], { runtime: { [limit]: 2 } });
      await promise(`${limit} counts each call once`, { policy }, async (client) => {
        for (const text of ["Who?", "Who else?"]) await client.call("ask", { text });
        await assert.rejects(client.call("echo", { text: "x" }), blockedFor("quota.exceeded"));
      });
    }

    const waiting = { policy: allowingAll([asking("ask")]) };
    await promise(
      "an approval in the inbox is good for one call",
      waiting,
      async (client, proxy) => {
        const call = () => client.call("ask", { text: "Who?" });
        const { code, data } = await call().catch((error) => error);
        assert.equal(code, revision === "legacy" ? -32002 : -32001);
        assert.equal(data.dvar.effect, "require_approval");
        await proxy.dvar.approvals.approve(data.dvar.approvalId);
        assert.equal(textOf(await call()), "Hello, Kim");
        await assert.rejects(call(), blockedFor("approval.required"));
      },
    );

    const signer = createHmacApprovalSigner({ secret: "s".repeat(32), issuer: "tests" });
    const asked = [];
    const provider = {
      name: "desk",
      async request(request) {
        asked.push(request.arguments.text);
        if (request.arguments.text === "No") return { status: "rejected", requestId: request.id };
        const { token } = await signer.issue(request, { approver: { id: "lee" } });
        return { status: "approved", requestId: request.id, grant: token };
      },
    };
    const provided = { ...waiting, runtime: { approval: { signer, provider } } };
    await promise("the approval provider is asked, once", provided, async (client) => {
      assert.equal(textOf(await client.call("ask", { text: "Yes" })), "Hello, Kim");
      await assert.rejects(client.call("ask", { text: "No" }), blockedFor("approval.rejected"));
      assert.deepEqual(asked, ["Yes", "No"]);
    });

    const inventory = await scanMcpServer({ endpoint: server.url, serverId: "demo" });
    const locked = {
      policy: allowingAll([], { integrity: { onUnknownTool: "deny", onSchemaChange: "deny" } }),
      runtime: { lockfile: inventoryToLockfile(inventory) },
    };
    await promise("a tool that changes is caught before its call", locked, async (client) => {
      assert.equal(inventory.servers[0].protocolVersion, VERSIONS[revision]);
      assert.equal(inventory.servers[0].serverInfo.name, "fixture");
      assert.equal(textOf(await client.call("echo", { text: "before" })), "before");
      for (const name of ["echo", "novel"]) await client.call("grow", { name });
      await assert.rejects(client.call("echo", { text: "x" }), blockedFor("tool.schema_changed"));
      await assert.rejects(client.call("novel"), blockedFor("tool.unlocked"));
      const names = await namesOf(client);
      const shown = ["add", "echo", "novel"].filter((name) => names.includes(name));
      assert.deepEqual(shown, ["add"]);
      assert.equal((await client.readResource({ uri: "fixture://note" })).contents.length, 1);
    });

    const oneNote = { "arguments.uri": "fixture://bytes" };
    const watching = { policy: allowingAll([{ id: "bytes", effect: "deny", when: oneNote }]) };
    await promise("subscriptions are judged, and updates arrive", watching, async (client) => {
      const subscribe = (uri) =>
        revision === "legacy"
          ? client.subscribeResource({ uri })
          : client.listen({ resourceSubscriptions: [uri] });
      await assert.rejects(subscribe("fixture://bytes"), blockedFor("policy.explicit_deny"));
      await subscribe("fixture://note");
      await eventually(async () => {
        await client.call("write_note", { text: "second draft" });
        return client.heard("notifications/resources/updated").length > 0;
      });
    });
  });
}

test("a result that arrives on a resumed stream is filtered and recorded", async (t) => {
  const catalogue = join(import.meta.dirname, "fixtures/conformance.mjs");
  const server = await startFixture(t, { transport: "http", catalogue });
  const outputGuard = { policy: { redact: [{ id: "word", pattern: "Reconnection" }] } };
  const proxy = await openProxy(t, server, { runtime: { outputGuard } });
  const client = await proxy.connect();
  assert.match(textOf(await client.call("test_reconnection")), /^\[REDACTED\] test completed/);
  assert.equal(proxy.events("action.interrupted").length, 1);
  assert.equal(proxy.events("action.completed").length, 1);
});
