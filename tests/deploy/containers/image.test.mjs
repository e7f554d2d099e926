// The image as it is, under a default seccomp profile, with no capabilities and a read-only root.

import assert from "node:assert/strict";
import { test } from "node:test";
import { client, eventually, ok } from "../../server/support.mjs";
import {
  assertRunsWork,
  awaitHealth,
  emptyFolder,
  folderOf,
  image,
  newVolume,
  runImage,
  startMantlet,
} from "../support/image.mjs";

const user = { command: "/usr/bin/id", args: ["--user", "--name"], read: ["."] };
const config = { commands: { system: { user } } };
const server = await startMantlet({
  mounts: [folderOf(image.cwd, { "mantlet.yaml": JSON.stringify(config) }), emptyFolder("/tmp")],
});
const shell = (script) => server.exec(["sh", "-c", script]);

test("process 1 is not root, has no capability, and cannot change the image", async () => {
  const status = await shell("cat /proc/1/status");
  assert.match(status, /^Uid:\t10001\t/m);
  assert.match(status, /^CapBnd:\t0+$/m);
  assert.match(status, /^NoNewPrivs:\t1$/m);
  assert.match(status, /^Seccomp:\t2$/m);
  await shell("touch /var/lib/mantlet/file");
  await assert.rejects(shell("touch /usr/local/bin/file"), /Read-only file system/);
});

test("runs work, and so do the commands of the mantlet.yaml in the working folder", async () => {
  await assertRunsWork(server);
  const run = ok(await server.post("/v1/runs", { source: "return system.user({})" }));
  assert.equal(run.value?.stdout, "mantlet\n", JSON.stringify(run));
});

test("the command line in the container has the server's store", async () => {
  const token = await server.exec(["mantlet", "tokens", "create", "--role", "agent"]);
  await assertRunsWork(client(server.url, token.trim()));
});

test("it has certificates where Mantlet looks for them", async () => {
  assert.match(await shell("head -c 9999 /etc/ssl/certs/ca-certificates.crt"), /BEGIN CERTIFICATE/);
});

test("an orphan is reaped", async () => {
  const orphan = (await shell("sleep 600 > /dev/null 2>&1 & echo $!")).trim();
  assert.match(await shell(`cat /proc/${orphan}/status`), /^PPid:\t1$/m);
  await shell(`kill ${orphan}`);
  await eventually(async () => (await shell(`test -e /proc/${orphan} || echo gone`)) === "gone\n");
});

test("the health check passes with a server, and fails without one", async () => {
  await server.exec(image.healthCheck);
  const idle = await runImage({ entrypoint: ["tini", "--"], command: ["sleep", "600"] });
  await awaitHealth(idle, () => idle.exec(["echo"]));
  await assert.rejects(idle.exec(image.healthCheck), /Connection refused/);
});

test("SIGTERM lets a request finish, and the volume keeps its run", async () => {
  const mounts = image.volumes.map(newVolume);
  const first = await startMantlet({ mounts });
  const source = "await new Promise((wake) => setTimeout(wake, 500)); return 'finished'";
  const events = first.events("/v1/runs", { source });
  const { id } = (await events.next()).value.data;
  const stopped = first.stop();
  assert.equal((await Array.fromAsync(events)).at(-1).data.value, "finished");
  assert.equal(await stopped, 0);

  const second = await startMantlet({ mounts });
  assert.equal(ok(await second.get(`/v1/runs/${id}`)).value, "finished");
});

test("a mistake in the configuration ends the container, with the cause", async () => {
  const broken = await runImage({ mounts: [folderOf(image.cwd, { "mantlet.yaml": "polcy: x" })] });
  assert.notEqual(await broken.exited, 0);
  assert.match(broken.log(), /polcy/);
});
