import assert from "node:assert/strict";
import { mkdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { createGuard } from "mantlet";
import { program } from "../support/places.mjs";
import { execute, folder, mantlet, save } from "./support.mjs";

const HEAD = 'schemaVersion: "1"\nmode: enforce\ndefaultEffect: deny\n';
const RULES = `rules:
  - {id: small, effect: allow, when: {arguments.amount: {lessThan: 50}}}
  - {id: never, effect: deny, when: {tool.name: purge}}
`;
const SHOP = save("shop.yaml", HEAD + RULES);

const call = (name, amount) =>
  JSON.stringify({ server: { id: "shop" }, tool: { name }, arguments: { amount } });

function replayed(policy, input) {
  const { stdout, stderr } = mantlet(
    ["policy", "replay", "-", "--json", "--policy", policy],
    input,
  );
  assert.equal(stderr, "");
  return stdout.trimEnd().split("\n").map(JSON.parse);
}

test("init writes a policy that passes its own tests, and replaces one only when forced", () => {
  const cwd = join(folder, "project");
  mkdirSync(cwd);
  const policy = (...args) => execute(program, ["policy", ...args], { cwd });
  assert.match(policy("validate").stderr, /mantlet policy init/);
  assert.equal(policy("init").status, 0);
  assert.equal(readFileSync(join(cwd, "mantlet.yaml"), "utf8"), "policy: policy.yaml\n");
  assert.deepEqual(JSON.parse(policy("validate", "--json").stdout).warnings, []);
  assert.match(policy("test").stdout, /3 of 3 tests passed/);
  assert.equal(policy("init").status, 2);
  assert.equal(policy("init", "--force").status, 0);
});

test("validate fails on an error and passes with a warning, giving the place of each", () => {
  const rule = (when) =>
    save("one.yaml", `${HEAD}rules:\n  - id: a\n    effect: allow\n    when:\n      ${when}\n`);
  const invalid = mantlet(["policy", "validate", rule("tool.name: {matches: '('}")]);
  assert.equal(invalid.status, 2);
  assert.match(invalid.stderr, /one\.yaml:8:28: .*invalid pattern/);
  const doubtful = mantlet(["policy", "validate", rule("tool.nmae: a")]);
  assert.equal(doubtful.status, 0);
  assert.match(doubtful.stderr, /one\.yaml:8:7: .*warning: .*"tool\.name"/);
});

test("test fails if an expectation does", () => {
  const tests = "tests: [{name: purging, action: {tool.name: purge}, expect: {effect: allow}}]";
  const { status, stdout } = mantlet(["policy", "test", save("tested.yaml", HEAD + RULES + tests)]);
  assert.equal(status, 1);
  assert.match(stdout, /FAIL {2}purging\n +expected allow, but got deny by never/);
});

test("replay decides each line in order, and names a bad one", () => {
  const lines = `\uFEFF${call("pay", 1)}\r\n\r\n{"action":${call("purge", 1)}}\r\n${call("pay", 99)}`;
  assert.deepEqual(
    replayed(SHOP, lines).map(({ ruleId }) => ruleId),
    ["small", "never", "policy.default"],
  );
  for (const bad of ["{", "[]"]) {
    const { status, stderr } = mantlet(
      ["policy", "replay", "-", "--policy", SHOP],
      `${lines}\n${bad}`,
    );
    assert.equal(status, 2);
    assert.match(stderr, /line 5 is not an action/);
  }
});

test("a required lockfile is found beside the policy", () => {
  mkdirSync(join(folder, "locked"));
  const policy = save(
    "locked/dvar.yaml",
    `${HEAD}integrity: {requireLockfile: true, onUnknownServer: deny}`,
  );
  assert.equal(replayed(policy, call("pay"))[0].ruleId, "system.lockfile_required");
  const lockfile = { lockfileVersion: "1", generatedAt: new Date(0), servers: [] };
  save("locked/dvar.lock.json", JSON.stringify(lockfile));
  assert.equal(replayed(policy, call("pay"))[0].ruleId, "system.unknown_server");
});

test("explain shows each condition, and no control character", () => {
  const { stdout } = mantlet(["policy", "explain", "--policy", SHOP, call("pay\u009b", "1")]);
  assert.match(stdout, /^deny by policy\.default/);
  assert.match(stdout, /false +tool\.name equals "purge": it is "pay\\u009b"/);
  assert.match(stdout, /undecidable arguments\.amount lessThan 50: it is "1"/);
});

test("explain refuses the dotted keys of a test, which no rule would see", () => {
  const explain = (action) =>
    mantlet(["policy", "explain", action, "--policy", save("dotted.yaml", HEAD + RULES)]);
  assert.match(explain('{"tool.name": "look"}').stderr, /no dotted keys/);
  assert.equal(explain('{"tool": {"name": "look"}}').status, 0);
});

test("suggest allows what was seen, unless a rule denied it", () => {
  const seen = [call("pay", 1), call("look"), call("purge")].join("\n");
  const { stdout, stderr } = mantlet(["policy", "suggest", "-", "--policy", SHOP], seen);
  assert.match(stderr, /purge of shop: denied by never/);
  const decisions = replayed(save("draft.yaml", stdout), `${seen}\n${call("other", 1)}`);
  assert.deepEqual(
    decisions.map(({ effect }) => effect),
    ["allow", "allow", "deny", "deny"],
  );
});

test("suggest learns from what monitor mode wrote to the audit log", async () => {
  const policy = save("monitored.yaml", HEAD.replace("enforce", "monitor") + RULES);
  const state = join(folder, "monitored");
  process.env.MANTLET_STATE_DIR = state;
  const guard = await createGuard({ policyPath: join(folder, policy) });
  delete process.env.MANTLET_STATE_DIR;
  const seen = [call("look"), call("purge")];
  for (const action of seen) await guard.authorize(JSON.parse(action));

  const { stdout } = mantlet(["policy", "suggest", "--policy", policy, "--state-dir", state]);
  const decisions = replayed(save("learned.yaml", stdout), [...seen, call("pay", 1)].join("\n"));
  assert.deepEqual(
    decisions.map(({ effect }) => effect),
    ["allow", "deny", "deny"],
  );
});

test("a path that is written as nested mappings gets the dotted form as its remedy", () => {
  const nested = save(
    "nested.yaml",
    `${HEAD}rules: [{id: a, effect: deny, when: {tool: {name: x}}}]`,
  );
  assert.match(mantlet(["policy", "validate", nested]).stderr, /with dots, as tool\.name/);
});
