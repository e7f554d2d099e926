// The other tests are only as good as the faults that these services can make.

import assert from "node:assert/strict";
import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { connect, createServer } from "node:net";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { eventually } from "../server/support.mjs";
import { startProxy, startS3 } from "./services.mjs";

const withPostgres = join(import.meta.dirname, "../support/with-postgres");

function isListening(port) {
  const socket = connect(port, "127.0.0.1");
  return once(socket, "connect").then(
    () => Boolean(socket.destroy()),
    () => false,
  );
}

test("a proxy refuses when cut, is silent as a black hole, and then delivers", async (t) => {
  const echo = createServer((socket) => socket.on("error", () => {}).pipe(socket));
  await once(echo.listen(0, "127.0.0.1"), "listening");
  const proxy = await startProxy(echo.address().port);
  t.after(() => proxy.close().then(() => echo.close()));
  const socket = connect(proxy.port, "127.0.0.1").setEncoding("utf8");
  socket.write("one");
  assert.deepEqual(await once(socket, "data"), ["one"]);

  await proxy.blackhole();
  socket.write("two");
  const echoed = once(socket, "data");
  assert.equal(await Promise.race([echoed, sleep(200, "silence")]), "silence");
  await proxy.heal();
  assert.deepEqual(await echoed, ["two"]);

  await Promise.all([once(socket, "close"), proxy.cut()]);
  assert.equal(await isListening(proxy.port), false);
  await proxy.heal();
  assert.equal(await isListening(proxy.port), true);
});

test("with-postgres passes on its command's status", () => {
  const script = "[[ $MANTLET_TEST_POSTGRES = postgresql://* ]] && exit 7";
  assert.equal(spawnSync(withPostgres, ["bash", "-c", script]).status, 7);
});

test("PostgreSQL does not outlive a process that is killed", async () => {
  const script = 'echo "$MANTLET_TEST_POSTGRES"; exec sleep 100';
  const child = spawn(withPostgres, ["bash", "-c", script]);
  const [url] = await once(createInterface(child.stdout), "line");
  const port = Number(new URL(url).port);
  assert.equal(await isListening(port), true);
  child.kill("SIGKILL");
  await eventually(async () => !(await isListening(port)));
});

test("the S3 port refuses what is not signed, and objects outlast its stop", async (t) => {
  const s3 = await startS3();
  t.after(() => s3.close());
  const url = `${await s3.newBucket()}/a/b`;
  await s3.write(url, "kept");
  await s3.stop();
  assert.equal(await isListening(s3.port), false);
  await s3.start();
  const unsigned = await fetch(url.replace("s3:/", s3.env.AWS_ENDPOINT_URL));
  assert.equal(unsigned.status, 403);
  assert.equal(String(await s3.read(url)), "kept");
});
