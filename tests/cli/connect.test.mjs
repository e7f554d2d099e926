import assert from "node:assert/strict";
import { once } from "node:events";
import { existsSync, mkdirSync, readFileSync, rmSync, statSync } from "node:fs";
import { get } from "node:http";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { test } from "node:test";
import { config, startEndless } from "../server/scene.mjs";
import { eventually, startServer } from "../server/support.mjs";
import { assertFails, openProject } from "./project.mjs";

/** Which server has the socket: each makes a new one. */
const identityOf = ({ state }) => statSync(join(state, "server.sock"), { bigint: true }).ctimeNs;

test("connect starts one server, which only its user can reach", (t) => {
  const project = openProject(t);
  const address = project.json(["connect"]);
  const first = identityOf(project);

  assert.equal(address.url, `unix:${project.state}/server.sock`);
  assert.deepEqual(project.json(["connect"]), address);
  assert.equal(identityOf(project), first);
  for (const name of ["server.sock", "server.token"]) {
    assert.equal(statSync(join(project.state, name)).mode & 0o777, 0o600);
  }

  const env = { MANTLET_URL: address.url, MANTLET_TOKEN: address.token };
  assert.deepEqual(project.json(["sandbox", "list"], { env }), { items: [] });
  const stranger = { env: { ...env, MANTLET_TOKEN: "another" } };
  assertFails(project.attempt(["sandbox", "list"], stranger), 1, /token/);
});

test("clients that start together get the same server", async (t) => {
  const project = openProject(t);
  const clients = Array.from({ length: 8 }, () => project.start(["sandbox", "create"]));
  assert.deepEqual(await Promise.all(clients.map(({ ended }) => ended)), Array(8).fill(0));
  const { items } = project.json(["sandbox", "list", "--state", "running"]);
  assert.equal(items.length, 8);
});

test("--stop saves the sandboxes, and the next command finds them", (t) => {
  const project = openProject(t);
  assert.deepEqual(project.json(["connect", "--stop"]), { stopped: false });
  const id = project.succeed(["sandbox", "create"]);
  project.succeed(["sandbox", "exec", id, "-c", "kept = 42"]);

  assert.deepEqual(project.json(["connect", "--stop"]), { stopped: true });
  assert.equal(project.succeed(["sandbox", "exec", id, "-c", "kept"]), "42");
});

test("a changed policy applies to the next command", (t) => {
  const project = openProject(t, { config, policy: {} });
  const look = ["sandbox", "exec", project.succeed(["sandbox", "create"]), "-c", "shop.look()"];
  assert.match(project.succeed(look), /looked/);

  project.write("policy.yaml", 'schemaVersion: "1"\nmode: enforce\ndefaultEffect: deny\n');
  assertFails(project.attempt(look), 4, /ToolError/);
});

test("another folder that shares the state cannot take the policy away", (t) => {
  const project = openProject(t, { config, policy: { defaultEffect: "deny" } });
  const look = ["sandbox", "exec", project.succeed(["sandbox", "create"]), "-c", "shop.look()"];
  const elsewhere = { cwd: join(project.folder, "elsewhere") };
  mkdirSync(elsewhere.cwd);

  const first = identityOf(project);
  assertFails(project.attempt(look, elsewhere), 4, /ToolError/);
  assert.equal(identityOf(project), first);
  project.succeed(["connect", "--stop"]);
  assertFails(project.attempt(look, elsewhere), 4, /ToolError/);

  project.write("elsewhere/mantlet.yaml", JSON.stringify(config));
  assertFails(project.attempt(look, elsewhere), 2, /configured by .*delete .*server\.config/);
  rmSync(join(project.state, "server.config"));
  assert.match(project.succeed(look, elsewhere), /looked/);
});

test("a mistake in the policy is the command's own error", (t) => {
  const project = openProject(t, { policy: { defaultEffect: "alow" } });
  assertFails(project.attempt(["connect"]), 2, /policy\.yaml.*alow/);
});

test("it exits when idle, but not while a sandbox is awake", async (t) => {
  const project = openProject(t);
  const server = project.start(["serve", "--on-demand", "2s"]);
  await server.firstOutput;
  const id = project.succeed(["sandbox", "create"]);
  project.succeed(["sandbox", "exec", id, "-c", "import threading; t = threading.Timer(3, print)"]);
  project.succeed(["sandbox", "exec", id, "-c", "t.start(); t.join()"]);
  assert.equal(project.json(["sandbox", "get", id]).state, "running");

  project.succeed(["sandbox", "hibernate", id]);
  assert.equal(await server.ended, 0);
  assert.equal(existsSync(join(project.state, "server.sock")), false);
});

test("a stream of events does not keep it alive", async (t) => {
  const project = openProject(t);
  const server = project.start(["serve", "--on-demand", "2s"]);
  await server.firstOutput;
  const token = readFileSync(join(project.state, "server.token"), "utf8").trim();
  const request = get({
    socketPath: join(project.state, "server.sock"),
    path: "/v1/events",
    headers: { authorization: `Bearer ${token}` },
  });
  const [response] = await once(request, "response");
  assert.match(await text(response), /^event: ready\n/);
  assert.equal(await server.ended, 0);
});

test("after kill -9, the next command starts another", async (t) => {
  const project = openProject(t);
  const server = project.start(["serve", "--on-demand", "1m"]);
  await server.firstOutput;
  server.child.kill("SIGKILL");
  await server.ended;
  assert.deepEqual(project.json(["sandbox", "list"]), { items: [] });
});

test("a state folder too deep for a socket's name works", (t) => {
  const project = openProject(t);
  const env = { MANTLET_STATE_DIR: join(project.folder, "d".repeat(150)) };
  const id = project.succeed(["sandbox", "create"], { env });
  assert.equal(project.succeed(["sandbox", "exec", id, "-c", "6 * 7"], { env }), "42");
  assert.deepEqual(project.json(["connect", "--stop"], { env }), { stopped: true });
});

test("`mantlet serve` takes over, and then serves local clients too", async (t) => {
  const project = openProject(t);
  const id = project.succeed(["sandbox", "create"]);
  project.succeed(["sandbox", "exec", id, "-c", "kept = 42"]);

  const server = await startServer({ folder: project.folder });
  const { body } = await server.post(`/v1/sandboxes/${id}/executions`, { code: "kept += 1" });
  assert.equal(body.status, "completed");
  assert.equal(project.succeed(["sandbox", "exec", id, "-c", "kept"]), "43");
  assertFails(project.attempt(["connect", "--stop"]), 1, new RegExp(`process ${server.pid}`));
  assert.equal(await server.stop(), 0);
});

/** Leaves an explicit server in its drain, which lasts until `finish`. */
async function startDraining(project) {
  const server = await startServer({ folder: project.folder, args: ["--drain", "10m"] });
  const id = project.succeed(["sandbox", "create"]);
  project.succeed(["sandbox", "exec", id, "-c", "kept = 42"]);
  const run = await startEndless(server);
  const stopped = server.stop();
  await eventually(() => !existsSync(join(project.state, "server.sock")));
  const finish = async () => {
    project.succeed(["runs", "cancel", run.id]);
    assert.equal(await stopped, 0);
  };
  return { id, finish };
}

test("a server that starts while another drains gets the socket after it", async (t) => {
  const project = openProject(t);
  const { id, finish } = await startDraining(project);
  const second = await startServer({ folder: project.folder });
  await finish();
  await eventually(() => existsSync(join(project.state, "server.sock")));
  assert.equal(project.succeed(["sandbox", "exec", id, "-c", "kept"]), "42");
  assertFails(project.attempt(["connect", "--stop"]), 1, new RegExp(`process ${second.pid}`));
  assert.equal(await second.stop(), 0);
});

test("a command waits for a server that drains, and then starts its own", async (t) => {
  const project = openProject(t);
  const { id, finish } = await startDraining(project);
  const { ended, firstOutput } = project.start(["sandbox", "exec", id, "-c", "kept"]);
  await finish();
  assert.equal(await ended, 0);
  assert.equal(String(await firstOutput).trim(), "42");
});

test("the server does not hold a caller's pipes open", async (t) => {
  const { child } = openProject(t).start(["connect"]);
  assert.equal(await text(child.stderr), "");
});
