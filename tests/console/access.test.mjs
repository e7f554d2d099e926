// The console's files, signing in, roles and tenants.

import assert from "node:assert/strict";
import { test } from "node:test";
import { client, ok, openSocket } from "../server/support.mjs";
import { shows, tabFor } from "./browser.mjs";
import { askToMail, startShop } from "./shop.mjs";

const shop = await startShop();
const stranger = client(shop.url);

test("the files need no token, are kept by their ETag, and come under a strict policy", async () => {
  for (const path of ["/", "/console/main.js", "/console/main.css", "/console/icon.svg"]) {
    const first = await stranger.fetch(path);
    assert.equal(first.status, 200);
    assert.ok((await first.text()).length > 100);
    const policy = first.headers.get("content-security-policy");
    assert.match(policy, /default-src 'none'.*frame-ancestors 'none'.*require-trusted-types-for/);
    assert.doesNotMatch(policy, /unsafe|\*|https?:/);
    const statusWith = async (etag) =>
      (await stranger.fetch(path, { headers: { "if-none-match": etag } })).status;
    assert.equal(await statusWith(first.headers.get("etag")), 304);
    assert.equal(await statusWith('"older"'), 200);
  }
  assert.equal((await stranger.get("/v1/approvals")).status, 401);
});

test("the page answers to the server's own Host, and to no other", async () => {
  const replyTo = async (host) => {
    const { socket, closed } = await openSocket(shop);
    socket.write(`GET / HTTP/1.1\r\nHost: ${host}\r\nConnection: close\r\n\r\n`);
    return closed;
  };
  assert.match(await replyTo("localhost"), /^HTTP\/1.1 200/);
  assert.match(await replyTo("other.example"), /^HTTP\/1.1 403.*request\.foreign_host/s);
});

test("a token signs in, lasts through a reload, and is only in sessionStorage", async (t) => {
  const page = await tabFor(t, stranger, "/runs");
  await shows(page.locator("main"), "admin.token");
  for (const [token, complaint] of [
    ["wrong", "does not accept"],
    ["“quoted”", "Copy it again"],
  ]) {
    await page.getByLabel("Token", { exact: true }).fill(token);
    await page.keyboard.press("Enter");
    await shows(page.getByRole("alert"), complaint);
  }
  await page.getByLabel("Token", { exact: true }).fill(` ${shop.token} `);
  await page.keyboard.press("Enter");
  await shows(page.locator("main"), "No runs yet");
  await page.reload();
  await shows(page.locator("main"), "No runs yet");

  const kept = () => [Object.values(sessionStorage), localStorage.length, document.cookie];
  assert.deepEqual(await page.evaluate(kept), [[shop.token], 0, ""]);
  assert.equal(page.url(), `${shop.url}/#/runs`);
  await page.button("Sign out").click();
  assert.deepEqual(await page.evaluate(kept), [[], 0, ""]);
});

test("a token in the fragment is stripped, and one that is revoked signs out", async (t) => {
  const approver = await shop.as({ role: "approver", principal: "kim" });
  const page = await tabFor(t, stranger, `token=${approver.token}`);
  await shows(page.getByRole("banner"), "kim");
  assert.equal(page.url(), `${shop.url}/#/inbox`);
  ok(await shop.delete(`/v1/tokens/${approver.id}`));
  await page.visit("/runs");
  await shows(page.getByRole("alert"), "expired or been revoked");
  assert.equal(await page.evaluate(() => sessionStorage.length), 0);
});

test("each role is offered its own pages, and told why it has no other", async (t) => {
  const cases = [
    [{ role: "admin" }, "Inbox Runs Sandboxes Policy Audit", "/audit", "The chain holds"],
    [{ role: "admin", tenant: "acme" }, "Inbox Runs Sandboxes Policy", "/audit", "has no tenant"],
    [{ role: "approver" }, "Inbox Runs Policy", "/sandboxes", "for agent and admin tokens"],
    [{ role: "agent" }, "Inbox Runs Sandboxes", "/policy", "for approver and admin tokens"],
  ];
  for (const [terms, menu, place, words] of cases) {
    const page = await tabFor(t, await shop.as(terms), place);
    await shows(page.locator("main"), words);
    const links = await page.getByRole("navigation").innerText();
    assert.equal(links.match(/[a-z]+/gi).join(" "), menu);
  }
});

test("a tenant sees its own items and runs, and an agent cannot answer them", async (t) => {
  const acme = await shop.as({ role: "agent", tenant: "acme" });
  const own = await askToMail(acme, "own@example.com");
  const other = await askToMail(await shop.as({ role: "agent", tenant: "zeta" }), "z@example.com");

  const approver = await shop.as({ role: "approver", tenant: "acme" });
  const page = await tabFor(t, approver, `/inbox/${own.itemId}`);
  await page.button("Approve").waitFor();
  await shows(page.rows(), "own@example.com");
  assert.equal(await page.rows().count(), 1);
  await page.visit(`/inbox/${other.itemId}`);
  await shows(page.locator("main"), "No such item");
  await page.visit(`/runs/${other.id}`);
  await shows(page.locator("main"), "No such run");
  await page.visit(`/runs/${own.id}`);
  await shows(page.card("Timeline"), "mail.send");
  assert.equal(await page.button("Cancel run").count(), 0);

  const agentsPage = await tabFor(t, acme, `/inbox/${own.itemId}`);
  await shows(agentsPage.card("Decision"), "An agent token cannot answer");
  assert.equal(await agentsPage.button("Approve").count(), 0);
});

test("an empty inbox says whose items this token sees", async (t) => {
  await askToMail(await shop.as({ role: "agent", tenant: "acme" }), "waits@example.com");
  const cases = [
    [{ role: "approver" }, /Nothing is waiting.*sees only items that have none/],
    [{ role: "approver", tenant: "idle" }, /Nothing is waiting.*items of the tenant idle/],
    [{ role: "admin" }, "waits@example.com"],
  ];
  for (const [terms, words] of cases) {
    await shows((await tabFor(t, await shop.as(terms))).locator("main"), words);
  }
});

test("a monitor token is told what it is, in a link or typed", async (t) => {
  const monitor = await shop.as({ role: "monitor" });
  const page = await tabFor(t, monitor);
  await shows(page.getByRole("alert"), "reads only /metrics");
  await page.reload();
  await page.getByLabel("Token", { exact: true }).fill(monitor.token);
  await page.keyboard.press("Enter");
  await shows(page.getByRole("alert"), "reads only /metrics");
});
