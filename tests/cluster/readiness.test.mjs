// What a replica says to a load balancer, from before its database is up until it has stopped.

import assert from "node:assert/strict";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import {
  assertRefused,
  cli,
  client,
  eventually,
  newProject,
  ok,
  startServer,
} from "../server/support.mjs";
import { sameTokenOn, startNamed } from "./named.mjs";
import { secretKey, startReplicas, through } from "./replicas.mjs";
import { freePort } from "./services/daemon.mjs";
import { startProxy } from "./services.mjs";

const untilReadiness = (replica, status) =>
  eventually(async () => {
    const reply = await replica.get("/readyz").catch(() => ({}));
    return reply.status === status && reply;
  });

/** A database behind a proxy, and the means to start a replica on it. */
async function behindProxy(t) {
  const { postgres, databaseUrl, addNamed } = await startNamed(t, []);
  const proxy = await startProxy(postgres.port);
  t.after(proxy.close);
  const config = { store: through(proxy, databaseUrl) };
  const { password } = new URL(databaseUrl);
  return { proxy, password, start: (changes) => addNamed("a", { config, ...changes }) };
}

test("an outage is a 503 on every route, and service returns by itself", async (t) => {
  const { proxy, password, start } = await behindProxy(t);
  const replica = await start();
  const [agent] = await sameTokenOn([replica]);
  const nobody = client(replica.url);
  assert.deepEqual(ok(await nobody.get("/readyz")), { status: "ok" });
  const { paths } = ok(await replica.get("/openapi.json"));

  await proxy.cut();
  assertRefused(await untilReadiness(nobody, 503), 503, "store.unavailable", /unavailable: \w/);
  ok(await nobody.get("/healthz"));
  let tried = 0;
  for (const [path, operations] of Object.entries(paths)) {
    if (["/healthz", "/metrics"].includes(path)) continue;
    for (const method of Object.keys(operations)) {
      for (const asker of [replica, agent]) {
        const target = path.replaceAll(/\{\w+\}/g, "1");
        const response = await asker.fetch(target, { method: method.toUpperCase() });
        const text = await response.text();
        assert.equal(response.status, 503, `${method} ${path}: ${text}`);
        assert.match(text, /The store is unavailable/);
        assert.ok(!text.includes(password));
        tried++;
      }
    }
  }
  assert.ok(tried > 100);
  assert.equal((await replica.fetch("/metrics")).status, 200);

  await proxy.heal();
  await untilReadiness(nobody, 200);
  assert.equal(ok(await agent.post("/v1/runs", { source: "return 1" })).value, 1);
  assert.ok(!replica.log().includes(password));
});

test("a silent database holds up no probe", async (t) => {
  const { proxy, start } = await behindProxy(t);
  const replica = await start();
  await proxy.blackhole();
  // The store's own patience would give another cause.
  await untilReadiness(replica, 503);
  for (const reply of await Promise.all(Array.from({ length: 50 }, () => replica.get("/readyz")))) {
    assertRefused(reply, 503, "store.unavailable", /it does not answer/);
  }
  await proxy.heal();
  await untilReadiness(replica, 200);
});

test("a server waits for its database, and is alive but unready meanwhile", async (t) => {
  const { proxy, password, start } = await behindProxy(t);
  await proxy.cut();
  const address = `127.0.0.1:${await freePort()}`;
  const starting = start({ args: ["--listen", address] });
  const early = client(`http://${address}`);
  await eventually(async () => {
    const { body } = await untilReadiness(early, 503);
    return !body.error.message.includes("still connecting");
  });
  ok(await early.get("/healthz"));
  assertRefused(await early.get("/v1/runs"), 503, "store.unavailable");

  await proxy.heal();
  const replica = await starting;
  ok(await replica.get("/readyz"));
  assert.equal(replica.log().match(/Waiting for the database/g).length, 1);
  assert.ok(!replica.log().includes(password));
});

test("what waiting would not mend ends the server, with the remedy", async (t) => {
  const { a, databaseUrl } = await startNamed(t, ["a"]);
  ok(await a.post("/v1/runs", { source: "return 1" }));
  function refusal({ store = databaseUrl, key = secretKey, args = ["--listen", "127.0.0.1:0"] }) {
    const folder = newProject({ config: { store } });
    const { status, stderr } = cli(folder, ["serve", ...args], { MANTLET_SECRET_KEY: key });
    assert.ok(status > 0, stderr);
    return stderr;
  }
  const store = Object.assign(new URL(databaseUrl), { password: "not-the-password" }).href;
  assert.match(refusal({ store }), /password authentication failed/);
  assert.match(refusal({ key: "another-key-".repeat(4) }), /key/);
  const advertising = (url) => ({ args: ["--listen", "127.0.0.1:0", "--advertise", url] });
  assert.match(refusal({ args: ["--listen", "0.0.0.0:0"] }), /--advertise or MANTLET_ADVERTISE/);
  assert.match(refusal(advertising("http://[::]:7420")), /cannot reach this one/);
  for (const url of ["10.0.0.7:7420", "http://10.0.0.7:7420/path", "http://::1:7420"]) {
    assert.match(refusal(advertising(url)), /a URL with no path/);
  }
});

test("replicas that start together make one admin token", async (t) => {
  const { replicas } = await startReplicas(4, { env: { MANTLET_TOKEN: "" } });
  t.after(() => Promise.all(replicas.map((replica) => replica.kill())));
  const files = replicas.map(({ folder }) => join(folder, "state/admin.token")).filter(existsSync);
  assert.equal(files.length, 1);
  const token = readFileSync(files[0], "utf8").trim();
  for (const { url } of replicas) {
    assert.equal(ok(await client(url, token).get("/v1/tokens")).items.length, 1);
  }
});

test("during --drain-delay a server is unready, serves, and keeps no connection", async () => {
  const server = await startServer({ args: ["--drain-delay", "600"] });
  ok(await server.get("/readyz"));
  server.stop();
  assertRefused(await untilReadiness(server, 503), 503, "server.stopping");
  const reply = await server.post("/v1/runs", { source: "return 2" });
  assert.deepEqual([ok(reply).value, reply.headers.get("connection")], [2, "close"]);
  await server.kill();

  const brief = await startServer({ args: ["--drain-delay", "50ms"] });
  assert.equal(await brief.stop(), 0);
  assert.match(cli(brief.folder, ["serve", "--drain-delay", "soon"]).stderr, /--drain-delay takes/);
});
