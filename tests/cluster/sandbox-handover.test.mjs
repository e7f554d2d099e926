// What SIGTERM does to a replica's sandboxes. The lease is long, so nothing here can rely on a lapse.

import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { attach, codesOf, newSandbox, startExecuting } from "../server/sandboxes/support.mjs";
import { approvalOf } from "../server/scene.mjs";
import { eventually, ok } from "../server/support.mjs";
import { isUpload, refuseUploadsAfter, startGateway } from "./object-support.mjs";
import { through } from "./replicas.mjs";
import {
  hostFunctions,
  REFUND,
  resume,
  startCluster,
  statusOfApproval,
  untilHibernated,
} from "./sandbox-support.mjs";
import { startProxy } from "./services.mjs";

const start = (count, drain) =>
  startCluster(count, { config: { leaseSeconds: 600 }, args: ["--drain", `${drain}s`] });

async function assertWhole(replica, { id }, expected) {
  const execution = await attach(replica, id).execute("x");
  assert.deepEqual([execution.result?.["text/plain"], codesOf(execution)], [expected, []]);
}

describe("handover", { concurrency: 2 }, () => {
  test("idle sandboxes move at once, and busy ones when their work has ended", async () => {
    const cluster = await start(2, 120);
    const [a, b] = cluster.replicas;
    const [idle, calling, asking] = await Promise.all([1, 2, 3].map(() => newSandbox(a)));
    const called = await calling.execute("x = crm.read()", { hostFunctions });
    const asked = await asking.execute(`x = ${REFUND}`);
    await idle.evaluate("x = 1");
    const stopped = a.stop();

    await untilHibernated(attach(b, idle.id));
    await assertWhole(a, idle, "1");
    const late = await newSandbox(a);
    await late.evaluate("");
    assert.deepEqual([await cluster.ownerOf(idle), await cluster.ownerOf(late)], [b.url, b.url]);
    assert.equal(ok(await resume(b, calling, called, { value: 2 })).status, "completed");
    await assertWhole(b, calling, "2");
    ok(await b.post(`/v1/approvals/${approvalOf(asked)}/approve`));
    assert.equal(await stopped, 0);
    assert.equal(ok(await resume(b, asking, asked)).status, "completed");
    await assertWhole(b, asking, "'refunded 5\\n'");
  });

  test("executions that keep coming are neither refused, lost nor repeated", async () => {
    const [a, b] = (await start(2, 120)).replicas;
    const box = attach(b, (await newSandbox(a)).id);
    await box.evaluate("import time; x = 0");
    let [sent, hasStopped] = [0, false];
    const clients = [1, 2, 3].map(async () => {
      while (!hasStopped) {
        sent++;
        await box.evaluate("time.sleep(0.02); x += 1");
      }
    });
    await eventually(() => sent > 6);
    assert.equal(await a.stop(), 0);
    hasStopped = true;
    await Promise.all(clients);
    await assertWhole(b, box, String(sent));
  });

  test("a request gets past a second replica that is draining", async () => {
    const cluster = await start(3, 120);
    const [a, b, c] = cluster.replicas;
    const held = [];
    for (const replica of [b, c]) {
      const box = await newSandbox(replica);
      held.push([box, await box.execute("crm.read()", { hostFunctions })]);
    }
    const idle = [await newSandbox(b), await newSandbox(c)];
    const stopped = Promise.all([b.stop(), c.stop()]);
    for (const box of idle) await untilHibernated(box);

    for (const box of idle) {
      await box.evaluate("");
      assert.equal(await cluster.ownerOf(box), a.url);
    }
    for (const [box, waiting] of held) ok(await resume(a, box, waiting, { value: 1 }));
    assert.deepEqual(await stopped, [0, 0]);
  });

  test("what outlasts the drain is interrupted, says why, and keeps its variables", async () => {
    const [a, b] = (await start(2, 2)).replicas;
    const [running, asking] = [await newSandbox(a), await newSandbox(a)];
    const asked = await asking.execute(`x = 1; ${REFUND}`);
    const calling = await newSandbox(a);
    const called = await calling.execute("crm.read()", { hostFunctions });
    const ending = await startExecuting(a, running, "import time; x = 2; time.sleep(600)");
    assert.equal(await a.stop(), 0);

    const late = ok(await resume(b, calling, called, { value: 1 }));
    for (const { status, error } of [await ending(), ok(await resume(b, asking, asked)), late]) {
      assert.equal(status, "cancelled");
      assert.match(error.message, /server had to stop/);
    }
    assert.equal(await statusOfApproval(b, approvalOf(asked)), "cancelled");
    await assertWhole(b, asking, "1");
    await assertWhole(b, running, "2");
  });

  test("a bucket that is slow to fail is not tried again after the drain", async () => {
    const cluster = await start(0, 1);
    const gateway = await startGateway(cluster.s3.port);
    const a = await cluster.add({ env: { AWS_ENDPOINT_URL: gateway.url } });
    gateway.intercept = refuseUploadsAfter(2000);
    await (await newSandbox(a)).evaluate("x = 1");
    await eventually(() => gateway.requests.some(isUpload));
    assert.equal(await a.stop(), 0);
    // A save has two, and a slow machine may have begun a second in time.
    assert.ok(gateway.requests.filter(isUpload).length <= 4);
    assert.match(a.log(), /is not saved/);
  });

  for (const service of ["bucket", "store"]) {
    test(`it waits for a ${service} that is down, and says so`, async () => {
      const cluster = await start(1, 120);
      const [b] = cluster.replicas;
      const proxy = await startProxy((service === "bucket" ? cluster.s3 : cluster.postgres).port);
      const a = await cluster.add(
        service === "bucket"
          ? { env: { AWS_ENDPOINT_URL: through(proxy, cluster.s3.env.AWS_ENDPOINT_URL) } }
          : { config: { store: through(proxy, cluster.databaseUrl) } },
      );
      const box = await newSandbox(a);
      if (service === "bucket") await proxy.cut();
      await box.evaluate("x = 1");
      await proxy.cut();
      const stopped = a.stop();

      await eventually(() => /cannot be handed over yet/.test(a.log()));
      assert.equal(await attach(b, box.id).state(), "running");
      await proxy.heal();
      assert.equal(await stopped, 0);
      await assertWhole(b, box, "1");
    });
  }
});
