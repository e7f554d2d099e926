// What the server says of a configuration that is valid, and yet not what was meant.

import assert from "node:assert/strict";
import { readFileSync, renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { eventually, ok, startServer } from "./support.mjs";

const linesWith = (server, text) =>
  server
    .log()
    .split("\n")
    .filter((line) => line.includes(text));

test("each change of the policy file gets one warning, and takes a restart", async () => {
  const server = await startServer({ policy: {} });
  const path = join(server.folder, "policy.yaml");
  const loaded = readFileSync(path, "utf8");
  const warnings = () => linesWith(server, "a restart applies");
  function replace(text) {
    writeFileSync(`${path}.new`, text);
    renameSync(`${path}.new`, path);
  }

  replace(loaded.replace("allow", "deny"));
  await eventually(() => warnings().length > 0);
  assert.equal(ok(await server.get("/v1/policy")).defaultEffect, "allow");
  replace("mode: [");
  await eventually(() => linesWith(server, "would not load").length > 0);
  await server.stop();
  assert.equal(warnings().length, 2);

  replace(loaded.replace("allow", "deny"));
  const next = await server.startAgain();
  assert.equal(ok(await next.get("/v1/policy")).defaultEffect, "deny");
});

test("a retry with no key and a mistyped namespace get warnings, and nothing else does", async () => {
  const url = "https://orders.example/";
  const orders = {
    refund: { method: "POST", url },
    amend: { method: "PATCH", url },
    keyed: { method: "POST", url, headers: { "Idempotency-Key": "{idempotencyKey}" } },
    replace: { method: "PUT", url },
    once: { method: "POST", url },
  };
  const names = "orders.refund amend orders.keyed orders.replace orders.own crm.find order.once";
  const tools = Object.fromEntries(names.split(" ").map((name) => [name, { idempotent: true }]));
  const server = await startServer({ config: { http: { orders }, tools } });
  await eventually(() => linesWith(server, "did you mean").length > 0);

  const keyless = linesWith(server, "{idempotencyKey}");
  assert.deepEqual(
    keyless.map((line) => /orders\.(\w+)/.exec(line)[1]),
    ["refund", "amend"],
  );
  assert.match(linesWith(server, "did you mean").join("\n"), /^.*order\.once.*orders\.once.*$/);
});
