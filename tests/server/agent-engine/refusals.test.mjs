import assert from "node:assert/strict";
import { test } from "node:test";
import { plain } from "../sandboxes/support.mjs";
import { eventually, ok, openSocket, startServer } from "../support.mjs";
import {
  assertInvalid,
  assertNotFound,
  assertRefused,
  base64,
  codeChunk,
  fileChunk,
  namesIn,
  newEngine,
  newSandbox,
  PLACE,
  pathOf,
  postInputs,
  printed,
} from "./support.mjs";

const server = await startServer({ config: plain });
const engine = await newEngine(server);
const sandbox = await newSandbox(server, engine);
const engines = pathOf(`${PLACE}/reasoningEngines`);
const sandboxes = pathOf(`${engine}/sandboxEnvironments`);

test("a bad request for a sandbox names its field, and makes nothing", async () => {
  const environment = (codeExecutionEnvironment) => ({ spec: { codeExecutionEnvironment } });
  for (const [body, message] of [
    [{ displayNane: "a" }, /displayNane.*Did you mean displayName/],
    [{ displayName: "a", display_name: "b" }, /both spellings/],
    [{ displayName: 1 }, /displayName/],
    [{ displayName: "x".repeat(4097) }, /displayName.*4096 bytes/],
    [{ description: "\ud800" }, /description.*surrogate/],
    ...["3600", "0s", "-1s", "nans", "1e99s", "s", 60].map((ttl) => [{ ttl }, /ttl/]),
    [{ ttl: "300000000000s" }, /ttl/],
    [{ expireTime: "2001-01-01T00:00:00Z" }, /expireTime.*future/],
    [{ expireTime: "tomorrow" }, /expireTime.*RFC 3339/],
    [{ expireTime: "2999-01-01T00:00:00Z", ttl: "1s" }, /not both/],
    [{ spec: [] }, /spec/],
    [environment({ codeLanguage: "LANGUAGE_PYTON" }), /codeLanguage.*LANGUAGE_PYTHON/],
    [environment({ machineConfig: "BIG" }), /machineConfig/],
    [[], /object/],
  ]) {
    assertInvalid(await server.post(sandboxes, body), message);
  }
  assertInvalid(await server.post(sandboxes, undefined, { body: '{"ttl": ' }), /JSON/);
  assert.equal(ok(await server.get("/v1/sandboxes")).items.length, 1);
});

test("a bad request for an engine makes nothing", async () => {
  assertInvalid(await server.post(engines, { labels: { a: 1 } }), /labels\.a/);
  assertInvalid(await server.post(engines, { labels: { a: "x".repeat(20_000) } }), /16 KiB/);
  assertInvalid(await server.post(engines.replace("/p/", "/a%2Fb/")), /project/);
  assertInvalid(await server.send("DELETE", pathOf(engine), { force: "yes" }), /force/);
  assert.deepEqual(await namesIn(server, PLACE, "reasoningEngines"), [engine]);
});

test("bad inputs name their chunk, and neither run code nor write a file", async () => {
  await printed(server, sandbox, "ran = False");
  const good = [codeChunk("ran = True"), fileChunk("early", "")];
  const named = (file_name) => ({ metadata: { attributes: { file_name } } });
  for (const [inputs, message] of [
    [undefined, /Give inputs/],
    [[], /Give inputs/],
    ["print(1)", /inputs/],
    [[...good, codeChunk("2")], /inputs\[2\].*earlier chunk/],
    [[...good, { ...fileChunk("a", ""), data: "no base64" }], /inputs\[2\]\.data.*base64/],
    [[...good, { ...fileChunk("a", ""), data: "AAAAA" }], /inputs\[2\]\.data.*base64/],
    [[...good, named("sales.csv")], /file_name.*base64/],
    [[...good, named(base64([0xff]))], /file_name.*UTF-8/],
    [[...good, fileChunk("../outside", "")], /path/],
    [[...good, fileChunk("/etc/passwd", "")], /path/],
    [[...good, fileChunk("", "")], /path/],
    [[{ data: base64("print(1)") }], /inputs\[0\].*"code"/],
    [[{ data: base64('{"cod": "1"}') }], /inputs\[0\].*code/],
    [[{ data: base64('{"code": 1}') }], /inputs\[0\].*code/],
    [[{ data: base64("[".repeat(100_000)) }], /inputs\[0\]/],
    [[{}], /inputs\[0\]/],
  ]) {
    assertInvalid(await postInputs(server, sandbox, inputs), message);
  }
  for (const seconds of ["0", "-1", "soon"]) {
    const headers = { "x-server-timeout": seconds };
    assertInvalid(await postInputs(server, sandbox, good, { headers }), /X-Server-Timeout/);
  }
  const code = "import os; print(ran, os.listdir())";
  assert.equal(await printed(server, sandbox, code), "False []");
});

test("inputs past a limit are refused, and a huge body before it is sent", async () => {
  const files = (length) => Array.from({ length }, (_, n) => fileChunk(`many/${n}`, ""));
  ok(await postInputs(server, sandbox, files(1000)));
  const tooMany = await postInputs(server, sandbox, files(1001));
  assertRefused(tooMany, 413, "INVALID_ARGUMENT", /1,000 files/);

  const { socket, received } = await openSocket(server);
  socket.write(
    `POST ${pathOf(sandbox)}:execute HTTP/1.1\r\nHost: localhost\r\n` +
      `x-goog-api-key: ${server.token}\r\nContent-Length: ${161 * 2 ** 20}\r\n\r\n`,
  );
  await eventually(() => received().includes("INVALID_ARGUMENT"));
  assert.match(received(), /^HTTP\/1.1 413/);
  socket.destroy();
});

test("a bad query says what a list takes", async () => {
  for (const [query, message] of [
    [{ filter: "owner=ann" }, /display_name/],
    [{ filter: 'display_name="a" OR display_name="b"' }, /joined by AND/],
    [{ filter: 'display_name="a" AND' }, /joined by AND/],
    [{ filter: 'display_name="a' }, /filter/],
    [{ filter: 'display_name!="a"' }, /filter/],
    [{ filter: "state=RUNNING" }, /STATE_RUNNING/],
    [{ pageSize: "-1" }, /pageSize/],
    [{ pageToken: "abc" }, /pageToken/],
    [{ pageSise: "1" }, /Did you mean pageSize/],
    [{ pageSize: "1", page_size: "2" }, /twice/],
  ]) {
    assertInvalid(await server.get(`${sandboxes}?${new URLSearchParams(query)}`), message);
  }
});

test("whatever needs a container or a hosted agent is unimplemented", async () => {
  const shellRequest = { mime_type: "application/x.sandbox-request-uri", data: base64("/exec") };
  for (const [path, body] of [
    [engines, { spec: { packageSpec: {} } }],
    [sandboxes, { spec: { computer_use_environment: {} } }],
    [sandboxes, { sandboxEnvironmentTemplate: "t" }],
    [pathOf(`${engine}/sandboxEnvironmentTemplates`), {}],
    [`${pathOf(sandbox)}:execute`, { inputs: [shellRequest] }],
  ]) {
    assertRefused(await server.post(path, body), 501, "UNIMPLEMENTED", /Mantlet/);
  }
  assert.deepEqual(await namesIn(server, engine, "sandboxEnvironmentTemplates"), []);
});

test("an unknown route gets Google's form of error, and a native one keeps its own", async () => {
  assertNotFound(await server.get(pathOf(`${engine}/memories`)));
  assertNotFound(await server.post(`/v1/${sandbox}:explode`));
  assertRefused(await server.get(`${pathOf(sandbox)}:execute`), 405, "UNIMPLEMENTED");
  assert.equal((await server.get("/v1/nothing")).body.error.code, "route.not_found");
});
