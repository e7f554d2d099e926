import assert from "node:assert/strict";
import { test } from "node:test";
import { approvalOf, config, refundsNeedApproval } from "../scene.mjs";
import { assertRefused, eventually, ok, startServer } from "../support.mjs";
import { newSandbox, plain, startExecuting } from "./support.mjs";

const rules = [
  refundsNeedApproval,
  { id: "no-purge", effect: "deny", when: { "tool.name": "purge" } },
];
const server = await startServer({ config: { ...config, ...plain }, policy: { rules } });
const hostFunctions = ["crm.find", "crm.purge"];

const timelineOf = async (box, query = "") => ok(await server.get(`${box.path}/timeline${query}`));
const callsIn = (items) => items.filter(({ type }) => type === "call");
const linesOf = async (box) => callsIn((await timelineOf(box)).items).map(({ line }) => line);

test("a waiting execution shows its code and each call so far, until it ends", async () => {
  const box = await newSandbox(server);
  assert.deepEqual(await timelineOf(box), { items: [] });
  const code = `crm.find(id=7)
try: crm.purge()
except ToolError: pass
shop.refund(amount=5)`;
  const asking = await box.execute(code, { hostFunctions });
  const secret = `AKIA${"Q7ZP".repeat(4)}`;
  const resolutions = [{ interruptionId: "interrupt-1", value: { key: secret } }];
  const resume = `${box.path}/executions/${asking.number}/resume`;
  const approvalId = approvalOf(ok(await server.post(resume, { resolutions })));
  const { actionId } = ok(await server.get(`/v1/approvals/${approvalId}`));

  const timeline = await timelineOf(box);
  const items = [
    { type: "call", call: 1, name: "crm.find", arguments: [{ id: 7 }], line: 1 },
    { type: "decision", call: 1, effect: "allow" },
    { type: "waiting", call: 1, kind: "call" },
    { type: "result", call: 1, redactions: 1 },
    { type: "call", call: 2, name: "crm.purge", line: 2 },
    { type: "decision", call: 2, effect: "deny", ruleId: "no-purge" },
    { type: "result", call: 2, error: { code: "RUN_POLICY_DENIED" } },
    { type: "call", call: 3, name: "shop.refund", line: 4, idempotencyKey: actionId },
    { type: "decision", call: 3, effect: "require_approval", approvalId },
    { type: "waiting", call: 3, kind: "approval" },
  ];
  assert.partialDeepStrictEqual(timeline, { execution: asking.number, source: code, items });
  assert.equal(timeline.items.length, items.length);
  assert.ok(!JSON.stringify(timeline).includes(secret));

  ok(await server.post(`/v1/approvals/${approvalId}/approve`));
  await eventually(async () => (await timelineOf(box)).source === undefined);
});

test("a Python call's line is the innermost one of this cell", async () => {
  const box = await newSandbox(server);
  await box.evaluate("\n\n\n\n\n\n\n\n\n\n\ndef earlier(): return shop.look()");
  const lines = [
    "import threading",
    "def inner():",
    "    shop.look()",
    "inner()",
    "earlier()",
    "for target in (inner, earlier):",
    "    thread = threading.Thread(target=target); thread.start(); thread.join()",
    "",
    "shop.refund(amount=1)",
  ];
  await box.execute(`\ufeff${lines.join("\r\n")}`);
  assert.deepEqual(await linesOf(box), [3, 5, 3, undefined, 9]);
});

test("so is a JavaScript call's, in the TypeScript as written", async () => {
  const box = await newSandbox(server, { language: "javascript" });
  await box.evaluate("\n\n\n\n\n\n\n\n\n\n\nconst earlier = () => shop.look()");
  const lines = [
    "enum Size { Small, Large }",
    "let bare; class Shop { look(size: Size) {",
    "  return shop.look({ size }); } }",
    "await Promise.all([",
    "  new Shop().look(Size.Small),",
    "  earlier(),",
    "]);",
    "",
    "await shop.refund({ amount: 1 })",
  ];
  await box.execute(lines.join("\r\n"));
  assert.deepEqual(await linesOf(box), [3, 6, 9]);
});

test("large values are shortened, the oldest items make way, and the rest come in pages", async () => {
  const box = await newSandbox(server);
  const code = `for n in range(300):
    try: crm.purge("x" * 20_000)
    except ToolError: pass
shop.refund(amount=1)`;
  await box.execute(code, { hostFunctions });
  const first = await timelineOf(box);
  const second = await timelineOf(box, `?pageToken=${first.nextPageToken}`);
  const items = [...first.items, ...second.items];
  assert.equal(second.nextPageToken, undefined);
  assert.ok(first.dropped > 0);
  assert.equal(first.dropped + items.length, 301 * 3);
  assert.ok(JSON.stringify(items).length < 4.01 * 2 ** 20);
  const [{ arguments: shortened, truncated }] = callsIn(items);
  assert.deepEqual([shortened.length, truncated], [16 * 1024, true]);
  assert.partialDeepStrictEqual(callsIn(items).at(-1), { call: 301, line: 4 });
  const stale = await server.get(`${box.path}/timeline?pageToken=9-0`);
  assertRefused(stale, 400, "request.invalid", /pageToken/);
});

test("its own tenant's approver sees it, and no other approver or agent", async () => {
  const agent = await server.as({ role: "agent", tenant: "acme" });
  const box = await newSandbox(agent);
  const ending = await startExecuting(agent, box, "import time; time.sleep(600)");
  const read = async (terms) => (await server.as(terms)).get(`${box.path}/timeline`);
  assert.match(ok(await read({ role: "approver", tenant: "acme" })).source, /time\.sleep/);
  assertRefused(await read({ role: "approver", tenant: "other" }), 404, "sandbox.not_found");
  assertRefused(await read({ role: "approver" }), 404, "sandbox.not_found");
  assertRefused(await read({ role: "agent", tenant: "acme" }), 403, "auth.forbidden");
  ok(await agent.post(`${box.path}/interrupt`));
  await ending();
});
