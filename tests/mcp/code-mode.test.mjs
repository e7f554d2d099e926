// Code mode's run_program and execute_python.

import assert from "node:assert/strict";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { after, test } from "node:test";
import { policy, REFUND, servers } from "./support/shop.mjs";
import { connectTo, DIALECTS, endpointOf, eventually, openGateway, textOf } from "./support.mjs";

const output = { redact: [{ id: "account", pattern: "ACCT-\\d{6}" }] };
const PYTHON_REFUND = "my_shop.reserve(id=3)\nmy_shop.refundOrder(id=4)\nmy_shop.effects()[-2:]";

const inCodeMode = (endpoint) => ({ ...endpoint, url: `${endpoint.url}?codeMode=true` });

async function openCodeMode(t, { transport = "stdio", config } = {}) {
  const args = transport === "stdio" ? ["--code-mode"] : [];
  const terms = { transport, args, servers, policy, config: { output, ...config } };
  const gateway = await openGateway(t, terms);
  const endpoint = gateway.server ? inCodeMode(gateway.endpoint) : gateway.endpoint;
  const pending = () => gateway.json(["approvals", "list"]).items;
  return { ...gateway, pending, connect: (answers) => connectTo(t, endpoint, answers) };
}

async function succeed(client, tool, args) {
  const result = await client.call(tool, args);
  assert.ok(!result.isError, textOf(result));
  return textOf(result);
}

async function fail(client, tool, args) {
  const result = await client.call(tool, args);
  assert.equal(result.isError, true, textOf(result));
  return textOf(result);
}

const sandboxIn = (text) => /^sandboxId: (\d+)$/m.exec(text)[1];
const retryIn = (text) => JSON.parse(/ with (\{.*?\}), and not/.exec(text)[1]);
const dismiss = () => ({ action: "cancel" });

const shared = await openCodeMode({ after });
const client = await shared.connect();
const program = (code) => succeed(client, "run_program", { code });
const failure = (code) => fail(client, "run_program", { code });

test("only a program's answer and console come back", async () => {
  const text = await program(`
    const orders: { total: number }[] = await my_shop.listOrders();
    console.log("orders:", orders.length);
    return { total: orders.reduce((sum, { total }) => sum + total, 0) };`);
  assert.equal(text, '{"total":29994}\nConsole:\norders: 10000\n');
  assert.match(await program("await my_shop.effects()"), /returned nothing/);
});

test("what comes back is filtered, and capped with a notice", async () => {
  const secret = 'const secret = "ACCT-" + 123456; console.log(secret);';
  assert.equal(await program(`${secret} return secret`), "[REDACTED]\nConsole:\n[REDACTED]\n");
  assert.match(await failure(`${secret} throw new Error(secret)`), /^Error: \[REDACTED\]/);

  const long = await program('console.log("é".repeat(20000)); return "é".repeat(200000) + "end"');
  assert.ok(Buffer.byteLength(long) < 65_000);
  assert.match(long, /\[Cut: \d+ of 400003 bytes.*\]\né+end\nConsole:\né+\n\[Cut: /);
});

test("an error shows its line, and what to do", async () => {
  assert.match(await failure("const a = 1;\nreturn a.b.c;"), /2 \| return a\.b\.c;\n +\| +\^/);
  assert.match(await failure('import fs from "fs";'), /SyntaxError.*with no import/s);
  assert.match(await failure("await shop.say({})"), /'shop' is not defined.*search_tools/s);
  assert.match(await failure("await my_shop.sya({})"), /Did you mean my_shop\.say\?/);
  assert.match(await failure("await my_shop.say({ text: 1 })"), /\/text.*signature/s);
  assert.match(
    await failure("await my_shop.wipe({ id: 1 })"),
    /my_shop\.wipe was denied \(no-wipe/,
  );
  assert.match(await failure("JSON.parse(await my_shop.status())"), /parsed already/);
  assert.match(await failure("my_shop.status()"), /Await every call/);
  assert.match(await fail(client, "run_program", {}), /either code or runId/);
});

test("a failure warns of earlier calls only if there were any", async () => {
  const wipe = "await my_shop.wipe({ id: 1 })";
  assert.doesNotMatch(await failure(wipe), /not undone/);
  assert.match(await failure(`await my_shop.status(); ${wipe}`), /Other tool calls attempted: 1\./);
  assert.match(await failure("await my_shop.status(); throw 1"), /Tool calls attempted: 1\./);
});

test("code with more approvals than a client has rounds pauses, and goes on", async (t) => {
  const elicit = () => ({ action: "accept", content: {} });
  const asked = await (await openCodeMode(t)).connect({ revision: "modern", elicit });
  const count = "return (await my_shop.effects()).length";
  const refunds = "[...Array(12).keys()].map((id) => my_shop.refundOrder({ id }))";
  const inTurn = "for (let id = 0; id < 12; id++) await my_shop.refundOrder({ id })";
  const inPython = "for id in range(12): my_shop.refundOrder(id=id)\nlen(my_shop.effects())";
  for (const [tool, code, total] of [
    ["run_program", `${inTurn}; ${count}`, /^12$/],
    ["run_program", `await Promise.all(${refunds}); ${count}`, /^24$/],
    ["execute_python", inPython, /^36$/m],
  ]) {
    const notice = await fail(asked, tool, { code });
    assert.match(notice, /after 8 approvals.*only needs to be continued/);
    assert.match(await succeed(asked, tool, retryIn(notice)), total);
  }
});

for (const { revision, transport } of DIALECTS) {
  test(`a ${revision} ${transport} client's yes resumes code, with nothing repeated`, async (t) => {
    const prompts = [];
    const elicit = ({ message }) => {
      prompts.push(message);
      return prompts.length < 3 ? { action: "accept", content: {} } : { action: "decline" };
    };
    const asked = await (await openCodeMode(t, { transport })).connect({ revision, elicit });

    const text = await succeed(asked, "run_program", { code: REFUND });
    assert.equal(text, '["reserve 1","refund 2"]\nConsole:\nstarting\n');
    const cell = await succeed(asked, "execute_python", { code: PYTHON_REFUND });
    assert.match(cell, /\['reserve 3', 'refund 4'\]/);
    assert.match(await fail(asked, "run_program", { code: REFUND }), /approval\.rejected/);
    assert.equal(prompts.length, 3);
    assert.match(prompts[0], /my-shop\.refundOrder.*"id": 2/s);
  });
}

test("a client that cannot ask waits for the inbox", async () => {
  const answer = program("return await my_shop.refundOrder({ id: 9 })");
  const { id } = await eventually(() => shared.pending()[0]);
  shared.succeed(["approvals", "approve", id]);
  assert.equal(await answer, "refund 9 done");
});

test("undecided code goes on by its id, for its own caller alone", async (t) => {
  const gateway = await openCodeMode(t, { transport: "http" });
  const owner = await gateway.connect({ elicit: dismiss });
  const admin = await connectTo(t, inCodeMode(endpointOf(gateway.server)));
  const cases = [
    ["run_program", REFUND, /^\["reserve 1","refund 2"\]/],
    ["execute_python", PYTHON_REFUND, /\['reserve 3', 'refund 4'\]/],
  ];
  for (const [tool, code, expected] of cases) {
    const retry = retryIn(await fail(owner, tool, { code }));
    assert.deepEqual(retryIn(await fail(owner, tool, retry)), retry);
    gateway.succeed(["approvals", "approve", gateway.pending()[0].id]);
    assert.match(await fail(admin, tool, retry), /You have no (run|sandbox)/);
    assert.match(await succeed(owner, tool, retry), expected);
  }
});

test("paused Python can be given up, and its sandbox keeps its variables", async (t) => {
  const gateway = await openCodeMode(t);
  const owner = await gateway.connect({ elicit: dismiss });
  const code = "kept = 7\nmy_shop.refundOrder(id=4)";
  const retry = retryIn(await fail(owner, "execute_python", { code }));
  const next = { sandboxId: retry.sandboxId, code: "kept" };
  assert.match(await fail(owner, "execute_python", next), /"cancel": true/);
  await fail(owner, "execute_python", { ...retry, cancel: true });
  assert.deepEqual(gateway.pending(), []);
  assert.match(await succeed(owner, "execute_python", next), /Result:\n7/);
});

test("a paused program outlasts its gateway", async (t) => {
  const gateway = await openCodeMode(t);
  const first = await gateway.connect({ elicit: dismiss });
  const retry = retryIn(await fail(first, "run_program", { code: REFUND }));
  await first.close();
  gateway.succeed(["approvals", "approve", gateway.pending()[0].id]);
  // The new gateway's upstream has seen only the call that was left.
  assert.match(await succeed(await gateway.connect(), "run_program", retry), /^\["refund 2"\]/);
});

const CANCELLED = {
  run_program: ["await my_shop.wait()", "await my_shop.refundOrder({ id: 5 })"],
  execute_python: ["my_shop.wait()", "my_shop.refundOrder(id=5)"],
};

for (const [tool, [calling, asking]] of Object.entries(CANCELLED)) {
  test(`cancelling ${tool} stops its call, and withdraws its approval`, async () => {
    const waiting = async () => Number(await program("return (await my_shop.status()).waiting"));
    for (const [code, count] of [
      [calling, waiting],
      [asking, () => shared.pending().length],
    ]) {
      const cancel = new AbortController();
      const answer = assert.rejects(client.call(tool, { code }, { signal: cancel.signal }));
      await eventually(async () => (await count()) === 1);
      cancel.abort();
      await answer;
      await eventually(async () => (await count()) === 0);
    }
  });
}

test("Python keeps its variables, and its output is filtered", async () => {
  const code = "total = my_shop.get_sum(a=1, b=2)['sum']\nopen('out.txt', 'w').close()";
  const first = await succeed(client, "execute_python", { code });
  assert.match(first, /Files written:\nout\.txt/);
  const sandboxId = sandboxIn(first);

  const second = { sandboxId, code: "print('ACCT-' + '123456')\ntotal" };
  const expected = `sandboxId: ${sandboxId}\nOutput:\n[REDACTED]\nResult:\n3\n`;
  assert.equal(await succeed(client, "execute_python", second), expected);
  const noisy = { sandboxId, code: "print('x' * 500_000)\nmy_shop.wipe(id=1)" };
  const failed = await fail(client, "execute_python", noisy);
  assert.ok(failed.length < 49_000);
  assert.match(failed, /ToolError: my_shop\.wipe was denied/);
  assert.match(await fail(client, "execute_python", { code: "total" }), /NameError/);
});

test("a figure comes back as an image, and a false one does not", async () => {
  const code = `
import matplotlib.pyplot as plt
plt.plot([1, 4, 9])
class False_:
    def _repr_png_(self): return b"no picture"
False_()`;
  const result = await client.call("execute_python", { code });
  const images = result.content.filter(({ type }) => type === "image");
  assert.equal(images.length, 1, textOf(result));
  assert.equal(images[0].mimeType, "image/png");
  assert.equal(Buffer.from(images[0].data, "base64").toString("latin1", 1, 4), "PNG");
});

test("gateways of one project have sandboxes side by side, and leave none behind", async (t) => {
  const gateway = await openCodeMode(t);
  const clients = [await gateway.connect(), await gateway.connect()];
  for (const each of clients) await succeed(each, "execute_python", { code: "kept = 1" });
  assert.deepEqual(gateway.json(["sandbox", "list"]).items, []);

  for (const each of clients) await each.close();
  const folder = join(gateway.state, "private-sandboxes");
  await eventually(() => readdirSync(folder, { recursive: true }).sort().join() === "1,2");
});

test("a host without Python fails that tool alone", async (t) => {
  const gateway = await openCodeMode(t, { config: { sandbox: { python: "/nowhere/python" } } });
  const lacking = await gateway.connect();
  assert.match(await fail(lacking, "execute_python", { code: "1" }), /no file \/nowhere\/python/);
  assert.equal(await succeed(lacking, "run_program", { code: "return 1 + 1" }), "2");
});
