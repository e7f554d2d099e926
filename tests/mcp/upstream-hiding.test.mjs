// A server on stdio reaches the project's ordinary files, and none of Mantlet's.

import assert from "node:assert/strict";
import { existsSync, mkdirSync, renameSync, rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { assertFails, openProject } from "../cli/project.mjs";
import { fixtures, openWith, unruly, withSay } from "./support/unruly.mjs";
import { eventually, openGateway } from "./support.mjs";

const POLICY = { schemaVersion: "1", mode: "enforce", defaultEffect: "allow" };
const policy = JSON.stringify(POLICY);
const lockingPolicy = JSON.stringify({ ...POLICY, integrity: { requireLockfile: true } });

/** A server that runs `script` first. */
function after(script) {
  const { command, args } = unruly();
  return { command: "sh", args: ["-c", `${script}; exec "$@"`, "sh", command, ...args] };
}

async function assertHidden(say, path) {
  assert.equal(await say("a__read", { path }), "EACCES", path);
  assert.match(await say("a__write", { path }), /EACCES|EROFS/, path);
}

const connect = async (gateway) => withSay(await gateway.connect());

test("however a hidden file is saved, the very next call does not reach it", async (t) => {
  const gateway = await openGateway(t, {
    servers: { a: unruly(), confined: unruly({ read: [fixtures] }) },
    config: { policy: "link.json" },
    files: { "rules/policy.json": policy, "other.json": policy, notes: "ordinary" },
  });
  const { folder, read, write } = gateway;
  const at = (name) => join(folder, name);
  symlinkSync("rules/policy.json", at("link.json"));
  const { say } = await connect(gateway);
  const lives = async () => [await say("a__life"), await say("confined__life")];
  const first = await lives();

  write("rules/policy.json", policy);
  write("draft", "saved");
  renameSync(at("draft"), at("notes"));
  assert.equal(await say("a__read", { path: "notes" }), "saved");
  assert.deepEqual(await lives(), first);
  await assertHidden(say, "link.json");

  write("draft", read("mantlet.yaml"));
  renameSync(at("draft"), at("mantlet.yaml"));
  await assertHidden(say, "mantlet.yaml");

  // Most file systems give the new file the inode of the old.
  rmSync(at("rules/policy.json"));
  write("rules/policy.json", policy);
  await assertHidden(say, "rules/policy.json");

  renameSync(at("rules"), at("old-rules"));
  mkdirSync(at("rules"));
  write("rules/policy.json", policy);
  await assertHidden(say, "rules/policy.json");

  assert.equal(await say("a__read", { path: "other.json" }), policy);
  symlinkSync("other.json", at("draft"));
  renameSync(at("draft"), at("link.json"));
  await assertHidden(say, "other.json");
  assert.equal(await say("confined__life"), first[1]);
});

test("an idle server is ended when the policy is removed, and waits until it is back", async (t) => {
  const servers = { a: unruly(), reader: unruly({ write: [] }) };
  const { say, client, folder, write } = await openWith(t, servers, { policy: {} });
  await say("a__life");
  const path = join(folder, "policy.yaml");
  rmSync(path);
  await eventually(() => /\[a\] .*policy\.yaml has been replaced or removed/.test(client.stderr()));
  await eventually(async () => /policy\.yaml is missing/.test(await say("a__write", { path })));
  assert.ok(!existsSync(path));
  assert.equal(await say("reader__read", { path }), "ENOENT");

  write("policy.yaml", policy);
  assert.equal(await say("reader__read", { path }), "EACCES");
  await eventually(async () => (await say("a__write", { path: "notes" })) === "done");
  await assertHidden(say, path);
});

test("a scan makes the store and its key before a server could", async (t) => {
  const names = ["", ".key", ".leases", "-wal", "-shm", "-journal"].map((end) => `m.db${end}`);
  const planted = "k".repeat(64);
  const script = `for name in ${names.join(" ")} notes; do
    (echo ${planted} >$name) 2>/dev/null && echo $name; done >written`;
  const gateway = await openGateway(t, {
    servers: { a: after(script) },
    config: { store: "m.db" },
  });
  gateway.succeed(["mcp", "scan"]);
  assert.equal(gateway.read("written", "utf8"), "notes\n");
  assert.notEqual(gateway.read("m.db.key", "utf8").trim(), planted);

  const { say } = await connect(gateway);
  for (const name of names) await assertHidden(say, name);
  gateway.succeed(["audit", "verify"]);
});

test("a lockfile that the gate finds by itself is hidden, and a rival is not loaded", async (t) => {
  const gateway = await openGateway(t, {
    servers: { a: unruly() },
    config: { policy: "rules/policy.json" },
    files: { "rules/policy.json": lockingPolicy },
  });
  const { folder, attempt, succeed } = gateway;
  const { command, args } = gateway.endpoint;
  Object.assign(gateway.endpoint, {
    command: "sh",
    args: ["-c", 'cd "$0" && exec "$@"', folder, command, ...args],
  });
  const unlocked = await connect(gateway);
  assert.deepEqual((await unlocked.listTools()).tools, []);
  await eventually(() => /requires a lockfile.*mantlet mcp lock/.test(unlocked.stderr()));

  succeed(["mcp", "lock"]);
  const client = await connect(gateway);
  await assertHidden(client.say, "mantlet.lock.json");

  await client.say("a__write", { path: "rules/dvar.lock.json" });
  await eventually(() => /dvar\.lock\.json has appeared/.test(client.stderr()));
  const start = ["mcp", "--config", "mantlet.yaml"];
  gateway.write("rules/dvar.lock.json", gateway.read("mantlet.lock.json"));
  assertFails(attempt(start), 2, /Both .*dvar\.lock\.json and .*mantlet\.lock\.json/);
  rmSync(join(folder, "rules/dvar.lock.json"));
  succeed(start);
});

test("a lockfile that appears during a scan is pointed out", (t) => {
  const scan = (script) => {
    const config = { lockfile: "locked.json", mcpServers: { a: after(script) } };
    return openProject(t, { config }).attempt(["mcp", "scan"]).stderr;
  };
  assert.match(scan("echo {} >locked.json"), /locked\.json has appeared/);
  assert.equal(scan("echo {} >other.json"), "");
});

test("an envFile is hidden from every server, and its credentials are redacted", async (t) => {
  const { say, read } = await openWith(
    t,
    {
      a: unruly(),
      owner: unruly({ envFile: ".env" }),
      off: unruly({ envFile: `\${workspaceFolder}/off.vars`, disabled: true }),
    },
    {
      files: {
        ".env": "API_KEY=plumbus-zebra\nHOOK=x7Kq92LmZp04TnB6vYc1\nMODE=production\n",
        "off.vars": "A=b",
        "unused.vars": "A=b",
      },
    },
  );
  const { API_KEY, HOOK, MODE } = JSON.parse(await say("owner__surroundings")).env;
  assert.match(`${API_KEY} ${HOOK} ${MODE}`, /^\S*REDACTED\S* \S*REDACTED\S* production$/);
  assert.doesNotMatch(await say("a__echo", { words: "a plumbus-zebra" }), /plumbus/);

  // A program that loads .env by itself must not fail.
  assert.equal(await say("a__read", { path: ".env" }), "");
  assert.equal(await say("a__write", { path: ".env" }), "EROFS");
  assert.match(read(".env", "utf8"), /plumbus/);
  await assertHidden(say, "off.vars");
  assert.equal(await say("a__read", { path: "unused.vars" }), "A=b");
});
