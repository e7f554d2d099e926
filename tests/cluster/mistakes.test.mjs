// Mistakes in setting up that would otherwise split the store, or lose what it holds.

import assert from "node:assert/strict";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { createGuard, createRunner } from "mantlet";
import { cli, eventually, newProject, ok } from "../server/support.mjs";
import { secretKey, sharedPostgres, startReplicas } from "./replicas.mjs";
import { freePort } from "./services/daemon.mjs";

const serve = (config) =>
  cli(newProject({ config }), ["serve", "--listen", "127.0.0.1:0"], {
    MANTLET_SECRET_KEY: secretKey,
  });

test("a second key is refused before anything has been recorded, unless it follows the first", async () => {
  const { add } = await startReplicas(1);
  const env = { MANTLET_SECRET_KEY: "another-key-of-more-than-thirty-two-bytes" };
  await assert.rejects(add({ env }), /another secret key/);
  const successor = await add({ env, config: { previousSecretKeys: [secretKey] } });
  ok(await successor.get("/readyz"));
});

test("a runner that a guard lends its key to settles it too, and commands abide by it", async () => {
  const store = await (await sharedPostgres()).newDatabase();
  const runnerWith = async (key) => {
    const folder = newProject({ config: { secretKey: key } });
    const guard = await createGuard({
      configPath: join(folder, "mantlet.yaml"),
      stateDir: join(folder, "state"),
    });
    return createRunner({ guard, store });
  };
  const newToken = (key) =>
    cli(newProject({ config: { store, secretKey: key } }), ["tokens", "create", "--role", "agent"]);
  await runnerWith(secretKey);
  const other = "another-key-of-more-than-thirty-two-bytes";
  await assert.rejects(runnerWith(other), /another secret key/);
  assert.match(newToken(other).stderr, /another secret key/);
  assert.equal(newToken(secretKey).status, 0);
});

test("tables that vanish under a replica are not made anew", async () => {
  const { replicas, postgres, databaseUrl } = await startReplicas(1);
  ok(await replicas[0].post("/v1/runs", { source: "return 1" }));
  await postgres.sql(databaseUrl, "DROP SCHEMA mantlet CASCADE");
  for (let tries = 0; tries < 8; tries++) {
    const { status, body } = await replicas[0].post("/v1/runs", { source: "return 1" });
    assert.equal(status, 503);
    assert.doesNotMatch(body.error.message, /127\.0\.0\.1/);
  }
  const schemas = "SELECT count(*) FROM pg_namespace WHERE nspname = 'mantlet'";
  assert.equal(Number(await postgres.sql(databaseUrl, schemas)), 0);
});

test("what was meant for PostgreSQL is not taken for the path of a file", () => {
  for (const store of ["host=db dbname=a password=hunter22", "postgresql:/me:hunter22@db/a"]) {
    const folder = newProject({ config: { store } });
    const { status, stderr } = cli(folder, ["approvals", "list"]);
    assert.notEqual(status, 0);
    assert.match(stderr, /postgresql:\/\/ URL/);
    assert.doesNotMatch(stderr, /hunter22/);
    assert.deepEqual(readdirSync(folder), ["mantlet.yaml"]);
  }
});

test("a server does not wait for a database whose parameters cannot work", async () => {
  const { databaseUrl } = await startReplicas(0);
  for (const parameter of ["connect_timeout=3s", "target_session_attrs=master", "service=none"]) {
    const { status, stderr } = serve({ store: `${databaseUrl}?${parameter}` });
    assert.ok(status > 0, parameter);
    assert.match(stderr, new RegExp(parameter.split("=")[0]));
  }
});

test("a replica warns of an address at which it cannot reach itself, and of no other", async () => {
  const { add } = await startReplicas(0);
  const advertising = async (scheme) => {
    const address = `127.0.0.1:${await freePort()}`;
    return add({ args: ["--listen", address, "--advertise", `${scheme}://${address}`] });
  };
  const [right, wrong] = [await advertising("http"), await advertising("https")];
  await eventually(() => /cannot reach itself at https:.*--advertise/.test(wrong.log()));
  await right.stop();
  await eventually(() => /This replica is stopping/.test(right.log()));
  assert.doesNotMatch(right.log(), /cannot reach itself/);
});

test("a tenant's id that no index could hold is refused by name", async () => {
  const { replicas } = await startReplicas(1);
  const runFor = (bytes) =>
    replicas[0].post("/v1/runs", { source: "1", context: { tenant: { id: "t".repeat(bytes) } } });
  ok(await runFor(1000));
  assert.match((await runFor(1001)).body.error.message, /tenant's id has 1001 bytes/);
});
