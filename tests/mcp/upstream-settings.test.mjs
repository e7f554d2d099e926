import assert from "node:assert/strict";
import { once } from "node:events";
import { mkdirSync, readdirSync } from "node:fs";
import { createServer } from "node:net";
import { join } from "node:path";
import { test } from "node:test";
import { assertFails, openProject } from "../cli/project.mjs";
import { isRunning } from "../support/processes.mjs";
import { fixtures, openWith, unruly } from "./support/unruly.mjs";
import { eventually, openGateway, startFixture } from "./support.mjs";

async function listen(t, address) {
  const server = createServer((socket) => socket.destroy()).listen(address);
  t.after(() => server.close());
  await once(server, "listening");
  return server.address();
}

const variable = (name) => `\${${name}}`;

test("a block from an editor works as it is, and the server gets only its own variables", async (t) => {
  const pasted = {
    type: "stdio",
    command: "node",
    args: [join(fixtures, "unruly.mjs"), "refuse", variable("workspaceFolder"), 7],
    env: { REGION: variable("env:SHORT"), MODE: variable("UNSET:-fast"), KEY: variable("A_KEY") },
    envFile: ".env",
    cwd: "work",
    autoApprove: ["echo"],
    timeout: 60,
    disabled: false,
    disabledTools: ["crash"],
  };
  const off = { command: "absent", env: { TOKEN: variable("UNSET") }, disabled: true };
  const { say, client, folder } = await openWith(
    t,
    { pasted, off },
    {
      env: { SHORT: "eu", A_KEY: "swordfish-42", OTHER: "not for servers" },
      files: {
        ".env": '\uFEFF# Comment\r\n\r\nexport COLOR="deep red"\r\nMODE=slow',
        "work/a": "",
      },
    },
  );

  const { env, cwd, argv } = JSON.parse(await say("pasted__surroundings"));
  const { PATH, HOME, KEY, ...own } = env;
  assert.deepEqual(own, { REGION: "eu", MODE: "fast", COLOR: "deep red" });
  assert.deepEqual([PATH, HOME], [process.env.PATH, process.env.HOME]);
  assert.match(KEY, /REDACTED/);
  assert.deepEqual([cwd, ...argv.slice(3)], [join(folder, "work"), folder, "7"]);

  const names = (await client.listTools()).tools.map(({ name }) => name);
  assert.ok(names.includes("pasted__echo"));
  assert.ok(!names.includes("pasted__crash"));
});

test("a mistake in the settings is named", (t) => {
  const url = "http://127.0.0.1:9/mcp";
  for (const [server, message] of [
    [{ type: "sse", url }, /mcpServers\.a\.type: The HTTP\+SSE transport is deprecated/],
    [{ comand: "node" }, /comand.*command/],
    [{ command: "node", url }, /either a `command` or a `url`/],
    [{ type: "http", command: "node" }, /needs a `url`/],
    [{ url, network: false }, /network: This is only for a server that Mantlet starts/],
    [{ url: "ftp://example" }, /http or https URL/],
    [{ url, headers: { A: "b\r\nC: d" } }, /control character/],
    [{ command: "node", protocol: "2020-01-01" }, /protocol/],
  ]) {
    const { attempt } = openProject(t, { config: { mcpServers: { a: server } } });
    assertFails(attempt(["mcp", "scan"]), 2, message);
  }
});

test("a mistake of pasting is named", (t) => {
  const { attempt, write } = openProject(t);
  const servers = '{\n  "a": {"command": "node", "args": ["https://a // b"]}\n}';
  const validate = (text) => write("mantlet.yaml", text) ?? attempt(["approvals", "list"]);
  for (const [text, message] of [
    [`{"mcpServers": ${servers}}\nstore: m.db\n`, /remove its outer \{ and \}/],
    [`"mcpServers": ${servers},\nstore: m.db\n`, /Remove the comma/],
    [`"mcpServers": ${servers.replace("\n", "\n  // Mine\n")}\n`, /comment starts with #/],
    [`{"servers": ${servers}}`, /Rename VS Code's `servers` to `mcpServers`/],
    [`mcpServers: {"mcpServers": ${servers}}`, /directly under the first/],
  ]) {
    assertFails(validate(text), 2, message);
  }
  assert.equal(validate(`"mcpServers": ${servers}\nstore: m.db\n`).status, 0);
});

test("a server that lacks something is named, and the others work", async (t) => {
  const lacking = {
    unset: [unruly({ env: { TOKEN: variable("UNSET") } }), "UNSET is not set"],
    remote: [{ url: variable("UNSET") }, "UNSET is not set"],
    prompting: [unruly({ args: [variable("input:key")] }), "cannot prompt"],
    fileless: [unruly({ envFile: "absent.env" }), "absent.env"],
    rootless: [unruly({ read: ["absent"] }), "Its root .*absent does not exist"],
    joined: [{ command: "node server.js" }, "Put its arguments in `args`"],
    confined: [unruly({ read: [] }), "`read` must list"],
  };
  const servers = Object.fromEntries(Object.entries(lacking).map(([id, [it]]) => [id, it]));
  const { say, client } = await openWith(t, { ...servers, a: unruly() });
  assert.equal(await say("a__echo", {}), "{}");
  assert.match(await say("unset__echo", {}), /UNSET is not set/);
  await client.listTools();
  for (const [id, [, cause]] of Object.entries(lacking)) {
    await eventually(() => new RegExp(`^\\[${id}\\] .*${cause}`, "m").test(client.stderr()));
  }
});

test("a variable that only the editor sets is not needed for the inbox or the log", (t) => {
  const token = variable("UNSET");
  const headers = { Authorization: `Bearer ${token}` };
  for (const config of [
    { http: { shop: { orders: { method: "GET", url: "http://127.0.0.1:9/", headers } } } },
    { commands: { shell: { greet: { command: "echo", args: [token] } } } },
  ]) {
    const { attempt, succeed } = openProject(t, { config });
    succeed(["approvals", "list"]);
    succeed(["audit", "tail"]);
    const start = ["mcp", "--config", "mantlet.yaml"];
    assertFails(attempt(start), 2, /UNSET is not set/);
    succeed(start, { env: { UNSET: "swordfish-42" } });
  }
});

test("a variable that names a folder is no secret", async (t) => {
  const args = [...unruly().args, variable("PROJECT"), variable("HOOK")];
  const env = { PROJECT: fixtures, HOOK: "/hooks/swordfish" };
  const { say } = await openWith(t, { a: unruly({ args }) }, { env });
  const [project, hook] = JSON.parse(await say("a__surroundings")).argv.slice(3);
  assert.equal(project, fixtures);
  assert.match(hook, /REDACTED/);
});

test("no secret of a URL reaches the lockfile", async (t) => {
  const { url } = await startFixture(t, { transport: "http" });
  const { origin } = new URL(url);
  const mcpServers = {
    whole: { url: variable("WHOLE") },
    escaped: { httpUrl: `${url}?key=${variable("SPACED")}&v=1` },
    based: { url: `${variable("BASE")}/mcp` },
  };
  const env = { WHOLE: `${url}?key=swordfish`, SPACED: "sword fish", BASE: origin };
  const { servers } = openProject(t, { config: { mcpServers }, env }).json(["mcp", "lock"]);
  assert.deepEqual(Object.fromEntries(servers.map(({ id, endpoint }) => [id, endpoint])), {
    whole: `${origin}/REDACTED`,
    escaped: `${url}?key=REDACTED&v=1`,
    based: url,
  });
});

test("a server that is slow to start is said to be", (t) => {
  const mcpServers = { a: { command: "sleep", args: ["600"], startTimeoutMs: 6000 } };
  const { attempt } = openProject(t, { config: { mcpServers } });
  assertFails(attempt(["mcp", "scan"]), 1, /\[a\] It is still starting/);
});

test("a server has the user's files and the network, unless it is confined", async (t) => {
  const gateway = await openGateway(t, {
    servers: {
      free: unruly(),
      tidy: unruly({ write: ["out"] }),
      tight: unruly({ read: [fixtures, "in"], write: ["out"], network: false }),
      docker: unruly({ unixSockets: true }),
    },
    policy: {},
    config: { lockfile: "mantlet.lock.json" },
    files: {
      "mantlet.lock.json": JSON.stringify({ lockfileVersion: "1", generatedAt: "", servers: [] }),
      "in/a": "inside",
      "in-other/a": "outside",
    },
  });
  mkdirSync(join(gateway.folder, "out"));
  const client = await gateway.connect();
  const { port } = await listen(t, { host: "127.0.0.1", port: 0 });
  const socket = await listen(t, join(gateway.folder, "socket"));
  const attempt = async (tool, args) => (await client.call(tool, args)).content[0].text;
  const each = (tool, args) =>
    Promise.all(["free", "tidy", "tight"].map((id) => attempt(`${id}__${tool}`, args)));

  assert.deepEqual(await each("read", { path: "in/a" }), ["inside", "inside", "inside"]);
  assert.deepEqual(await each("read", { path: "in-other/a" }), ["outside", "outside", "ENOENT"]);
  assert.deepEqual(await each("write", { path: "out/b" }), ["done", "done", "done"]);
  assert.deepEqual(await each("write", { path: "in/b" }), ["done", "EROFS", "EROFS"]);
  assert.deepEqual(await each("connect", { host: "127.0.0.1", port }), ["done", "done", "EPERM"]);
  assert.equal(await attempt("free__connect", { path: socket }), "EPERM");
  assert.equal(await attempt("docker__connect", { path: socket }), "done");

  const state = readdirSync(gateway.state).map((name) => join("state", name));
  assert.ok(state.length > 0);
  for (const path of ["mantlet.yaml", "policy.yaml", "mantlet.lock.json", ...state]) {
    assert.equal(await attempt("free__read", { path }), "EACCES", path);
    assert.match(await attempt("free__write", { path }), /EACCES|EROFS/, path);
  }
});

for (const ending of ["closes its input", "kills it"]) {
  test(`no process outlives the gateway when its client ${ending}`, async (t) => {
    const gateway = await openGateway(t, { servers: { a: unruly() } });
    const lines = gateway.raw();
    await lines.initialize();
    const mark = `daemon-of-${gateway.folder}`;
    const params = { name: "a__daemon", arguments: { mark } };
    await lines.ask({ jsonrpc: "2.0", id: "start", method: "tools/call", params });
    await eventually(() => isRunning(mark));

    ending === "kills it" ? lines.child.kill("SIGKILL") : lines.child.stdin.end();
    await lines.ended;
    await eventually(() => !isRunning(mark));
  });
}
