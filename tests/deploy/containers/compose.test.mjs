import assert from "node:assert/strict";
import { randomBytes } from "node:crypto";
import { test } from "node:test";
import { secretKey } from "../../cluster/replicas.mjs";
import { adminToken, assertRefused, client, eventually, ok } from "../../server/support.mjs";
import { composeUp, readComposeFile } from "../support/compose.mjs";
import { assertRunsWork, evaluate } from "../support/image.mjs";

const secrets = {
  MANTLET_TOKEN: adminToken,
  MANTLET_SECRET_KEY: secretKey,
  POSTGRES_PASSWORD: "one/that@no:URL#takes",
  S3_SECRET_KEY: "the-secret-key-of-the-bucket",
};
const project = await readComposeFile(secrets);
const containers = await composeUp(project);
const balancer = client(`http://${containers.balancer.host.IPv4}:7420`, adminToken);
await eventually(async () => (await balancer.fetch("/readyz")).ok);

test("no secret has a default", async () => {
  for (const name of Object.keys(secrets)) {
    const lacking = readComposeFile({ ...secrets, [name]: "" });
    await assert.rejects(lacking, new RegExp(`${name} is missing a value: set it in`));
  }
});

test("the one published port is the balancer's, on loopback", () => {
  const ports = Object.values(project.services).flatMap((service) => service.ports ?? []);
  assert.deepEqual(ports, project.services.balancer.ports);
  assert.partialDeepStrictEqual(ports, [{ host_ip: "127.0.0.1", target: 7420 }]);
});

test("SeaweedFS wants a key for S3, and keeps the services behind that to itself", async () => {
  const ask = (port) => fetch(`http://${containers.seaweedfs.host.IPv4}:${port}/mantlet/`);
  assert.equal((await ask(8333)).status, 403);
  for (const port of [8080, 8888, 9333]) await assert.rejects(ask(port), /fetch failed/);
});

test("runs work through the balancer, also from the console's origin alone", async () => {
  await assertRunsWork(balancer);
  const from = (origin) => balancer.get("/v1/me", { headers: { origin } });
  ok(await from(balancer.url));
  assertRefused(await from("http://elsewhere.example"), 403, "request.foreign_origin");
});

test("a stream arrives while its cell is at work, by way of every replica", async () => {
  const { id } = ok(await balancer.post("/v1/sandboxes", {}));
  const code = "import time; print('begun', flush=True); time.sleep(60)";
  // Each turn is two requests, and there are three replicas.
  for (let turn = 0; turn < 3; turn++) {
    const events = balancer.events(`/v1/sandboxes/${id}/executions`, { code });
    assert.match((await events.next()).value.data.text, /^begun/);
    ok(await balancer.post(`/v1/sandboxes/${id}/interrupt`, {}));
    assert.equal((await Array.fromAsync(events)).at(-1).data.status, "cancelled");
  }
});

test("a large file with an odd name passes the balancer, and outlasts the bucket's job", async () => {
  const { id } = ok(await balancer.post("/v1/sandboxes", { language: "javascript" }));
  const path = `/v1/sandboxes/${id}/files/${encodeURIComponent("100% #1?; é.bin")}`;
  const body = randomBytes(5 * 2 ** 20);
  assert.equal((await balancer.fetch(path, { method: "PUT", body })).status, 204);
  ok(await balancer.post(`/v1/sandboxes/${id}/hibernate`, {}));
  // Each `docker compose up` runs it again.
  const { entrypoint, command } = project.services.bucket;
  const job = await containers.seaweedfs.exec([
    ...entrypoint,
    command[0].replace(/^sleep \d+;/, ""),
  ]);
  assert.match(job, /created bucket mantlet/);
  assert.ok(body.equals(await (await balancer.fetch(path)).bytes()));
});

test("no request fails while two replicas stop, and their sandboxes go on", async () => {
  const direct = client(`http://${containers["mantlet-1"].host.IPv4}:7420`, adminToken);
  const sandbox = ok(await direct.post("/v1/sandboxes", { language: "javascript" }));
  await evaluate(direct, sandbox, "let count = 0");
  const leaving = [containers["mantlet-1"], containers["mantlet-2"]];
  const stopped = Promise.all(leaving.map((replica) => replica.stop()));
  let count = 0;
  const step = async () => assert.equal(await evaluate(balancer, sandbox, "++count"), `${++count}`);
  while (!leaving.every((replica) => replica.hasEnded())) await step();
  await step();
  assert.deepEqual(await stopped, [0, 0]);
});
