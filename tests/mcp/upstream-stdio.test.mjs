import assert from "node:assert/strict";
import { test } from "node:test";
import { assertFails, openProject } from "../cli/project.mjs";
import { openWith, unruly, withSay } from "./support/unruly.mjs";
import { eventually, openGateway, stdioFixture } from "./support.mjs";

const RESULT = '"result":{"content":[{"type":"text","text":"fine"}]}';

test("each server's revision is found, whatever it makes of the probe", (t) => {
  const modern = stdioFixture({ revision: "modern" });
  const mcpServers = {
    refusing: unruly(),
    silent: unruly({ manner: "ignore" }),
    exiting: unruly({ manner: "exit" }),
    pinned: unruly({ protocol: "2025-03-26" }),
    modern,
    slow: {
      command: "sh",
      args: ["-c", 'sleep 2.2; exec "$@"', "sh", modern.command, ...modern.args],
    },
  };
  const { servers } = openProject(t, { config: { mcpServers } }).json(["mcp", "scan"]);
  const { slow, ...rest } = Object.fromEntries(servers.map((it) => [it.id, it.protocolVersion]));
  assert.ok(servers.find(({ id }) => id === "slow").tools.length > 0, slow);
  assert.deepEqual(rest, {
    refusing: "2025-11-25",
    silent: "2025-11-25",
    exiting: "2025-11-25",
    pinned: "2025-03-26",
    modern: "2026-07-28",
  });
});

test("a failed start is explained by the server's last words, without its secrets", (t) => {
  const script = (text, more) => ({ command: "sh", args: ["-c", text], ...more });
  const mcpServers = {
    failing: script('echo "Bad key $KEY" >&2; exit 7', { env: { KEY: `\${A_KEY}` } }),
    stuck: script("echo Downloading >&2; sleep 600", { startTimeoutMs: 1500 }),
    absent: { command: "no-such-command" },
  };
  const { attempt } = openProject(t, { config: { mcpServers }, env: { A_KEY: "swordfish-42" } });
  const scan = (id) => attempt(["mcp", "scan", id]);
  const failed = scan("failing");
  assertFails(failed, 1, /"failing" exited with code 7\. Its last output:.*Bad key .*REDACTED/s);
  assert.doesNotMatch(failed.stderr, /swordfish/);
  assertFails(scan("stuck"), 1, /did not start within 1500 ms.*Downloading/s);
  assertFails(scan("absent"), 1, /no command "no-such-command" on PATH/);
});

test("a server that crashes is restarted, with its subscriptions, and the call is not repeated", async (t) => {
  const { say, client, read } = await openWith(t, {
    a: unruly(),
    b: unruly(),
    broken: { command: "false" },
  });
  const before = [await say("a__life"), await say("b__life")];
  const [{ uri }] = (await client.listResources()).resources;
  await client.subscribeResource({ uri });

  assert.match(await say("a__crash"), /"a" exited with code 3.*Out of cheese/s);
  assert.notEqual(await say("a__life"), before[0]);
  assert.equal(await say("b__life"), before[1]);
  assert.equal(read("effects", "utf8"), "once\n");
  assert.equal(await say("a__subscribed"), "unruly://page");
  await client.unsubscribeResource({ uri });
  await eventually(async () => (await say("a__subscribed")) === "");
  assert.match(client.stderr(), /^\[a\] Out of cheese$/m);
});

test("a server that hangs is restarted, but not one that only leaves a call unanswered", async (t) => {
  const { say } = await openWith(t, { a: unruly({ timeoutMs: 1000 }) });
  const first = await say("a__life");
  assert.match(await say("a__ignore"), /did not answer within 1000 ms \(`timeoutMs`\)\.$/);
  assert.equal(await say("a__life"), first);
  assert.match(await say("a__freeze"), /It has hung, and is restarted/);
  assert.ok(Number(await say("a__life")) > Number(first));
});

test("noise is passed over, and a bad reply fails its own call alone", async (t) => {
  const { say, client } = await openWith(t, { a: unruly() });
  const life = await say("a__life");
  const raw = (output) => say("a__raw", { output });
  const reply = `{"jsonrpc":"2.0","id":ID,${RESULT}}`;
  assert.match(await raw(`{"jsonrpc":"2.0","id":ID,"id":ID,${RESULT}}\n`), /bad reply/);

  const bystander = say("a__hold");
  assert.equal(await raw(`Listening…\n{"id":ID,"level":"info"}\n\n${reply}\n`), "fine");
  assert.equal(await raw(`Loading...${reply}\n`), "fine");
  assert.equal(await raw(`\uFEFF${reply}\r\n`), "fine");
  assert.match(await raw(`{"jsonrpc":"2.0","id":ID,${RESULT},${RESULT}}\n`), /bad reply.*result/);
  assert.match(await raw('{"jsonrpc":"2.0","id":ID,"result":{"content":[\n'), /bad reply/);
  assert.match(await raw('{"jsonrpc":"2.0","id":ID,"result":7}\n'), /must be an object/);
  assert.match(await say("a__huge"), /larger than 32 MiB/);

  await say("a__release");
  assert.equal(await bystander, "released");
  assert.equal(await say("a__life"), life);
  assert.match(client.stderr(), /\[a\] stdout: Listening…/);
});

test("calls that overlap, and outgrow the pipes, each get their own reply", async (t) => {
  const { say } = await openWith(t, { a: unruly() });
  const sent = Array.from({ length: 10 }, (_, n) => ({
    n,
    pad: "- ".repeat(n % 3 ? 9 : 99_999),
  }));
  const replies = await Promise.all(sent.map((args) => say("a__echo", args)));
  assert.deepEqual(replies.map(JSON.parse), sent);
});

test("a shared server's question or log reaches a client only if no other can be meant", async (t) => {
  const gateway = await openGateway(t, { transport: "http", servers: { a: unruly() } });
  const asked = [];
  const connect = async (name) => {
    const elicit = ({ message }) => asked.push(`${name}: ${message}`) && { action: "decline" };
    const client = withSay(await gateway.connect({ elicit }));
    await client.setLoggingLevel("debug");
    return client;
  };
  const [ann, bob] = [await connect("ann"), await connect("bob")];
  const bobHolds = (count) => eventually(async () => (await ann.say("a__held")) === count);
  assert.equal(await ann.say("a__ask", { words: "first" }), "decline");
  assert.equal(await bob.say("a__ask", { words: "second" }), "decline");

  const holding = bob.say("a__hold");
  await bobHolds("1");
  assert.match(await ann.say("a__ask", { words: "beside a call" }), /cannot tell which/);
  await ann.say("a__release");
  await holding;

  const cancel = new AbortController();
  const cancelled = bob.call("a__hold", {}, { signal: cancel.signal });
  await bobHolds("1");
  cancel.abort();
  await assert.rejects(cancelled);
  assert.match(await ann.say("a__ask", { words: "beside a cancelled one" }), /cannot tell which/);
  await ann.say("a__release");
  assert.equal(await ann.say("a__ask", { words: "third" }), "decline");

  assert.deepEqual(
    asked.map((it) => it.replace(/:.*\b(\w+)$/s, " $1")),
    ["ann first", "bob second", "ann third"],
  );
  const logs = (client) => client.heard("notifications/message").map(({ data }) => data);
  assert.deepEqual([logs(ann), logs(bob)], [["first", "third"], ["second"]]);
});

test("arguments must fit the schema, and spell its properties as it does", async (t) => {
  const inputSchema = {
    type: "object",
    properties: { path: { type: "string" }, steps: { items: { $ref: "#/$defs/step" } } },
    $defs: { step: { anyOf: [{ properties: { kind: {} } }] } },
  };
  const tools = [
    { name: "edit", inputSchema },
    { name: "twice", inputSchema },
    { name: "twice", inputSchema },
    { name: "resources/read", inputSchema },
    { name: "shapeless" },
  ];
  const files = { "tools.json": JSON.stringify(tools) };
  const { say, client } = await openWith(t, { a: unruly() }, { files });
  const fitting = { path: "a", Other: 1, steps: [{ kind: "b", PATH: "c" }] };
  assert.deepEqual(JSON.parse(await say("a__edit", fitting)), fitting);
  assert.match(await say("a__edit", { path: 1 }), /argument\.schema_invalid/);
  assert.match(await say("a__edit", { path: "a", Path: "b" }), /"Path" differs from "path"/);
  assert.match(await say("a__edit", { steps: [{ "\u212Aind": "b" }] }), /from "kind" only by case/);

  const names = (await client.listTools()).tools.map(({ name }) => name).join();
  assert.doesNotMatch(names, /twice|resources|shapeless/);
  assert.match(client.stderr(), /"twice" is left out: two tools have this name/);
});
