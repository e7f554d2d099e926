// Keeps every kind of the addon's background work going, and says when each has been done once.

import { isMainThread, parentPort } from "node:worker_threads";
import { createGuard, createRunner, inspectExecutable } from "mantlet";

const policy = { schemaVersion: "1", mode: "enforce", defaultEffect: "allow", rules: [] };
const context = { principal: { id: "kim", type: "user" }, agent: { id: "a" }, environment: "test" };
const guard = await createGuard({ policy, context, store: ":memory:" });
const runner = createRunner({ guard });
const jobs = [
  () => runner.run({ source: "await api.one();", hostFunctions: { api: { one: () => 1 } } }),
  () => guard.approvals.list(),
  () => guard.approvals.approve("unknown").catch(() => {}),
  () => guard.audit.verify(),
  () => inspectExecutable("/bin/sh"),
];

async function repeat(job) {
  for (;;) await job();
}

await Promise.all(jobs.map((job) => job()));
for (const job of [...jobs, ...jobs]) repeat(job);
if (isMainThread) setTimeout(() => process.exit(0), 5);
else parentPort.postMessage("busy");
