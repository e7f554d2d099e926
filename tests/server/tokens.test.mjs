import assert from "node:assert/strict";
import { readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { onlyOnSqlite } from "../support/stores.mjs";
import { assertRefused, client, eventually, ok, startServer } from "./support.mjs";

const server = await startServer();

test("a missing or unknown token gets 401", async () => {
  for (const token of [undefined, "wrong", `${server.token}x`]) {
    const reply = await client(server.url, token).get("/v1/runs");
    assertRefused(reply, 401, "auth.unauthenticated");
    assert.equal(reply.headers.get("www-authenticate"), "Bearer");
  }
  ok(await server.get("/v1/runs"));
});

test("the command line makes, lists and revokes tokens for a running server", async () => {
  const terms = "--role agent --tenant acme --principal ann --principal-role support --tool a.b";
  const made = server.cli(["tokens", "create", ...terms.split(" "), "--ttl", "30d"]);
  assert.match(made.stdout, /^mantlet_[\w-]{43}\n$/);
  const agent = client(server.url, made.stdout.trim());
  ok(await agent.get("/v1/runs"));

  const [listed] = JSON.parse(server.cli(["tokens", "list", "--json"]).stdout).items;
  assert.deepEqual(listed.principal, { id: "ann", roles: ["support"], type: "agent" });
  assert.deepEqual([listed.tenant, listed.tools, listed.token], ["acme", ["a.b"], undefined]);
  assert.equal(Date.parse(listed.expiresAt) - Date.parse(listed.createdAt), 30 * 86_400_000);
  assert.match(server.cli(["tokens", "list"]).stdout, /tok_\w+ +active +agent +acme +ann/);

  assert.equal(server.cli(["tokens", "revoke", listed.id]).status, 0);
  assertRefused(await agent.get("/v1/runs"), 401, "auth.unauthenticated", /revoked/);
  assert.equal(server.cli(["tokens", "revoke", "tok_none"]).status, 1);
  assert.equal(server.cli(["tokens", "create", "--role", "root"]).status, 2);
  const joined = server.cli(["tokens", "create", ...terms.replace("support", "a,b").split(" ")]);
  assert.equal(joined.status, 2);
  assert.match(joined.stderr, /--principal-role takes one name.*Repeat the option/);
});

test("a token can be revoked over HTTP, which is audited", async () => {
  const agent = await server.as({ role: "agent" });
  assert.equal(ok(await server.delete(`/v1/tokens/${agent.id}`)).status, "revoked");
  assertRefused(await agent.get("/v1/runs"), 401, "auth.unauthenticated");
  const { items } = ok(await server.get("/v1/audit?pageSize=2"));
  assert.deepEqual(
    items.map(({ type, tokenId }) => [type, tokenId]),
    [
      ["token.revoked", agent.id],
      ["token.created", agent.id],
    ],
  );
});

test("a token expires", async () => {
  const agent = await server.as({ role: "agent", ttlSeconds: 1 });
  await eventually(async () => (await agent.get("/v1/runs")).status === 401);
  assert.equal(ok(await server.get(`/v1/tokens/${agent.id}`)).status, "expired");
});

test("bad terms are refused", async () => {
  for (const [terms, message] of [
    [{ role: "agnet" }, /agent/],
    [{ role: "agent", tenant: "" }, /tenant/],
    [{ role: "agent", tools: ["refund"] }, /dotted/],
    [{ role: "agent", tools: ["shop.re*"] }, /dotted/],
    [{ role: "agent", expiresAt: "2001-01-01T00:00:00Z" }, /passed/],
    [{ role: "agent", maxConcurrent: 0 }, /maxConcurrent/],
  ]) {
    assertRefused(await server.post("/v1/tokens", terms), 400, "request.invalid", message);
  }
});

test(
  "the state folder holds no token, even in a reply that is kept for a retry",
  onlyOnSqlite,
  async () => {
    const headers = { "idempotency-key": "new-token" };
    const { id, token } = ok(await server.post("/v1/tokens", { role: "agent" }, { headers }));
    const state = join(server.folder, "state");
    const all = readdirSync(state, { recursive: true, withFileTypes: true })
      .filter((entry) => entry.isFile())
      .map((entry) => readFileSync(join(entry.parentPath, entry.name), "latin1"))
      .join("");
    assert.ok(all.includes(id));
    assert.ok(!all.includes(token) && !all.includes(server.token));
  },
);

test("without MANTLET_TOKEN the first start makes an admin token, and the second none", async () => {
  const first = await startServer({ env: { MANTLET_TOKEN: "" } });
  const path = join(first.folder, "state/admin.token");
  const token = readFileSync(path, "utf8").trim();
  assert.equal(statSync(path).mode & 0o777, 0o600);
  await eventually(() => first.log().includes(path));
  assert.ok(!first.log().includes(token));
  assertRefused(await client(first.url, "").get("/v1/tokens"), 401, "auth.unauthenticated");
  await first.stop();
  const second = await first.startAgain();
  assert.equal(ok(await client(second.url, token).get("/v1/tokens")).items.length, 1);
});

test("a client's token that is left in MANTLET_TOKEN does not become an admin's", async () => {
  const first = await startServer();
  const { id, token } = await first.as({ role: "agent" });
  await first.stop();
  const second = await first.startAgain({ env: { MANTLET_TOKEN: token } });
  const agent = client(second.url, token);
  ok(await agent.get("/v1/runs"));
  assertRefused(await agent.get("/v1/tokens"), 403, "auth.forbidden");
  assert.equal(second.cli(["tokens", "revoke", id]).status, 0);
  assertRefused(await agent.get("/v1/runs"), 401, "auth.unauthenticated", /revoked/);
});
