// A client's mistake is answered with an error, to that client alone.

import assert from "node:assert/strict";
import { once } from "node:events";
import { test } from "node:test";
import { startService } from "./support/service.mjs";
import {
  endpointOf,
  eventually,
  legacyRequest,
  modernRequest,
  openGateway,
  openHttp,
  stdioFixture,
  TRANSPORTS,
  textOf,
} from "./support.mjs";

const servers = { a: stdioFixture() };
const count = { name: "a__count" };
const body = (members) => `{"jsonrpc":"2.0",${members}}`;
const deep = "[".repeat(100_000) + "]".repeat(100_000);

/** The text of each, with the code and the id that its error has. */
const MALFORMED = [
  ["not json", -32700],
  [Buffer.from([0x22, 0xff, 0x22]), -32700],
  [body('"id":1,"method":"tools/list"').slice(0, -1), -32700, 1],
  [body('"id":2,"method":"ping","method":"tools/call","params":{"name":"a__count"}'), -32700, 2],
  [
    body('"id":3,"method":"tools/call","params":{"name":"a__echo","n\\u0061me":"a__count"}'),
    -32700,
    3,
  ],
  [
    body('"id":4,"method":"tools/call","params":{"name":"a__count","arguments":{"a":1,"a":2}}'),
    -32700,
    4,
  ],
  [body(`"id":5,"method":"ping","params":{"a":${deep}}`), -32700, 5],
  ['{"id":6,"method":"ping"}', -32600, 6],
  [body('"id":{},"method":"ping"'), -32600],
  [body('"id":7,"method":"ping","params":[]'), -32600, 7],
  [`[${body('"id":8,"method":"tools/call","params":{"name":"a__count"}')}]`, -32600],
];

async function open(t, transport) {
  const gateway = await openGateway(t, { servers, transport });
  const raw = gateway.raw();
  await raw.initialize();
  const send = async (text) => {
    if (transport === "http") return (await raw.post(text)).reply;
    raw.send(text);
    return raw.next(({ method }) => !method);
  };
  const timesRun = async () => {
    const { result } = await raw.ask(legacyRequest("tools/call", { name: "a__status" }));
    return result.structuredContent.counted;
  };
  return { gateway, raw, send, timesRun };
}

for (const transport of TRANSPORTS) {
  test(`malformed messages and duplicate keys are refused, on ${transport}`, async (t) => {
    const { send, timesRun } = await open(t, transport);
    for (const [text, code, id] of MALFORMED) {
      const reply = await send(text);
      assert.deepEqual([reply.error?.code, reply.id], [code, id], String(text).slice(0, 100));
    }
    assert.equal(await timesRun(), 0);
  });

  test(`bad params and unknown methods are named, on ${transport}`, async (t) => {
    const { raw } = await open(t, transport);
    for (const [method, params, code, words] of [
      ["tools/call", {}, -32602, /`name` must be a string/],
      ["tools/call", { ...count, arguments: [] }, -32602, /`arguments` must be an object/],
      ["resources/read", { uri: 1 }, -32602, /`uri` must be a string/],
      ["logging/setLevel", { level: "loud" }, -32602, /log level/],
      ["tasks/list", {}, -32601, /Unknown method: tasks\/list/],
      ["initialize", {}, transport === "http" ? -32602 : -32600, /protocolVersion|already/],
    ]) {
      const { error } = await raw.ask(legacyRequest(method, params));
      assert.equal(error.code, code, method);
      assert.match(error.message, words);
    }
  });

  test(`a large message passes and an oversized one does not, on ${transport}`, async (t) => {
    const { send, timesRun } = await open(t, transport);
    const sized = (mebibytes) => {
      const text = "x".repeat(mebibytes << 20);
      return JSON.stringify(legacyRequest("tools/call", { ...count, arguments: { text } }));
    };
    assert.equal(textOf((await send(sized(2))).result), "1");
    assert.match((await send(sized(33))).error.message, /larger than/);
    assert.equal(await timesRun(), 1);
  });
}

test("a BOM, CRLF, empty lines and a last line without an end read as clean input", async (t) => {
  const gateway = await openGateway(t, { servers });
  const lines = [1, 2].map(() => JSON.stringify(modernRequest("tools/call", count)));
  const input = `\ufeff${lines[0]}\r\n\r\n\n${lines[1]}`;
  const output = gateway.succeed(gateway.endpoint.args, { input });
  const texts = output.split("\n").map((line) => textOf(JSON.parse(line).result));
  assert.deepEqual(texts.sort(), ["1", "2"]);
});

test("an id that is in use is refused, and a long one keeps its digits", async (t) => {
  const { raw } = await open(t, "stdio");
  const waiting = legacyRequest("tools/call", { name: "a__wait" });
  raw.send(waiting);
  assert.match((await raw.ask({ ...waiting, params: count })).error.message, /in progress/);
  raw.send(body('"id":12345678901234567891,"method":"ping"'));
  await raw.next(({ result }) => result);
  assert.ok(raw.lines.at(-1).includes('"id":12345678901234567891'));
});

test("a client that has stopped reading does not hold up a stop", async (t) => {
  const { raw, gateway } = await open(t, "stdio");
  raw.child.stdout.pause();
  raw.send(
    legacyRequest("tools/call", { name: "a__echo", arguments: { text: "x".repeat(1 << 20) } }),
  );
  await eventually(() => raw.child.stdout.readableLength > 0);
  raw.child.kill("SIGTERM");
  await once(raw.child, "exit");
  raw.child.stdout.destroy();
  assert.match(gateway.succeed(["audit", "tail", "--json"]), /action.completed/);
});

test("`mantlet mcp` takes no configuration that it was not given", async (t) => {
  const gateway = await openGateway(t, { servers });
  const { status, stderr } = gateway.attempt(["mcp"], { input: "" });
  assert.equal(status, 2);
  assert.match(stderr, /--config FILE/);
});

test("headers must agree with the body", async (t) => {
  const { raw, timesRun } = await open(t, "http");
  const request = modernRequest("tools/call", count);
  for (const headers of [
    { "mcp-method": "tools/list" },
    { "mcp-method": undefined },
    { "mcp-name": "a__echo" },
    { "mcp-name": undefined },
    { "mcp-name": `=?base64?${btoa("a__echo")}?=` },
    { "mcp-protocol-version": "2025-11-25" },
  ]) {
    const { status, reply } = await raw.post(request, headers);
    assert.deepEqual([status, reply.error.code, reply.id], [400, -32020, request.id]);
  }
  assert.equal(await timesRun(), 0);
  const { reply } = await raw.post(request, { "mcp-name": `=?base64?${btoa("a__count")}?=` });
  assert.equal(textOf(reply.result), "1");
});

test("an argument's header is checked for a configured tool too, and in every round", async (t) => {
  const service = await startService(t);
  const properties = { region: { type: "string", "x-mcp-header": "Region" } };
  const gateway = await openGateway(t, {
    transport: "http",
    config: { http: { shop: { get: { url: service.url, inputSchema: { properties } } } } },
    policy: { rules: [{ id: "ask", effect: "require_approval", approval: {} }] },
  });
  const raw = gateway.raw();
  async function round(more) {
    const params = { name: "shop__get", arguments: { region: "north" }, ...more };
    const request = modernRequest("tools/call", params, { elicitation: {} });
    for (const wrong of ["south", undefined]) {
      const { status, reply } = await raw.post(request, { "mcp-param-region": wrong });
      assert.deepEqual([status, reply.error?.code], [400, -32020]);
    }
    return (await raw.post(request, { "mcp-param-region": "north" })).reply.result;
  }
  const { requestState } = await round();
  await round({ requestState, inputResponses: { "mantlet.approval": { action: "accept" } } });
  assert.equal(service.requests.length, 1);
});

test("an unknown version is answered with the ones that there are", async (t) => {
  const { raw } = await open(t, "http");
  const _meta = { "io.modelcontextprotocol/protocolVersion": "2099-01-01" };
  const { status, reply } = await raw.post(modernRequest("tools/list", { _meta }));
  assert.deepEqual([status, reply.error.code], [400, -32022]);
  assert.ok(reply.error.data.supported.includes("2026-07-28"));
});

test("/mcp needs an agent's token and its own origin, and a session is its token's", async (t) => {
  const { gateway, raw } = await open(t, "http");
  const ping = legacyRequest("ping");
  const statusWith = async (headers) => (await raw.post(ping, headers)).status;
  const headersOf = async (role) => endpointOf(await gateway.server.as({ role })).headers;
  assert.equal(await statusWith({}), 200);
  assert.equal(await statusWith({ authorization: undefined }), 401);
  assert.equal(await statusWith(await headersOf("approver")), 403);
  assert.equal(await statusWith({ origin: "https://pages.example" }), 403);
  assert.equal(await statusWith(await headersOf("agent")), 404);
  assert.equal((await openHttp(gateway.endpoint).post(ping)).status, 400);

  const { url, headers } = gateway.endpoint;
  const stream = await fetch(url, { headers: { ...headers, ...raw.session } });
  assert.equal(stream.headers.get("content-type"), "text/event-stream");
  await fetch(url, { method: "DELETE", headers: { ...headers, ...raw.session } });
  await stream.text();
  assert.equal(await statusWith({}), 404);
  assert.equal((await fetch(url, { headers })).status, 405);
});
