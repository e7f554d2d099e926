import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { test } from "node:test";
import { folder, mantlet, save } from "./support.mjs";

test("validate reads ./mantlet.yaml, and starts and stores nothing", () => {
  assert.match(mantlet(["config", "validate"]).stderr, /mantlet\.yaml: No such file/);
  save("mantlet.yaml", "store: runs.db\nmcpServers: {a: {command: touch, args: [started]}}\n");
  const { status, stdout } = mantlet(["config", "validate"]);
  assert.deepEqual({ status, stdout }, { status: 0, stdout: "mantlet.yaml is valid.\n" });
  for (const name of ["runs.db", "started", "state"]) {
    assert.equal(existsSync(`${folder}/${name}`), false, name);
  }
});

test("validate names the first mistake of each file, also in what only a server reads", () => {
  save("rules.yaml", 'schemaVersion: "1"\nmode: enforec\n');
  const { status, stdout, stderr } = mantlet([
    ...["config", "validate"],
    save("a.yaml", "retention:\n  run: 30d\n"),
    save("b.yaml", "policy: rules.yaml\n"),
    save("c.yaml", `mcpServers: {a: {command: cat, env: {A: "\${UNSET_IN_TEST}"}}}\n`),
    save("d.yaml", ""),
  ]);
  assert.deepEqual({ status, stdout }, { status: 2, stdout: "d.yaml is valid.\n" });
  assert.match(stderr, /a\.yaml:2:3: .*did you mean "runs"/);
  assert.match(stderr, /rules\.yaml:2:7: .*did you mean "enforce"/);
  assert.match(stderr, /c\.yaml:1:.*UNSET_IN_TEST is not set/);
});

test("a pasted code fence is named, and so is the place of an empty envFile, once", () => {
  const complaintOf = (text) => mantlet(["config", "validate", save("e.yaml", text)]).stderr;
  assert.match(complaintOf("```yaml\nleaseSeconds: 5\n```\n"), /e\.yaml:1:1: .*code fence/);
  assert.match(complaintOf("leaseSeconds: 5\n```\n"), /e\.yaml:2:1: .*code fence/);
  const complaint = complaintOf('mcpServers: {a: {command: cat, envFile: ""}}');
  assert.match(
    complaint,
    /^mantlet: e\.yaml:1:\d+: mcpServers\.a\.envFile: A path cannot be empty/,
  );
});
