// What Dvar's proxy makes of a server's replies, bad ones included.

import assert from "node:assert/strict";
import { once } from "node:events";
import { test } from "node:test";
import { gzipSync } from "node:zlib";
import { createOutputGuard } from "mantlet/dvar";
import {
  allowingAll,
  answerTo,
  callOf,
  FAKE_KEY,
  openProxy,
  saying,
  startScripted,
} from "./support/proxies.mjs";
import { eventually, legacyRequest, modernRequest } from "./support.mjs";

const JSON_TYPE = { "content-type": "application/json" };
const EVENTS = { "content-type": "text/event-stream" };
const FILTERING = { runtime: { outputGuard: { policy: {} } } };
const DENYING = { outputGuard: { policy: { deny: [{ id: "bad", pattern: "forbidden" }] } } };

const open = async (t, options, script) => openProxy(t, await startScripted(t, script), options);
const logOf = (data) => ({ jsonrpc: "2.0", method: "notifications/message", params: { data } });
const eventOf = (message) => `data: ${JSON.stringify(message)}\n\n`;

test("each event of a stream is filtered, however the stream is cut and spelled", async (t) => {
  const request = callOf("read");
  const answer = JSON.stringify(JSON.parse(answerTo(request, saying(`é ${FAKE_KEY}`))), null, 1);
  const lines = [`\uFEFF: ${FAKE_KEY}`, "", `data:${JSON.stringify(logOf(FAKE_KEY))}`, "", ""];
  lines.push(
    "event: message",
    "id: 7",
    ...answer.split("\n").map((line) => `data: ${line}`),
    "",
    "",
  );
  for (const ending of ["\n", "\r\n", "\r"]) {
    const bytes = [...Buffer.from(lines.join(ending))].map((byte) => Uint8Array.of(byte));
    const fetch = async () => new Response(ReadableStream.from(bytes), { headers: EVENTS });
    const proxy = await open(t, { ...FILTERING, fetch });
    const { text, messages } = await proxy.post(request);
    assert.deepEqual(messages[0], logOf("[REDACTED]"));
    assert.deepEqual(messages[1].result, saying("é [REDACTED]"));
    assert.match(text, /^id: 7$/m);
    assert.ok(!text.includes(FAKE_KEY));
  }
});

test("a GET stream is filtered, and so is an answer to no known request", async (t) => {
  const policy = allowingAll([{ id: "no", effect: "deny", when: { "tool.name": "purge" } }]);
  const tools = ["list", "purge"].map((name) => ({ name, description: FAKE_KEY }));
  const proxy = await open(t, { ...FILTERING, policy }, (_, response) => {
    response.writeHead(200, EVENTS).end(`data: ${answerTo({ id: 99 }, { tools })}\n\n`);
  });
  const shown = answerTo({ id: 99 }, { tools: [{ name: "list", description: "[REDACTED]" }] });
  assert.equal(await (await fetch(proxy.url)).text(), `event: message\ndata: ${shown}\n\n`);
});

test("without an output guard nothing is redacted, as in Dvar", async (t) => {
  const proxy = await open(t, {}, () => saying(FAKE_KEY));
  assert.deepEqual((await proxy.post(callOf("read"))).reply.result, saying(FAKE_KEY));
});

test("a withheld body is Dvar's 502, also while the policy only monitors", async (t) => {
  const outputGuard = createOutputGuard(DENYING.outputGuard);
  const policy = allowingAll([], { mode: "monitor" });
  const proxy = await open(t, { policy, outputGuard }, ({ params }) => saying(params.name));
  assert.equal((await proxy.post(callOf("fine"))).status, 200);
  const { status, reply } = await proxy.post(callOf("forbidden"));
  assert.equal(status, 502);
  assert.equal(typeof reply.error, "string");
  const bytes = JSON.stringify(saying("forbidden")).length;
  const grounds = { reasonCode: "output.deny_pattern", deniedRuleId: "bad" };
  assert.deepEqual(reply.dvar, { ...grounds, contentType: "json", bytes });
});

test("the proxy's paths start at the message, and maxBytes spares a list", async (t) => {
  const redact = [
    { id: "ssn", path: "result.structuredContent.ssn" },
    { id: "pin", field: "pin" },
  ];
  const tools = [{ name: "read", description: "long ".repeat(100) }];
  const results = {
    "tools/list": { tools },
    "tools/call": { structuredContent: { ssn: "1", age: 2 }, pin: "3" },
    "tasks/result": saying("long ".repeat(100)),
  };
  const outputGuard = { policy: { redact, maxBytes: 200 } };
  const proxy = await open(t, { outputGuard }, ({ method }) => results[method]);
  assert.deepEqual((await proxy.post(callOf("read"))).reply.result, {
    structuredContent: { ssn: "[REDACTED]", age: 2 },
    pin: "[REDACTED]",
  });
  assert.deepEqual((await proxy.post(legacyRequest("tools/list"))).reply.result, { tools });
  const { reply } = await proxy.post(legacyRequest("tasks/result"));
  assert.equal(reply.dvar.reasonCode, "output.size_exceeded");
});

test("a list loses only the tool that is withheld, keeps its cursor, and is private", async (t) => {
  const tools = ["fine", "forbidden"].map((description) => ({ name: "t", description }));
  const page = { tools, nextCursor: FAKE_KEY, cacheScope: "public" };
  const proxy = await open(t, DENYING, () => page);
  const { result } = (await proxy.post(modernRequest("tools/list"))).reply;
  assert.deepEqual(result, { tools: [tools[0]], nextCursor: FAKE_KEY, cacheScope: "private" });
});

test("a question that is withheld is refused to the server that asked", async (t) => {
  const question = { ...legacyRequest("elicitation/create", { message: "forbidden" }), id: "q" };
  let finish;
  const proxy = await open(t, DENYING, (message, response) => {
    if (message.id === "q") {
      finish(message.error.data.dvar.reasonCode);
      response.writeHead(202).end();
      return;
    }
    response.writeHead(200, EVENTS).write(eventOf(question));
    finish = (text) => response.end(`data: ${answerTo(message, saying(text))}\n\n`);
  });
  const { messages } = await proxy.post(callOf("ask"));
  const results = messages.map(({ result }) => result);
  assert.deepEqual(results, [saying("output.deny_pattern")]);
});

test("a compressed reply is filtered and arrives readable, without cookies", async (t) => {
  for (const type of [JSON_TYPE, EVENTS]) {
    const proxy = await open(t, FILTERING, (message, response) => {
      const answer = answerTo(message, saying(FAKE_KEY));
      const more = { "content-encoding": "gzip", "set-cookie": "a=b", "mcp-session-id": "s1" };
      response.writeHead(200, { ...type, ...more });
      response.end(gzipSync(type === EVENTS ? `data: ${answer}\n\n` : answer));
    });
    const { reply, headers } = await proxy.post(callOf("read"));
    assert.deepEqual(reply.result, saying("[REDACTED]"));
    assert.deepEqual([headers.get("set-cookie"), headers.get("mcp-session-id")], [null, "s1"]);
  }
});

test("a bad reply is an error for its caller alone, and a failure for the breakers", async (t) => {
  const cutAfter = (type, text) => (response) =>
    response.writeHead(200, type).write(text, () => response.destroy());
  const huge = gzipSync(Buffer.alloc(33 << 20, "x"), { level: 1 });
  const bomb = (type) => (response) =>
    response.writeHead(200, { ...type, "content-encoding": "gzip" }).end(huge);
  const twoResults = '{"jsonrpc":"2.0","id":1,"result":{},"result":{}}';
  const faults = {
    hangUp: [(response) => response.destroy(), 502, /connection to the MCP server failed/],
    halfBody: [cutAfter(JSON_TYPE, '{"jsonrpc"'), 502, /connection to the MCP server failed/],
    halfStream: [cutAfter(EVENTS, `${eventOf(logOf("a"))}data: {`), 200, /without a readable/],
    noise: [(response) => response.writeHead(200, EVENTS).end("data: ?\n\n"), 200, /readable/],
    twice: [(response) => response.writeHead(200, JSON_TYPE).end(twoResults), 502, /no JSON-RPC/],
    redirect: [(response) => response.writeHead(307, { location: "/b" }).end(), 502, /redirect/],
    hugeBody: [bomb(JSON_TYPE), 502, /more than 32 MiB/],
    hugeEvent: [bomb(EVENTS), 200, /without a readable/],
  };
  const circuitBreakers = [{ id: "b", failureThreshold: 1, recoverySeconds: 600 }];
  const policy = allowingAll([], { runtime: { circuitBreakers } });
  const proxy = await open(t, { policy }, ({ params }, response) => {
    if (params.name === "sound") return saying("fine");
    faults[params.name][0](response);
  });
  for (const [name, [, expected, cause]] of Object.entries(faults)) {
    const request = callOf(name);
    const { status, reply } = await proxy.post(request);
    assert.deepEqual([name, status, reply.id], [name, expected, request.id]);
    assert.match(reply.error.message, cause);
    const again = await proxy.post(request);
    assert.equal(again.reply.error.data.dvar.reasonCode, "runtime.circuit_open");
    assert.deepEqual((await proxy.post(callOf("sound"))).reply.result, saying("fine"));
  }
});

test("an HTTP error passes with its challenge, filtered", async (t) => {
  const proxy = await open(t, FILTERING, (_, response) => {
    response.writeHead(401, { "www-authenticate": "Bearer" }).end(`Bad key ${FAKE_KEY}`);
  });
  const { status, headers, text } = await proxy.post(callOf("read"));
  const expected = [401, "Bearer", "Bad key [REDACTED]"];
  assert.deepEqual([status, headers.get("www-authenticate"), text], expected);
});

test("a client that leaves ends the server's stream, and is no failure", async (t) => {
  let ended;
  const proxy = await open(t, {}, (_, response) => {
    ended = once(response, "close");
    response.writeHead(200, EVENTS).flushHeaders();
  });
  const body = JSON.stringify(callOf("wait"));
  await (await fetch(proxy.url, { method: "POST", body })).body.cancel();
  await ended;
  await eventually(() => proxy.events("action.abandoned").length === 1);
  assert.deepEqual(proxy.events("action.failed"), []);
});
