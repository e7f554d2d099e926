import assert from "node:assert/strict";
import { existsSync, rmSync } from "node:fs";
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

test("validate warns of rules that would never match, and of no others", () => {
  const warningsFor = (when) => {
    const rules = [{ id: "no-wipe", effect: "deny", when }];
    const policy = { schemaVersion: "1", mode: "enforce", defaultEffect: "allow", rules };
    save("wipe.json", JSON.stringify(policy));
    const config = save("wipe.yaml", "policy: wipe.json\nmcpServers: {tiny: {command: cat}}\n");
    const { status, stderr } = mantlet(["config", "validate", config]);
    assert.equal(status, 0);
    return stderr;
  };
  assert.match(warningsFor({ "tool.nmae": "wipe" }), /warning: .*did you mean "tool\.name"/);
  assert.match(warningsFor({ "tool.name": "tiny.wipe" }), /warning: .*write tool\.namespace: tiny/);
  assert.equal(warningsFor({ "server.id": "tiny", "tool.name": "wipe" }), "");
});

test("a word that is no slip gets the choices, and no guess", () => {
  const rules = "rules: [{id: a, effect: block}]";
  save("block.yaml", `schemaVersion: "1"\nmode: enforce\ndefaultEffect: deny\n${rules}\n`);
  assert.match(mantlet(["policy", "validate", "block.yaml"]).stderr, /but found "block"\n/);
  const { stderr } = mantlet(["config", "validate", save("stray.yaml", "github: {}\n")]);
  assert.match(stderr, /unknown key "github"; expected .*"mcpServers"/);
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

test("a mantlet.yml that is not read is pointed out", () => {
  rmSync(`${folder}/mantlet.yaml`, { force: true });
  const run = () => mantlet(["run", save("one.js", "return 1")]).stderr;
  assert.doesNotMatch(run(), /mantlet\.yml/);
  save("mantlet.yml", "{}");
  assert.match(run(), /mantlet\.yml is not read/);
  for (const command of ["approvals list", "config validate", "policy init"]) {
    assert.equal(mantlet(command.split(" ")).stderr.match(/is not read/g)?.length, 1, command);
  }
});

test("the configuration is not taken for a policy", () => {
  save("mantlet.yaml", "{}");
  const { status, stderr } = mantlet(["policy", "validate", "mantlet.yaml"]);
  assert.equal(status, 2);
  assert.match(stderr, /mantlet\.yaml is the configuration/);
});
