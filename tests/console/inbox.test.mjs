import assert from "node:assert/strict";
import { test } from "node:test";
import { untilStatus } from "../server/scene.mjs";
import { ok } from "../server/support.mjs";
import { shows, tabFor } from "./browser.mjs";
import { ask, askToMail, askToRefund, loseReplies, startShop } from "./shop.mjs";

const shop = await startShop();
const agent = await shop.as({ role: "agent", principal: "ann" });
const manager = await shop.as({ role: "approver", principal: { id: "kim", roles: ["manager"] } });

async function itemOf({ itemId }) {
  return ok(await shop.get(`/v1/approvals/${itemId}`));
}

async function tabTo(page, target) {
  for (let presses = 0; presses < 30; presses++) {
    await page.keyboard.press("Tab");
    if (await target.evaluate((element) => element === document.activeElement)) return;
  }
  assert.fail(`Tab never reached ${target}`);
}

test("an item arrives by itself, shows its whole story, and is approved by keyboard", async (t) => {
  const page = await tabFor(t, manager);
  await shows(page.locator("main"), "Nothing is waiting");
  await shows(page.getByRole("banner"), "Live");
  const run = await askToRefund(agent);
  await tabTo(page, page.rows().getByRole("link"));
  await page.keyboard.press("Enter");

  await shows(page.card("Program").locator("[aria-current]"), /^6.*orders\.refund.*Waiting here/);
  assert.deepEqual(JSON.parse(await page.card("Arguments").locator("pre").innerText()), {
    orderId: 1042,
    amount: 249,
    reason: "Charged twice",
  });
  await shows(page.card("Request"), /ann.*large-refunds.*risk.*manager.*This one call.*in 3 days/);
  await shows(page.card("Calls so far"), /orders\.get.*1 redaction.*read-orders.*has 2 charges/);
  assert.equal(await page.title(), "(1) Inbox · Mantlet");

  await tabTo(page, page.getByLabel("Reason"));
  await page.keyboard.type("Seen on the statement");
  await tabTo(page, page.button("Approve"));
  await page.keyboard.press("Enter");
  await shows(page.card("Decision"), /Approved by kim.*Seen on the statement/);
  await untilStatus(shop, run.id, "completed");
  assert.equal(shop.ledger.filter(({ tool }) => tool === "refund").length, 1);
  await page.button("Decided").click();
  await shows(page.rows(), /orders\.refund.*Approved/);
});

test("a denial carries its reason, and the tool is not called", async (t) => {
  const run = await askToMail(agent, "denied@example.com");
  const page = await tabFor(t, manager, `/inbox/${run.itemId}`);
  await page.getByLabel("Reason").fill("Wrong address");
  await page.button("Deny").dblclick();
  await shows(page.card("Decision"), "Denied by kim");
  assert.equal((await itemOf(run)).reason, "Wrong address");
  await shows(page.card("Decision"), /Its run Failed.+/);
  assert.ok(!shop.ledger.some(({ body }) => body.to === "denied@example.com"));
});

test("a live update moves no button, drops no reason and swaps no item", async (t) => {
  const run = await askToMail(agent, "first@example.com");
  const page = await tabFor(t, manager, `/inbox/${run.itemId}`);
  await shows(page.getByRole("banner"), "Live");
  await page.getByLabel("Reason").fill("Half a thou");
  const row = page.rows().filter({ hasText: "first@example.com" });
  await row.hover();
  const places = async () => [await row.boundingBox(), await page.button("Approve").boundingBox()];
  const before = await places();

  const second = await askToMail(agent, "second@example.com");
  await page.getByText("1 new").waitFor();
  ok(await shop.post(`/v1/approvals/${run.itemId}/deny`, { reason: "Too late" }));
  await shows(page.card("Decision"), /closed while you had it open.*Denied by admin/);
  await shows(row, "Closed");
  assert.deepEqual(await places(), before);
  assert.ok(await page.button("Approve").isDisabled());
  await page.keyboard.type("ght");
  assert.equal(await page.getByLabel("Reason").inputValue(), "Half a thought");
  await shows(page.card("Arguments"), "first@example.com");

  await page.getByRole("link", { name: "Open the next waiting item" }).click();
  await shows(page.rows(), "second@example.com");
  await shows(page.card("Arguments"), "second@example.com");
  assert.equal(await page.getByLabel("Reason").inputValue(), "");
  assert.equal((await itemOf(second)).status, "pending");
});

test("an answer that comes second, or from the wrong role, is explained", async (t) => {
  const run = await askToRefund(agent);
  const clerk = await shop.as({ role: "approver", principal: "lee" });
  const clerksPage = await tabFor(t, clerk, `/inbox/${run.itemId}`);
  await shows(clerksPage.card("Decision"), "This takes the role manager");
  await clerksPage.button("Approve").click();
  await shows(clerksPage.getByRole("alert"), "Ask someone whose token has");
  assert.equal((await itemOf(run)).status, "pending");

  const page = await tabFor(t, manager, `/inbox/${run.itemId}`);
  await page.route("**/approve", async (request) => {
    ok(await shop.post(`/v1/approvals/${run.itemId}/deny`, {}));
    await request.continue();
  });
  await page.button("Approve").click();
  await shows(page.card("Decision"), /Someone answered first.*Denied by admin/);
});

test("every argument is shown, long numbers as sent, and a fold says what it holds", async (t) => {
  const source = `await mail.send({id: 2n ** 70n, n: 2 ** 64, text: "x".repeat(50_000) + "END"}, "cc")`;
  const run = await ask(agent, source);
  const sent = await (await shop.fetch(`/v1/approvals/${run.itemId}`)).text();
  const page = await tabFor(t, manager, `/inbox/${run.itemId}`);
  const card = page.card("Arguments");
  await shows(card, `"id": "${2n ** 70n}"`);
  await shows(card, `"n": ${/"n":([^,]+)/.exec(sent)[1]},`);
  await shows(card, /Argument 2\s*"cc"/);
  await card.getByRole("button", { name: /Show the other 44,\d+ characters/ }).click();
  await shows(card, `${"x".repeat(50_000)}END`);
});

test("a call with no run can be approved too", async (t) => {
  const action = { server: { id: "mail" }, tool: { name: "send" }, arguments: { to: "direct" } };
  const decide = async () => ok(await agent.post("/v1/decisions?commit=true", action));
  const page = await tabFor(t, manager, `/inbox/${(await decide()).approval.approvalId}`);
  await shows(page.card("Arguments"), '"to": "direct"');
  await shows(page.card("Program"), "made this call directly");
  await page.button("Approve").click();
  await shows(page.card("Decision"), "Approved by kim");
  assert.equal((await decide()).effect, "allow");
});

test("the page outlasts a crash, and settles each unknown outcome in its own way", async (t) => {
  const page = await tabFor(t, manager);
  await shows(page.getByRole("banner"), "Live");
  const restart = async () => {
    await page.getByText("this page may be out of date").waitFor();
    return shop.restart();
  };
  const { items } = await loseReplies({ ...shop, restart }, agent, ["paid", "again", "failed"]);
  await shows(page.rows(), "Outcome unknown");
  await shows(page.getByRole("banner"), "Live");

  const choose = async ({ id, arguments: { to } }, choice) => {
    await page.visit(`/inbox/${id}`);
    await shows(page.card("Arguments"), to);
    await page.getByRole("radio", { name: choice }).check();
  };
  const settle = async ({ runId }, status) => {
    await page.button("Settle").click();
    return untilStatus(shop, runId, status);
  };
  await choose(items[0], "It happened");
  for (const [text, complaint] of [
    ["{receipt", "The result is not JSON"],
    ["[12345678901234567890]", "would be rounded"],
  ]) {
    await page.getByRole("textbox", { name: "Result" }).fill(text);
    await page.button("Settle").click();
    await shows(page.getByRole("alert"), complaint);
  }
  await page.getByRole("textbox", { name: "Result" }).fill('{"id": "from-the-bank"}');
  assert.deepEqual((await settle(items[0], "completed")).value, { id: "from-the-bank" });
  await shows(page.card("Decision"), "Marked as happened by kim");
  await choose(items[1], "Send it again");
  await settle(items[1], "completed");
  await choose(items[2], "Fail it");
  await settle(items[2], "failed");

  const payees = shop.ledger.filter(({ tool }) => tool === "payout").map(({ body }) => body.to);
  assert.deepEqual(payees.sort(), ["again", "again", "failed", "paid"]);
});
