import assert from "node:assert/strict";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { gzipSync } from "node:zlib";
import { fine, JSON_TYPE, plain, STREAM_TYPE, startServer } from "./support/scripted.mjs";
import { openWith } from "./support/unruly.mjs";
import { eventually } from "./support.mjs";

const streaming =
  (body) =>
  (response, { id }) =>
    response.writeHead(200, STREAM_TYPE).end(body(id));

test("replies are read as JSON or as events, and a bad one fails its own call, once", async (t) => {
  const good = {
    plain,
    zipped: (response, { id }) =>
      response.writeHead(200, { ...JSON_TYPE, "content-encoding": "gzip" }).end(gzipSync(fine(id))),
    events: streaming((id) => `\uFEFF: hello\r\n\r\nevent: message\r\ndata: ${fine(id)}\r\n\r\n`),
    lingering: (response, { id }) =>
      response.writeHead(200, STREAM_TYPE).write(`data:${fine(id)}\n\n`),
    resumed(response, { id }, state) {
      state.rest = `id: 2\ndata: ${fine(id)}\n\n`;
      response.writeHead(200, STREAM_TYPE).end("id: 1\nretry: 10\ndata:\n\n");
    },
  };
  const cut = (response) =>
    response.writeHead(200, STREAM_TYPE).write("data: {", () => response.destroy());
  const bad = {
    cut: [cut, /No complete reply/],
    empty: [streaming(() => ""), /ended its stream without a reply/],
    twice: [streaming((id) => `data: {"result":{},${fine(id).slice(1)}\n\n`), /bad reply.*result/],
    huge: [streaming(() => `data: ${"x".repeat(33 << 20)}`), /larger than 32 MiB/],
    stranger: [(response) => plain(response, { id: 1 }), /does not answer the request/],
    failing: [(response) => response.writeHead(503).end("Try later"), /status 503.*Try later/],
  };
  const writers = Object.entries(bad).map(([name, [write]]) => [name, write]);
  const { settings, count, state } = await startServer(t, {
    ...good,
    ...Object.fromEntries(writers),
  });
  const { say } = await openWith(t, { a: settings });

  for (const [name, [, message]] of Object.entries(bad)) {
    assert.match(await say(`a__${name}`), message);
    assert.equal(count(name), 1, name);
  }
  for (const name of Object.keys(good)) assert.equal(await say(`a__${name}`), "fine", name);
  assert.equal(state.sessions, 1);
});

for (const hasSessions of [true, false]) {
  test(`a stream ${hasSessions ? "in" : "without"} a session is resumed for as long as it advances`, async (t) => {
    const breaking =
      (ids) =>
      (first, { id }, state) => {
        state.rest = (response) =>
          ids.length > 0
            ? response.write(`id: ${ids.shift()}\nretry: 10\ndata:\n\n`, () => response.destroy())
            : response.end(`data: ${fine(id)}\n\n`);
        state.rest(first.writeHead(200, STREAM_TYPE));
      };
    const tools = { advancing: breaking([1, 2, 3]), stuck: breaking([4, 4]) };
    const { settings, count } = await startServer(t, tools, { hasSessions });
    const { say } = await openWith(t, { a: settings });
    assert.equal(await say("a__advancing"), "fine");
    assert.match(await say("a__stuck"), /No complete reply/);
    assert.deepEqual([count("advancing"), count("stuck")], [1, 1]);
  });
}

test("an expired session is opened anew, heard on its stream, and deleted at the end", async (t) => {
  const tools = { plain };
  const { settings, count, state } = await startServer(t, tools);
  const { say, client } = await openWith(t, { a: settings });
  assert.equal(await say("a__plain"), "fine");
  state.session = null;
  assert.equal(await say("a__plain"), "fine");
  assert.deepEqual([state.sessions, count("plain")], [2, 2]);

  await client.listTools();
  tools.added = plain;
  const change = { jsonrpc: "2.0", method: "notifications/tools/list_changed" };
  (await eventually(() => state.streams[1])).write(`data: ${JSON.stringify(change)}\n\n`);
  await eventually(async () => (await client.listTools()).tools.length === 2);

  await client.close();
  await eventually(() => count("DELETE") === 1);
});

test("a silent call times out and is cancelled, while one that reports progress goes on", async (t) => {
  const { settings, count } = await startServer(t, {
    silent: (response) => response.writeHead(200, STREAM_TYPE).flushHeaders(),
    async busy(response, { id, params }) {
      response.writeHead(200, STREAM_TYPE);
      for (let progress = 0; progress < 15; progress++) {
        const method = "notifications/progress";
        const report = { jsonrpc: "2.0", method, params: { ...params._meta, progress } };
        response.write(`data: ${JSON.stringify(report)}\n\n`);
        await sleep(100);
      }
      response.end(`data: ${fine(id)}\n\n`);
    },
  });
  const { say, client } = await openWith(t, { a: { ...settings, timeoutMs: 1000 } });
  const busy = client.call("a__busy", {}, { onprogress() {} });
  assert.match(await say("a__silent"), /did not answer within 1000 ms/);
  await eventually(() => count("notifications/cancelled") === 1);
  assert.equal((await busy).content[0].text, "fine");
});

test("a server that refuses the key is named, and the others keep working", async (t) => {
  const { settings } = await startServer(t, { plain });
  const wrong = { ...settings, headers: { Authorization: "Bearer wrong" } };
  const { say } = await openWith(t, { right: settings, wrong });
  assert.match(await say("wrong__plain"), /"wrong" answered with status 401/);
  assert.equal(await say("right__plain"), "fine");
});

test("a policy sees the transport and the endpoint, but no secret in it", async (t) => {
  const { settings } = await startServer(t, { plain, other: plain });
  const when = {
    "server.id": "a",
    "server.transport": "streamable-http",
    "server.endpoint": `${settings.url}?key=REDACTED`,
    "tool.name": "plain",
    "tool.capabilities": { containsAll: ["finance.read"] },
  };
  const { say } = await openWith(
    t,
    { a: { ...settings, url: `${settings.url}?key=\${A_KEY}` } },
    {
      env: { A_KEY: "swordfish-42" },
      config: { tools: { "a.plain": { capabilities: ["finance.read"] } } },
      policy: { defaultEffect: "deny", rules: [{ id: "plain", effect: "allow", when }] },
    },
  );
  assert.equal(await say("a__plain"), "fine");
  assert.match(await say("a__other"), /denied/);
});
