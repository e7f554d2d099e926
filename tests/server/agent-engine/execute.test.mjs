import assert from "node:assert/strict";
import { test } from "node:test";
import { plain } from "../sandboxes/support.mjs";
import { config, refundsNeedApproval } from "../scene.mjs";
import { eventually, ok, startServer } from "../support.mjs";
import {
  base64,
  codeChunk,
  execute,
  fileChunk,
  newEngine,
  newSandbox,
  operate,
  pathOf,
  postInputs,
  printed,
  readOutputs,
} from "./support.mjs";

const server = await startServer({
  config: { ...config, ...plain },
  policy: { rules: [refundsNeedApproval] },
});
const engine = await newEngine(server);
const sandbox = await newSandbox(server, engine);
const send = async (...inputs) => readOutputs(await postInputs(server, sandbox, inputs));

test("the result is the first chunk, and writing to stderr is no failure", async () => {
  const code = "import sys; print('é'); print('careful', file=sys.stderr); 6 * 7";
  assert.deepEqual(await execute(server, sandbox, code), {
    exit_status_int: 0,
    msg_out: "é\n",
    msg_err: "careful\n",
    stdout: "é\n",
    stderr: "careful\n",
    status: "completed",
    result: { "text/plain": "42" },
    displays: [],
    notices: [],
    files: {},
  });
});

test("a JavaScript sandbox takes code and files, and its snapshot keeps the language", async () => {
  const spec = { codeExecutionEnvironment: { codeLanguage: "LANGUAGE_JAVASCRIPT" } };
  const made = await operate(server, `${engine}/sandboxEnvironments`, { spec });
  assert.deepEqual(made.spec, spec);
  const code = `const fs = require("fs"); const word = fs.readFileSync("in", "utf8");
                fs.writeFileSync("out", word.toUpperCase()); console.log(word)`;
  const inputs = [codeChunk(code), fileChunk("in", "été")];
  const { msg_out, msg_err, files } = readOutputs(await postInputs(server, made.name, inputs));
  assert.deepEqual([msg_out, msg_err, files], ["été\n", "", { out: Buffer.from("ÉTÉ") }]);
  const failure = await execute(server, made.name, "word.nothing()");
  assert.equal(failure.exit_status_int, 106);
  assert.match(failure.msg_err, /TypeError/);

  const { name } = await operate(server, `${made.name}:snapshot`);
  const copy = await operate(server, `${engine}/sandboxEnvironments`, {
    sandboxEnvironmentSnapshot: name,
  });
  assert.deepEqual(copy.spec, spec);
  assert.equal(await printed(server, copy.name, "console.log(word)"), "été");
});

test("the verb may follow the name with or without a slash", async () => {
  const reply = await server.post(`/v1/${sandbox}:execute`, { inputs: [codeChunk("print(1)")] });
  assert.equal(readOutputs(reply).msg_out, "1\n");
});

test("an exception is a successful reply, with status 106 and the traceback", async () => {
  const code = "import sys; print('so far'); sys.stderr.write('hm'); 1 / 0";
  const { exit_status_int, msg_out, msg_err } = await execute(server, sandbox, code);
  assert.deepEqual([exit_status_int, msg_out], [106, "so far\n"]);
  assert.match(msg_err, /^hm\nTraceback .*ZeroDivisionError: division by zero\n$/s);
});

test("a notice joins msg_err only if the execution has failed anyway", async () => {
  const flood = await execute(server, sandbox, "print('x' * 2**21)");
  assert.deepEqual([flood.msg_err, flood.notices[0].code], ["", "output_truncated"]);

  const crash = await execute(server, sandbox, "import os; os._exit(1)");
  assert.deepEqual([crash.exit_status_int, crash.notices[0].code], [106, "rolled_back"]);
  assert.ok(crash.msg_err.includes(crash.notices[0].message));
});

test("every spelling of base64 gives the same bytes, and replies use the standard one", async () => {
  for (const data of ["+//+/w==", "-__-_w==", "-__-_w", "+//+\r\n/w==\r\n"]) {
    const metadata = { attributes: { file_name: Buffer.from("a/é?>.bin").toString("base64url") } };
    const copy = codeChunk("import shutil; shutil.copy('a/é?>.bin', 'copy')");
    const reply = await postInputs(server, sandbox, [{ mime_type: "", data, metadata }, copy]);
    assert.deepEqual(ok(reply).outputs.slice(1), [fileChunk("copy", [0xfb, 0xff, 0xfe, 0xff])]);
  }
});

test("a file is told from code by its name, and may be empty or come alone", async () => {
  const lookalike = { ...fileChunk("a.json", '{"code": "1 / 0"}'), mimeType: "application/json" };
  const { metadata } = fileChunk("empty", "");
  assert.partialDeepStrictEqual(await send(lookalike, { metadata }), { exit_status_int: 0 });
  const code = "print(open('a.json').read(), len(open('empty').read()))";
  assert.equal(await printed(server, sandbox, code), '{"code": "1 / 0"} 0');
});

test("code with a byte order mark and CRLF runs like any other", async () => {
  const data = base64(`\uFEFF${JSON.stringify({ code: "\uFEFFif 1:\r\n\r\n  print(2)\r\n" })}\r\n`);
  assert.equal((await send({ data })).msg_out, "2\n");
});

test("new and changed files come back, and uploads do not", async () => {
  await send(fileChunk("old", "1"), fileChunk("changed", "1"));
  const code = `import os, pathlib
os.mkdir('out')
for name in 'changed', 'out/new': pathlib.Path(name).write_text('22')`;
  const { files } = await send(codeChunk(code), fileChunk("upload", "1"));
  assert.deepEqual(files, { changed: Buffer.from("22"), "out/new": Buffer.from("22") });
});

test("a picture becomes a file, unless it would spoil the reply", async () => {
  const code = `class Picture:
    def __init__(self, content): self.content = content
    def _repr_mimebundle_(self, **_): return {"image/png": self.content, "text/plain": "picture"}
display(Picture("${base64("first")}"), Picture("not base64"))
Picture("${base64("last")}")`;
  const { files, displays, result } = await execute(server, await newSandbox(server, engine), code);
  assert.deepEqual(files, {
    "figure-1-1.png": Buffer.from("first"),
    "figure-1-2.png": Buffer.from("last"),
  });
  assert.deepEqual(result, { "text/plain": "picture" });
  assert.deepEqual(displays, [result, { ...result, "image/png": "not base64" }]);
});

test("X-Server-Timeout is the deadline, and variables survive it", async () => {
  await printed(server, sandbox, "x = 1");
  const headers = { "x-server-timeout": "0.2" };
  const late = await execute(server, sandbox, "while True: pass", { headers });
  assert.deepEqual([late.exit_status_int, late.status], [106, "timeout"]);
  assert.match(late.msg_err, /Timeout/);
  assert.equal(await printed(server, sandbox, "print(x)"), "1");
});

const approvals = async (status) => ok(await server.get(`/v1/approvals?status=${status}`)).items;
const nextApproval = () => eventually(async () => (await approvals("pending"))[0]);

test("a call that needs an approval holds the request until it is decided", async () => {
  const decided = async (verb) => {
    const waiting = execute(
      server,
      sandbox,
      "print('asking'); print(shop.refund(amount=5)['stdout'])",
    );
    ok(await server.post(`/v1/approvals/${(await nextApproval()).id}/${verb}`));
    return waiting;
  };
  assert.equal((await decided("approve")).msg_out, "asking\nrefunded 5\n\n");
  assert.match((await decided("deny")).msg_err, /ToolError/);
});

test("a client that stops waiting withdraws the approval, and frees the sandbox", async () => {
  const leaving = new AbortController();
  const waiting = execute(server, sandbox, "shop.refund(amount=6)", { signal: leaving.signal });
  const { id } = await nextApproval();
  leaving.abort();
  await assert.rejects(waiting, { name: "AbortError" });
  await eventually(async () => (await approvals("cancelled")).some((each) => each.id === id));
  assert.equal(await printed(server, sandbox, "print('free')"), "free");
});

test("an Idempotency-Key makes an execution happen once", async () => {
  await printed(server, sandbox, "count = 0");
  const headers = { "idempotency-key": "once" };
  for (const _ of [1, 2]) {
    const body = { inputs: [codeChunk("count += 1; print(count)")] };
    const reply = await server.post(`${pathOf(sandbox)}:execute`, body, { headers });
    assert.equal(readOutputs(reply).msg_out, "1\n");
  }
});
