import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { test } from "node:test";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import { codeModeTool } from "mantlet/ai";
import { z } from "zod";
import { APPROVER, context, FOR_APPROVERS, guardWith } from "./support/adapters.mjs";
import { Chat, LOOPS, shop } from "./support/ai-loop.mjs";

const PROGRAM = `
  const { total } = await tools.lookup({ id: 5 });
  console.log("total", total);
  return await tools.refund({ amount: total });`;

async function setUp({ policy, refund, options, ...settings } = {}) {
  const guard = await guardWith(policy);
  const { log, tools } = shop(refund);
  const code = codeModeTool(tools, { guard, context, ...options });
  return { guard, log, code, chat: new Chat({ code }, settings) };
}

for (const [name, loop] of Object.entries(LOOPS)) {
  test(`in ${name}, a call inside a program surfaces as the SDK's approval`, async () => {
    const { guard, log, code, chat } = await setUp({ loop, experimental_toolApprovalSecret: "s" });
    await chat.call(["code", { code: PROGRAM }]);
    const [{ id: approvalId }] = (await guard.approvals.list()).items;
    assert.deepEqual(await code.waitingCalls(chat.requests[0].toolCall), [
      { tool: "refund", input: { amount: 500 }, approvalId },
    ]);

    const approved = chat.respond(true);
    const { value } = await chat.send();
    assert.deepEqual(value, {
      status: "completed",
      value: { refunded: 500 },
      console: "total 500",
    });
    assert.match((await chat.resend(approved)).value.error.message, /resumed already/);
    assert.deepEqual(log, ["lookup 5", "refund 500"]);
  });
}

test("the user's no ends the program", async () => {
  const { log, chat } = await setUp();
  await chat.call(["code", { code: PROGRAM }]);
  assert.equal((await chat.answer(false)).type, "execution-denied");
  assert.deepEqual(log, ["lookup 5"]);
});

test("toolApproval names every waiting call in the request's reason", async () => {
  const { log, code } = await setUp();
  const chat = new Chat({ code }, { toolApproval: { code: code.toolApproval } });
  const program = "await Promise.all([200, 300].map((amount) => tools.refund({ amount })))";
  await chat.call(["code", { code: program }]);
  assert.equal(chat.requests[0].reason, 'refund({"amount":200})\nrefund({"amount":300})');
  await chat.answer(true);
  await chat.call(["code", { code: "await tools.lookup({ id: 1 })" }]);
  assert.deepEqual(log.sort(), ["lookup 1", "refund 200", "refund 300"]);
});

test("a tool's own needsApproval asks too, and one yes serves it and the policy", async () => {
  const { log, chat } = await setUp({ refund: { needsApproval: ({ amount }) => amount > 1 } });
  for (const amount of [2, 500]) {
    await chat.call(["code", { code: `await tools.refund({ amount: ${amount} })` }]);
    assert.ok(!log.includes(`refund ${amount}`));
    assert.equal((await chat.answer(true)).value.status, "completed");
  }
  await chat.call(["code", { code: "await tools.refund({ amount: 1 })" }]);
  const denied = await chat.call(["code", { code: "await tools.refund({ amount: 5000 })" }]);
  assert.match(denied.value.error.message, /Refunds stop/);
  assert.deepEqual(log, ["refund 2", "refund 500", "refund 1"]);
});

test("the tool receives the input that was approved, which is not parsed again", async () => {
  let count = 0;
  const inputSchema = z.object({
    amount: z.number(),
    at: z.date().default(() => new Date(++count)),
  });
  const described = {
    ...inputSchema["~standard"],
    vendor: "test",
    jsonSchema: { input: () => ({}) },
  };
  const refund = { inputSchema: { "~standard": described }, execute: ({ at }) => at.getTime() };
  const { chat } = await setUp({ refund });
  await chat.call(["code", { code: PROGRAM }]);
  assert.equal((await chat.answer(true)).value.value, 1);
});

test("a second approval is asked for with a ticket, and nothing is repeated", async () => {
  const { log, code, chat } = await setUp();
  const program = "for (const amount of [200, 300]) await tools.refund({ amount }); return 'done';";
  await chat.call(["code", { code: program }]);
  const { status, resume, calls } = (await chat.answer(true)).value;
  assert.deepEqual([status, calls[0].input, log], ["waiting", { amount: 300 }, ["refund 200"]]);

  await chat.call(["code", { resume }]);
  assert.deepEqual(await code.waitingCalls(chat.requests[0].toolCall), calls);
  assert.deepEqual(log, ["refund 200"]);
  assert.equal((await chat.answer(true)).value.value, "done");

  assert.match((await chat.call(["code", { resume }])).value.error.message, /resumed already/);
  assert.deepEqual(log, ["refund 200", "refund 300"]);
});

test("a ticket alone resumes nothing", async () => {
  const { log, chat } = await setUp({ toolApproval: () => "not-applicable" });
  const { resume } = (await chat.call(["code", { code: PROGRAM }])).value;
  assert.match((await chat.call(["code", { resume }])).value.error.message, /asked nobody/);
  assert.deepEqual(log, ["lookup 5"]);
});

test("with approvers, the program goes on waiting until the inbox has decided", async () => {
  const { guard, log, chat } = await setUp({ policy: { rules: FOR_APPROVERS } });
  await chat.call(["code", { code: PROGRAM }]);
  const { resume, calls } = (await chat.answer(true)).value;
  assert.deepEqual(log, ["lookup 5"]);

  await guard.approvals.approve(calls[0].approvalId, APPROVER);
  await chat.call(["code", { resume }]);
  assert.deepEqual((await chat.answer(true)).value.value, { refunded: 500 });
});

test("a no in the inbox outweighs the SDK's yes", async () => {
  const { guard, log, chat } = await setUp();
  await chat.call(["code", { code: PROGRAM }]);
  await guard.approvals.deny((await guard.approvals.list()).items[0].id);
  assert.equal((await chat.answer(true)).value.error.name, "DvarApprovalRejectedError");
  assert.deepEqual(log, ["lookup 5"]);
});

test("only the same caller, with the same code, resumes a program", async () => {
  let id = "ana";
  const contextResolver = () => ({ principal: { id, type: "user" } });
  const { log, chat } = await setUp({ options: { contextResolver } });
  await chat.call(["code", { code: PROGRAM }]);
  const approved = chat.respond(true);
  const altered = JSON.parse(JSON.stringify(approved).replace("id: 5", "id: 9"));
  assert.equal((await chat.resend(altered)).value.status, "failed");
  id = "eve";
  assert.equal((await chat.resend(approved)).value.status, "failed");
  id = "ana";
  assert.equal((await chat.resend(approved)).value.status, "completed");
  assert.deepEqual(log, ["lookup 5", "refund 500"]);
});

test("other processes can serve the answer, and of two that race one does", async () => {
  const { guard, log, chat } = await setUp();
  await chat.call(["code", { code: PROGRAM }]);
  const app = fileURLToPath(new URL("support/answer-code-mode.mjs", import.meta.url));
  const args = [app, guard.stateDir, JSON.stringify(chat.respond(true))];
  const serve = async () => JSON.parse((await promisify(execFile)(process.execPath, args)).stdout);
  const served = await Promise.all([serve(), serve()]);
  assert.deepEqual(served.map(({ output }) => output.status).sort(), ["completed", "failed"]);
  assert.deepEqual([...log, ...served.flatMap((each) => each.log)], ["lookup 5", "refund 500"]);
});

test("a large result, and text that is not well formed, survive the wait", async () => {
  const text = `${"é".repeat(1_500_000)}\ud800`;
  const { chat } = await setUp({ refund: { execute: () => text } });
  const program = `
    const text = await tools.refund({ amount: 1 });
    await tools.refund({ amount: 500 });
    return [text.length, text.charCodeAt(text.length - 1)];`;
  await chat.call(["code", { code: program }]);
  assert.deepEqual((await chat.answer(true)).value.value, [text.length, 0xd800]);
});

test("an old yes does not fit a later program that has the same code and id", async () => {
  const amounts = [200, 900];
  const guard = await guardWith();
  const { log, tools } = shop();
  tools.lookup.execute = () => ({ total: amounts.shift() });
  const code = codeModeTool(tools, { guard, context });
  const [first, second] = [new Chat({ code }), new Chat({ code })];
  await first.call(["code", { code: PROGRAM }]);
  const yes = first.respond(true);
  await first.send();

  const { resume } = (await second.call(["code", { code: PROGRAM }])).value;
  assert.match((await first.resend(yes)).value.error.message, /resumed already/);
  assert.deepEqual(log, ["refund 200"]);

  await second.call(["code", { resume }]);
  assert.deepEqual((await second.answer(true)).value.value, { refunded: 900 });
});
