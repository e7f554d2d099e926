// What a person sees while setting servers up: `mcp scan`, the starter policy and the warnings.

import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { scanMcpServer } from "mantlet/dvar";
import { assertFails, openProject } from "../cli/project.mjs";
import { openWith, unruly, withSay } from "./support/unruly.mjs";
import { openGateway, REVISIONS, referenceServer, startFixture } from "./support.mjs";

test("a scan lists the servers that work, and says why each other does not", (t) => {
  const { command, args } = unruly();
  const mcpServers = {
    failing: { command: "sh", args: ["-c", "echo No such package >&2; exit 7"] },
    slow: { command: "sh", args: ["-c", 'sleep 3.5; exec "$@"', "sh", command, ...args] },
    absent: { command: "no-such-command" },
  };
  const { attempt, folder } = openProject(t, { config: { mcpServers } });
  const { status, stdout, stderr } = attempt(["mcp", "scan", "--out", "inventory.json"]);
  assert.equal(status, 1);
  assert.match(stdout, /^slow +echo /m);
  assert.match(stderr, /^\[slow\] It is still starting/m);
  assert.match(stderr, /^mantlet: The MCP server "absent" cannot be started/m);
  assert.equal(stderr.match(/^\[failing\] No such package$/gm).length, 1);
  assert.equal(stderr.match(/exited with code 7/g).length, 1);
  assert.ok(!existsSync(join(folder, "inventory.json")));
});

test("a server's error of several lines is shown as lines", (t) => {
  const script = `require("readline").createInterface(process.stdin).on("line", (line) => {
    const error = { code: -32603, message: "Bad settings:\\nno key" };
    console.log(JSON.stringify({ jsonrpc: "2.0", id: JSON.parse(line).id, error }));
  })`;
  const mcpServers = { a: { command: process.execPath, args: ["-e", script] } };
  const { attempt } = openProject(t, { config: { mcpServers } });
  assertFails(attempt(["mcp", "scan"]), 1, /Bad settings:\n {2}no key/);
});

test("a scan names what `disabledTools` has and the server does not", (t) => {
  const mcpServers = { a: unruly({ disabledTools: ["crash", "wirte"] }) };
  const { stdout, stderr } = openProject(t, { config: { mcpServers } }).attempt(["mcp", "scan"]);
  assert.doesNotMatch(stdout, /crash/);
  assert.match(stderr, /^\[a\] `disabledTools` has "wirte".* Did you mean "write"\?$/m);
  assert.doesNotMatch(stderr, /crash/);
});

test("a scan and the gateway name a rule's tool that is close to one of the server's", async (t) => {
  const rules = [{ id: "no", effect: "deny", when: { "tool.name": ["wirte", "crash", "other"] } }];
  const { client, say, attempt } = await openWith(t, { a: unruly() }, { policy: { rules } });
  await say("a__echo");
  const expected = ['The policy names "wirte", which it does not offer. Did you mean "write"?'];
  for (const stderr of [attempt(["mcp", "scan"]).stderr, client.stderr()]) {
    assert.deepEqual(stderr.match(/The policy names.*/g), expected);
  }
});

for (const revision of REVISIONS) {
  test(`Node and the command line scan the URL of a ${revision} server alike`, async (t) => {
    const { url } = await startFixture(t, { transport: "http", revision });
    const [ours] = openProject(t).json(["mcp", "scan", url]).servers;
    const [nodes] = (await scanMcpServer({ endpoint: url })).servers;
    assert.deepEqual(ours, nodes);
  });
}

test("the starter policy lets the official filesystem server read, but not keys", async (t) => {
  const gateway = await openGateway(t, {
    servers: { files: referenceServer("server-filesystem", ".") },
    policy: {},
    files: { "notes.txt": "Some notes", ".env": "KEY=1" },
  });
  const [policy] = gateway.json(["policy", "init", "starter.yaml"]).written;
  gateway.write(policy, gateway.read(policy, "utf8").replace("mode: monitor", "mode: enforce"));
  const config = JSON.parse(gateway.read("mantlet.yaml"));
  gateway.write("mantlet.yaml", JSON.stringify({ ...config, policy }));

  const client = withSay(await gateway.connect());
  const offered = (await client.listTools()).tools.map(({ name }) => name);
  const [{ tools }] = gateway.json(["mcp", "scan"]).servers;
  const readers = tools.filter(({ annotations }) => annotations.readOnlyHint);
  assert.ok(readers.length > 5);
  for (const { name } of readers) assert.ok(offered.includes(`files__${name}`), name);

  const readAll = (...paths) => client.say("files__read_multiple_files", { paths });
  assert.equal(await client.say("files__read_text_file", { path: "notes.txt" }), "Some notes");
  assert.match(await readAll("notes.txt"), /Some notes/);
  assert.match(await client.say("files__read_text_file", { path: ".env" }), /off limits/);
  assert.match(await readAll("notes.txt", ".env"), /off limits/);
  assert.match(await client.say("files__create_directory", { path: "new" }), /denied/);
});

test("a rule that names a configured tool or server wrongly is warned of", async (t) => {
  const rules = [
    { "tool.name": "my_files__write" },
    { "tool.name": { glob: ["read*", "my_files__*"] } },
    { "server.id": ["my.fiels", "billing"] },
    { "server.id": "my.files", "tool.name": "other__write" },
  ].map((when, place) => ({ id: `r${place}`, effect: "deny", when }));
  const servers = { "my.files": unruly() };
  const { client, say, json } = await openWith(t, servers, { policy: { rules } });
  await say("my_files__echo");

  const prefixed = `a policy sees no "my_files__" in a tool's name; leave it out, and write tool.namespace: my.files`;
  const messages = json(["policy", "validate"]).warnings.map(({ message }) => message);
  const mistyped = 'no server has this id; did you mean "my.files"?';
  assert.deepEqual(messages, [prefixed, prefixed, mistyped]);
  assert.deepEqual(client.stderr().match(/(?<=warning: ).*/g), messages);
});
