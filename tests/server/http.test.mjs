import assert from "node:assert/strict";
import { test } from "node:test";
import { assertRefused, client, eventually, ok, openSocket, startServer } from "./support.mjs";

const server = await startServer({ args: ["--allow-host", "Mantlet.example"] });
const authorization = `Authorization: Bearer ${server.token}`;
const post = ["POST /v1/filter HTTP/1.1", "Host: localhost", authorization];

function head(lines) {
  return `${lines.join("\r\n")}\r\n\r\n`;
}

async function exchange(lines, body = "") {
  const { socket, closed } = await openSocket(server);
  socket.write(head([...lines, "Connection: close"]) + body);
  const [, status, text] = /^HTTP\/1.1 (\d+).*?\r\n\r\n(.*)$/s.exec(await closed);
  return { status: Number(status), body: text && JSON.parse(text) };
}

const sendRaw = (body, options) => server.post("/v1/filter", undefined, { body, ...options });

test("only /healthz needs no token", async () => {
  const anonymous = client(server.url);
  assert.deepEqual(ok(await anonymous.get("/healthz")), { status: "ok" });
  assertRefused(await anonymous.get("/nothing"), 401, "auth.unauthenticated");
});

test("a load balancer can ask for health under any name, and with HEAD", async () => {
  ok(await exchange(["GET /healthz HTTP/1.1", "Host: 10.1.2.3:7420"]));
  assert.equal(ok(await exchange(["HEAD /healthz HTTP/1.1", "Host: localhost"])), "");
});

test("a file that could never fit its sandbox is refused before it is sent", async () => {
  const { id } = ok(
    await server.post("/v1/sandboxes", { language: "javascript", limits: { diskBytes: 1 << 20 } }),
  );
  const put = [`PUT /v1/sandboxes/${id}/files/f HTTP/1.1`, "Host: localhost", authorization];
  assert.equal((await exchange([...put, "Content-Length: 1"], "x")).status, 204);
  assertRefused(
    await exchange([...put, "Content-Length: 1048577"]),
    507,
    "sandbox.disk_full",
    /holds 1048576/,
  );
});

test("an unknown path, method or query parameter is named", async () => {
  assertRefused(await server.get("/v1/rnus"), 404, "route.not_found", /rnus/);
  const reply = await server.delete("/v1/runs");
  assertRefused(reply, 405, "route.method_not_allowed");
  assert.equal(reply.headers.get("allow"), "POST, GET");
  assertRefused(await server.get("/v1/runs?pagesize=1"), 400, "request.invalid", /mean pageSize/);
  assertRefused(
    await server.get("/v1/runs?status=all&status=all"),
    400,
    "request.invalid",
    /twice/,
  );
  for (const id of ["%zz", "%4", "%00", "%ff"]) {
    assertRefused(await server.get(`/v1/runs/${id}`), 400, "request.invalid", /URL/);
  }
  assertRefused(await server.get("/v1/runs/caf%C3%A9"), 404, "run.not_found", /café/);
});

test("a Host is this machine's, or allowed", async () => {
  const withHost = (host) => exchange(["GET /v1/runs HTTP/1.1", `Host: ${host}`, authorization]);
  for (const host of ["localhost:1", "127.0.0.1", "[::1]:7420", "mantlet.EXAMPLE:443"]) {
    ok(await withHost(host));
  }
  for (const host of ["evil.example", "127.0.0.1.evil.example", "localhost.evil.example:80", ""]) {
    assertRefused(await withHost(host), 403, "request.foreign_host");
  }
});

test("an Origin is the server's own", async () => {
  const withOrigin = (origin) => server.get("/v1/runs", { headers: { origin } });
  ok(await withOrigin(server.url));
  for (const origin of ["https://evil.example", "null", "http://127.0.0.1:1"]) {
    assertRefused(await withOrigin(origin), 403, "request.foreign_origin");
  }
});

test("a malformed body says what is wrong with it", async () => {
  for (const [body, message] of [
    ['{"value": 1,}', /not JSON.*column/],
    ["[1]", /JSON object/],
    [Buffer.from([0x22, 0xff, 0x22]), /UTF-8/],
    [`{"value": ${"[".repeat(100_000)}`, /nest|deep/],
  ]) {
    assertRefused(await sendRaw(body), 400, "request.invalid", message);
  }
  const headers = { "content-encoding": "gzip" };
  assertRefused(await sendRaw("{}", { headers }), 415, "request.unsupported_encoding");
});

test("a body may be as large as its route's limit, and no larger", async () => {
  const ofSize = (bytes) => '{"value": 1}'.padEnd(bytes);
  const limit = 16 << 20;
  ok(await sendRaw(ofSize(limit)));
  assertRefused(await sendRaw(ofSize(limit + 1)), 413, "request.too_large", /16777216/);
  const inChunks = (bytes) => sendRaw(new Blob([ofSize(bytes)]).stream(), { duplex: "half" });
  ok(await inChunks(limit));
  assertRefused(await inChunks(limit + 1), 413, "request.too_large");
  const declared = await exchange([...post, "Content-Length: 99999999999999"]);
  assertRefused(declared, 413, "request.too_large");
});

test("a body of very many values is refused, but not a text that looks like them", async () => {
  const many = `[${"0,".repeat(1_000_000)}0]`;
  assertRefused(await sendRaw(`{"value": ["\\\\", ${many}]}`), 413, "request.too_large", /values/);
  ok(await sendRaw(`{"value": "\\"${many}"}`));
});

test("malformed HTTP is refused", async () => {
  const chunked = [...post, "Transfer-Encoding: chunked"];
  for (const [lines, body] of [
    [["NONSENSE"]],
    [[...post, "Content-Length: -1"]],
    [[...post, "Content-Length: 2", "Content-Length: 3"], "{} "],
    [[...chunked, "Content-Length: 2"], "{}"],
    [[...post, "Transfer-Encoding: gzip"]],
    [[...post, "Host: evil.example"]],
    [chunked, "zz\r\n"],
    [chunked, "1;".padEnd(200_000, "x")],
  ]) {
    assertRefused(await exchange(lines, body), 400, "request.malformed");
  }
  const long = await exchange([...post, `Cookie: ${"x".repeat(40_000)}`]);
  assertRefused(long, 431, "request.head_too_large");
});

test("a client that expects 100 Continue gets it only if it may go on", async () => {
  const { socket, received } = await openSocket(server);
  socket.write(head([...post, "Content-Length: 11", "Expect: 100-continue"]));
  await eventually(() => received() === "HTTP/1.1 100 Continue\r\n\r\n");
  socket.write('{"value":1}');
  await eventually(() => received().includes("200 OK"));
  socket.destroy();
  const refused = await exchange([
    ...post.slice(0, 2),
    "Content-Length: 9",
    "Expect: 100-continue",
  ]);
  assertRefused(refused, 401, "auth.unauthenticated");
});

test("requests can follow each other on a connection, but an unread body is never one", async () => {
  const health = head(["GET /healthz HTTP/1.1", "Host: localhost"]);
  const { socket, closed } = await openSocket(server);
  const refused = head([...post.slice(0, 2), `Content-Length: ${health.length}`]) + health;
  socket.write(`${head([...post, "Content-Length: 11"])}{"value":1}${health}${refused}`);
  assert.deepEqual((await closed).match(/(?<=HTTP\/1.1 )\d+/g), ["200", "200", "401"]);
});
