// The pods that the chart describes, at work on PostgreSQL and S3.

import assert from "node:assert/strict";
import { after, test } from "node:test";
import { secretKey, sharedPostgres, sharedS3, through } from "../../cluster/replicas.mjs";
import { startProxy } from "../../cluster/services.mjs";
import { adminToken, assertRefused, eventually, ok } from "../../server/support.mjs";
import { render } from "../support/helm.mjs";
import { assertRunsWork, emptyFolder, evaluate } from "../support/image.mjs";
import { gateway, offerPort } from "../support/network.mjs";
import { startPod } from "../support/pod.mjs";

const [postgres, s3] = await Promise.all([sharedPostgres(), sharedS3()]);
const wayToPostgres = await startProxy(postgres.port);
after(() => wayToPostgres.close());
await Promise.all([offerPort(wayToPostgres.port), offerPort(s3.port)]);

const fromPods = (url) => Object.assign(new URL(url), { hostname: gateway.IPv4 }).href;
const keys = { MANTLET_TOKEN: adminToken, MANTLET_SECRET_KEY: secretKey };

async function newSecrets() {
  const DATABASE_URL = fromPods(through(wayToPostgres, await postgres.newDatabase()));
  const { AWS_ACCESS_KEY_ID, AWS_SECRET_ACCESS_KEY } = s3.env;
  return { secrets: { ...keys, DATABASE_URL, AWS_ACCESS_KEY_ID, AWS_SECRET_ACCESS_KEY } };
}

async function startTwo(values) {
  const objects = await render(values);
  const terms = { secrets: await newSecrets(), family: values.ipFamily };
  return Promise.all([startPod(objects, terms), startPod(objects, terms)]);
}

test("restricted pods share runs, obey the policy, and are unready without the database", async () => {
  const rules = [{ id: "no-removal", effect: "deny", when: { "tool.name": "remove" } }];
  const [first, second] = await startTwo({
    policy: { schemaVersion: "1", mode: "enforce", defaultEffect: "allow", rules },
    config: { context: { environment: 'é "😀" <&>\n' } },
  });
  const call = async (name) => {
    const run = { source: `return ${name}({})`, hostFunctions: [name] };
    return ok(await first.post("/v1/runs", run));
  };
  assert.equal((await call("orders.remove")).status, "failed");
  const { id, interruptions } = await call("orders.find");
  const resolutions = [{ interruptionId: interruptions[0].id, value: "found" }];
  assert.equal(ok(await second.post(`/v1/runs/${id}/resume`, { resolutions })).value, "found");
  assertRefused(await first.post("/v1/sandboxes", {}), 503, "sandbox.unavailable", /namespaces/);

  await wayToPostgres.cut();
  await eventually(async () => (await first.probe("readiness")) === 503);
  assert.equal(await first.probe("liveness"), 200);
  await wayToPostgres.heal();
  await eventually(async () => (await first.probe("readiness")) === 200);
});

for (const [ipFamily, language, keep] of [
  ["IPv4", "python", "kept = 41"],
  ["IPv6", "javascript", "let kept = 41"],
]) {
  test(`pods on ${ipFamily} forward to a sandbox's owner, and take over when it stops`, async () => {
    const url = await s3.newBucket();
    const [owner, other] = await startTwo({
      ipFamily,
      sandboxes: { enabled: true },
      snapshots: { url, endpoint: fromPods(s3.env.AWS_ENDPOINT_URL), region: s3.env.AWS_REGION },
      shutdown: { delaySeconds: 2 },
      config: { sandbox: { preload: [] } },
    });
    const sandbox = ok(await owner.post("/v1/sandboxes", { language }));
    await evaluate(owner, sandbox, keep);
    await evaluate(other, sandbox, "kept += 1");
    const hasSandbox = async (pod) =>
      /warden/.test(await pod.exec(["sh", "-c", "cat /proc/*/comm; :"]));
    assert.deepEqual([await hasSandbox(owner), await hasSandbox(other)], [true, false]);

    const stopped = owner.stop();
    await eventually(async () => (await owner.probe("readiness")) === 503);
    assert.equal(await stopped, 0, owner.log());
    assert.equal(await evaluate(other, sandbox, "kept"), "42");
    assert.notDeepEqual(await s3.list(url), []);
  });
}

test("a pod on SQLite leaves its runs and sandboxes to the next, on its claim", async () => {
  const objects = await render({
    store: "sqlite",
    replicas: 1,
    existingClaim: "state",
    sandboxes: { enabled: true },
    shutdown: { delaySeconds: 0 },
  });
  assert.deepEqual(objects.Deployment.spec.strategy, { type: "Recreate" });
  const terms = { secrets: { secrets: keys }, claims: { state: emptyFolder().source } };
  const first = await startPod(objects, terms);
  await assertRunsWork(first);
  const sandbox = ok(await first.post("/v1/sandboxes", { language: "javascript" }));
  await evaluate(first, sandbox, "const kept = 42");
  assert.equal(await first.stop(), 0);

  const second = await startPod(objects, terms);
  assert.equal(ok(await second.get("/v1/runs")).items.length, 1);
  assert.equal(await evaluate(second, sandbox, "kept"), "42");
});
