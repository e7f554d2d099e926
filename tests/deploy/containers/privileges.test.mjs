// Sandboxes work with two privileges, and say what is wrong without any part of either.

import assert from "node:assert/strict";
import { test } from "node:test";
import { assertRefused, ok } from "../../server/support.mjs";
import { assertRunsWork, evaluate, startMantlet } from "../support/image.mjs";
import { defaultProfile, ourProfile } from "../support/profiles.mjs";

const privileges = { seccomp: ourProfile, isProcUnmasked: true };

const isForSandboxes = (rule) => rule.comment.startsWith("For sandboxes");
const callsForSandboxes = ourProfile.syscalls.filter(isForSandboxes).flatMap((rule) => rule.names);

function profileWithout(call) {
  const reduce = (rule) => ({ ...rule, names: rule.names.filter((name) => name !== call) });
  const rules = ourProfile.syscalls.map((rule) => (isForSandboxes(rule) ? reduce(rule) : rule));
  return { ...ourProfile, syscalls: rules.filter((rule) => rule.names.length > 0) };
}

async function assertOnlyRunsWork(changes, cause) {
  const server = await startMantlet({ ...privileges, ...changes });
  await assertRunsWork(server);
  const refusal = await server.post("/v1/sandboxes", { language: "javascript" });
  assertRefused(refusal, 503, "sandbox.unavailable", cause);
  await server.kill();
}

const ANALYSIS = `
import concurrent.futures, multiprocessing, subprocess
import matplotlib.pyplot as plt, pandas as pd
pd.DataFrame({"amount": [20, 22]}).to_excel("sales.xlsx")
sales = pd.read_excel("sales.xlsx")
sales.plot().figure.savefig("sales.png")
with multiprocessing.get_context("fork").Pool(2) as pool: assert pool.map(abs, [-1]) == [1]
with concurrent.futures.ThreadPoolExecutor() as threads: assert threads.submit(abs, -1).result()
del pool, threads
subprocess.check_output(["ls"], text=True).split()
`;

test("with the profile and an unmasked /proc, sandboxes work and wake", async () => {
  const server = await startMantlet(privileges);
  const python = ok(await server.post("/v1/sandboxes", {}));
  assert.equal(await evaluate(server, python, ANALYSIS), "['sales.png', 'sales.xlsx']");
  ok(await server.post(`/v1/sandboxes/${python.id}/hibernate`, {}));
  assert.equal(await evaluate(server, python, "int(sales.amount.sum())"), "42");

  const javascript = ok(await server.post("/v1/sandboxes", { language: "javascript" }));
  assert.equal(await evaluate(server, javascript, "6 * 7"), "42");

  const seen = "import os; [os.path.exists(p) for p in ('/opt/python/bin', '/var/lib/mantlet')]";
  assert.equal(await evaluate(server, python, seen), "[True, False]");
  await assert.rejects(server.exec(["unshare", "--user", "true"]), /not implemented/);
  assert.equal(await server.stop(), 0);
});

test("under a default profile, only runs work", () =>
  assertOnlyRunsWork({ seccomp: defaultProfile }, /creating namespaces/));

test("with a masked /proc, only runs work", () =>
  assertOnlyRunsWork({ isProcUnmasked: false }, /\/proc, parts of which a container may have/));

test("a user namespace around the container does not make up for the masks", () =>
  assertOnlyRunsWork(
    { isProcUnmasked: false, firstId: 1_000_000, env: { MANTLET_STATE_DIR: "/dev/shm/state" } },
    /\/proc, parts of which a container may have/,
  ));

for (const call of callsForSandboxes) {
  test(`sandboxes need ${call}`, () =>
    assertOnlyRunsWork({ seccomp: profileWithout(call) }, /not implemented/));
}

test("the profile allows no other call that Docker's default does not", () => {
  const isAllowed = (rule) => rule.action === "SCMP_ACT_ALLOW";
  const namesOf = (rules) => new Set(rules.filter(isAllowed).flatMap((rule) => rule.names));
  const others = namesOf(ourProfile.syscalls.filter((rule) => !isForSandboxes(rule)));
  assert.deepEqual(others.difference(namesOf(defaultProfile.syscalls)), new Set());
});
