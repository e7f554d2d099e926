// OAuth to an MCP server, against the official SDK's authorisation server.

import assert from "node:assert/strict";
import { readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { createGuard, createRunner } from "mantlet";
import { startProtectedServer } from "./support/authority.mjs";
import { personIn } from "./support/person.mjs";
import { sendJson, startService } from "./support/service.mjs";
import { eventually, openGateway, textOf } from "./support.mjs";

const READ = "return await crm.read({})";

async function openScene(t, { oauth, env } = {}) {
  const { url, provider } = await startProtectedServer(t);
  const gateway = await openGateway(t, { servers: { crm: { url, oauth } }, env });
  const person = personIn(gateway.folder, env);
  const signIn = async (...args) => {
    const { status, stderr } = await person.login("crm", ...args);
    assert.equal(status, 0, stderr);
  };
  return { url, provider, gateway, signIn, ...person };
}

function assertDone(run, tool = "read") {
  assert.match(JSON.stringify(run.value ?? null), new RegExp(`${tool} done`), JSON.stringify(run));
}

function linkOf(run) {
  assert.equal(run.interruptions?.[0].kind, "auth", JSON.stringify(run));
  return run.interruptions[0].payload.url;
}

function isClosed(url) {
  return fetch(new URL(url).origin).then(
    () => false,
    () => true,
  );
}

test("after a login calls succeed, and after a logout they wait", async (t) => {
  const { url, provider, gateway, signIn, run, mantlet } = await openScene(t);
  await signIn();
  const [{ resource, scopes }] = provider.visits;
  assert.deepEqual([resource.href, scopes], [url, ["read"]]);
  assertDone(await run(READ));

  const tokens = [...provider.accessTokens.keys(), ...provider.refreshTokens.keys()];
  for (const name of readdirSync(gateway.state, { recursive: true })) {
    const path = join(gateway.state, name);
    assert.equal(statSync(path).mode & 0o077, 0, name);
    if (!statSync(path).isFile()) continue;
    for (const token of tokens) assert.ok(!readFileSync(path).includes(token), name);
  }

  assert.equal((await mantlet(["mcp", "logout", "crm"])).stdout, "signed out: crm\n");
  linkOf(await run(READ));
});

test("a sign-in holds through a rotation of the key, and then needs no old key", async (t) => {
  const { gateway, signIn, run, mantlet } = await openScene(t);
  await signIn();
  assertDone(await run(READ));
  assert.equal((await mantlet(["store", "rotate-key", "--force"])).status, 0);
  assertDone(await run(READ));
  const keyFile = join(gateway.state, "mantlet.db.key");
  writeFileSync(keyFile, readFileSync(keyFile, "utf8").split("\n")[0]);
  assertDone(await run(READ));
});

test("a run that meets an expired sign-in gives a link that works after it has exited", async (t) => {
  const { provider, signIn, run, resume } = await openScene(t);
  await signIn();
  provider.accessTokens.clear();
  provider.refreshTokens.clear();
  const waiting = await run(READ);
  const link = linkOf(waiting);
  assert.equal(linkOf(await run(READ)), link);

  assert.match(await (await fetch(link)).text(), /signed in to crm/);
  assertDone(await resume(waiting));
  await eventually(() => isClosed(link));
});

test("a run in an application gives a link too", async (t) => {
  const { gateway } = await openScene(t);
  const configPath = join(gateway.folder, "mantlet.yaml");
  const guard = await createGuard({ configPath, stateDir: gateway.state });
  const context = {
    principal: { id: "kim", type: "user" },
    agent: { id: "a" },
    environment: "test",
  };
  const runner = createRunner({ guard, context });
  const { interruptions } = await runner.run({ source: READ });
  await fetch(interruptions[0].payload.url);
  assertDone(await runner.run({ source: READ }));
});

test("a login takes a fixed port over from a link, and a link outlives its login", async (t) => {
  const spare = await startService(t);
  spare.close();
  const redirectUri = `${spare.url}/back`;
  const { provider, start, run } = await openScene(t, { oauth: { redirectUri } });
  const first = linkOf(await run(READ));
  const { child, address, ended } = start(["mcp", "login", "crm"]);
  assert.ok(await address);
  assert.equal((await fetch(first)).status, 400);
  child.kill("SIGKILL");
  await ended;

  await fetch(linkOf(await run(READ)));
  assert.equal(provider.visits[0].redirectUri, redirectUri);
  assert.equal(provider.clients.size, 2);
  assertDone(await run(READ));
});

test("processes and threads that meet a refused token refresh it once", async (t) => {
  const { provider, signIn, run } = await openScene(t);
  await signIn();
  provider.accessTokens.clear();
  const together = "return await Promise.all([1, 2, 3].map(() => crm.read({})))";
  for (const each of await Promise.all([1, 2, 3, 4].map(() => run(together)))) assertDone(each);
  assert.deepEqual([provider.refreshes, provider.reuses, provider.visits.length], [1, 0, 1]);
});

test("a token is refreshed when its time is up, and an outage loses no sign-in", async (t) => {
  const { provider, signIn, run } = await openScene(t);
  provider.lifeSeconds = 0.001;
  await signIn();
  provider.lifeSeconds = 3600;
  provider.isDown = true;
  assert.match((await run(READ)).error.message, /gave no token \(status 500/);
  provider.isDown = false;
  assertDone(await run(READ));
  assertDone(await run(READ));
  assert.equal(provider.refreshes, 1);
});

test("a call that lacks a scope asks for it, with those granted before", async (t) => {
  const { provider, signIn, run, resume } = await openScene(t);
  await signIn();
  const waiting = await run("return await crm.erase({})");
  linkOf(waiting);
  assertDone(await run(READ));
  await signIn();
  assert.deepEqual(provider.visits.at(-1).scopes, ["read", "write"]);
  assertDone(await resume(waiting), "erase");
});

test("a running gateway picks up a new login", async (t) => {
  const { provider, gateway, signIn } = await openScene(t);
  const client = await gateway.connect({ revision: "legacy" });
  const read = () => client.call("crm__read", {}).then(textOf, (error) => error.message);
  assert.match(await read(), /mantlet mcp login crm/);
  await signIn();
  assert.equal(await read(), "read done");

  provider.accessTokens.clear();
  provider.refreshTokens.clear();
  await fetch(/http:\S+/.exec(await read())[0]);
  assert.equal(await read(), "read done");
});

test("a sign-in is bound to the server's URL", async (t) => {
  const { gateway, signIn, run } = await openScene(t);
  await signIn();
  const other = await startService(t, (response) => sendJson(response, {}, 401));
  gateway.write("mantlet.yaml", JSON.stringify({ mcpServers: { crm: { url: other.url } } }));
  assert.match((await run(READ)).error.message, /crm offers no OAuth sign-in/);
  assert.deepEqual(
    new Set(other.requests.map(({ headers }) => headers.authorization)),
    new Set([undefined]),
  );
});

test("a configured client signs in and refreshes with its secret", async (t) => {
  const { provider, signIn, run } = await openScene(t, {
    oauth: { clientId: "desk", clientSecret: `\${CRM_SECRET}`, scopes: ["read", "write"] },
    env: { CRM_SECRET: "a secret & more" },
  });
  provider.clients.set("desk", {
    client_id: "desk",
    client_secret: "a secret & more",
    redirect_uris: ["http://127.0.0.1/callback"],
  });
  await fetch(linkOf(await run(READ)));
  await signIn("--scope", "admin");
  assert.deepEqual(provider.visits.at(-1).scopes, ["admin", "read", "write"]);
  provider.accessTokens.clear();
  assertDone(await run("return await crm.erase({})"), "erase");
  assert.deepEqual([provider.clients.size, provider.refreshes], [1, 1]);
});

test("only the answer with the right state counts, and it can be pasted", async (t) => {
  const { start, mantlet, run } = await openScene(t);
  const { ended, address } = start(["mcp", "login", "crm"]);
  const answer = (await fetch(await address, { redirect: "manual" })).headers.get("location");
  const forged = answer.replace("state=", "state=x");
  assert.equal((await fetch(forged)).status, 400);
  const paste = (url) => mantlet(["mcp", "login", "crm", "--redirect", url]);
  assert.match((await paste(forged)).stderr, /belongs to no sign-in/);

  assert.equal((await paste(answer)).status, 0);
  assert.equal((await ended).stdout, "signed in: crm\n");
  assert.equal((await paste(answer)).status, 1);
  assertDone(await run(READ));
});

test("a refusal or another issuer's answer fails, and keeps the earlier sign-in", async (t) => {
  const { provider, signIn, login, run } = await openScene(t);
  await signIn();
  provider.extraAnswer = { error: "access_denied", error_description: "Not today" };
  assert.match((await login("crm")).stderr, /refused: access_denied \(Not today\)/);

  provider.extraAnswer.iss = "https://other.example";
  const { status, stderr } = await login("crm");
  assert.equal(status, 1);
  assert.match(stderr, /does not name \S+ as its issuer/);
  assert.doesNotMatch(stderr, /Not today/);
  assert.equal(provider.accessTokens.size, 1);
  assertDone(await run(READ));
});

test("a damaged file is replaced by a login, and one from a later version is left alone", async (t) => {
  const { gateway, signIn, login } = await openScene(t);
  await signIn();
  const folder = join(gateway.state, "sign-ins");
  const file = join(
    folder,
    readdirSync(folder).find((name) => !name.includes(".")),
  );
  writeFileSync(file, "mantlet-sign-in 1\ndamaged");
  await signIn();
  writeFileSync(file, "mantlet-sign-in 2\nlater");
  assert.match((await login("crm")).stderr, /A later version of Mantlet wrote/);
  assert.equal(readFileSync(file, "utf8"), "mantlet-sign-in 2\nlater");
});

test("metadata that is unsafe to follow is refused", async (t) => {
  let change;
  const service = await startService(t, (response, { url }) => {
    const { url: issuer } = service;
    const documents = {
      "/.well-known/oauth-protected-resource": {
        resource: issuer,
        authorization_servers: [issuer],
      },
      "/.well-known/openid-configuration": {
        issuer,
        authorization_endpoint: `${issuer}/authorize`,
        token_endpoint: `${issuer}/token`,
        code_challenge_methods_supported: ["S256"],
      },
    };
    sendJson(response, { ...documents[url], ...change }, url in documents ? 200 : 404);
  });
  const { folder } = await openGateway(t, { servers: { crm: { url: `${service.url}/mcp` } } });
  for (const [fault, message] of [
    [{}, /does not register clients by itself/],
    [{ resource: `${service.url}/mc` }, /describes another resource/],
    [{ issuer: `${service.url}/other` }, /names another issuer/],
    [{ code_challenge_methods_supported: ["plain"] }, /does not offer PKCE/],
    [{ authorization_endpoint: "javascript:alert(1)" }, /must be an https URL/],
    [{ token_endpoint: "http://tokens.invalid/" }, /must be an https URL/],
    [{ authorization_servers: 7 }, /must be an https URL/],
  ]) {
    change = fault;
    assert.match((await personIn(folder).mantlet(["mcp", "login", "crm"])).stderr, message);
  }
});

test("a server that cannot sign in is bad usage", async (t) => {
  const url = "http://127.0.0.1:1/mcp";
  const servers = { local: { command: "true" }, keyed: { url, headers: { authorization: "k" } } };
  const { attempt } = await openGateway(t, { servers });
  for (const [name, message] of [
    ["nobody", /There is no "nobody" under mcpServers/],
    ["local", /Only a server with a `url`/],
    ["keyed", /no Authorization header/],
  ]) {
    const { status, stderr } = attempt(["mcp", "login", name]);
    assert.match(stderr, message);
    assert.equal(status, 2);
  }
});
