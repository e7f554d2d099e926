import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { test } from "node:test";
import { eventuallyPasses } from "../node/support/waiting.mjs";
import { newFolder } from "../support/folders.mjs";
import { program } from "../support/places.mjs";
import { execute } from "./support.mjs";

const POLICY = `schemaVersion: "1"
mode: enforce
defaultEffect: deny
rules:
  - {id: say, effect: allow, when: {tool.name: say}}
  - {id: pay, effect: require_approval, when: {tool.name: pay}, approval: {approvers: [manager]}}
`;
const CONFIG = `policy: policy.yaml
context: {principal: {id: ops, type: service}}
commands:
  desk:
    say:
      command: /bin/echo
      args: ["{text}"]
      inputSchema: {type: object, properties: {text: {type: string}}, required: [text]}
    pay: {command: /bin/sh, args: [-c, "echo paid >> ledger"], write: [.]}
    purge: {command: /bin/true}
`;
const PAY = "console.log('asking'); await desk.pay({cents: input}); return 'done';";

function createProject(config = CONFIG, env = {}) {
  const cwd = newFolder();
  writeFileSync(join(cwd, "policy.yaml"), POLICY);
  writeFileSync(join(cwd, "mantlet.yaml"), config);
  writeFileSync(join(cwd, "input.json"), "700");
  const mantlet = (args, input) =>
    execute(program, args, {
      cwd,
      input,
      env: { ...process.env, ...env },
    });
  const json = (args, input) => JSON.parse(mantlet([...args, "--json"], input).stdout);
  const ledger = () =>
    existsSync(join(cwd, "ledger")) ? readFileSync(join(cwd, "ledger"), "utf8") : "";
  const waitingRun = () => json(["run", "-", "--input", "input.json"], PAY);
  return { cwd, mantlet, json, ledger, waitingRun };
}

test("a program calls the configured commands, as far as the policy lets it", () => {
  const { mantlet, json } = createProject();
  assert.deepEqual(json(["run", "-"], "return await desk.say({text: 'hi'});").value, {
    exitCode: 0,
    stdout: "hi\n",
    stderr: "",
  });
  for (const [source, reason] of [
    ["await desk.purge();", /policy\.no_matching_allow/],
    ["await desk.say({text: 1});", /argument\.schema_invalid/],
  ]) {
    const { status, stderr } = mantlet(["run", "-"], source);
    assert.equal(status, 4);
    assert.match(stderr, reason);
  }
});

test("a run waits, is approved by another command, and is resumed once by a third", () => {
  const { mantlet, json, ledger } = createProject();
  const waiting = mantlet(["run", "-", "--input", "input.json"], PAY);
  assert.equal(waiting.status, 3);
  const [{ id, runId, tool }] = json(["approvals", "list"]).items;
  assert.equal(tool, "desk.pay");
  assert.ok(waiting.stderr.includes(`mantlet approvals approve ${id}`));
  assert.match(
    mantlet(["approvals", "list"]).stdout,
    /desk\.pay +ops +pay +approval +\{"cents":700\}/,
  );
  assert.match(mantlet(["runs", "list"]).stdout, /interrupted .* waits at desk\.pay/);
  assert.equal(mantlet(["runs", "resume", runId]).status, 3);

  assert.equal(mantlet(["approvals", "approve", id]).status, 0);
  assert.equal(mantlet(["approvals", "deny", id]).status, 1);
  const resumed = mantlet(["runs", "resume", runId]);
  assert.deepEqual([resumed.status, resumed.stdout, resumed.stderr], [0, '"done"\n', ""]);
  assert.equal(mantlet(["runs", "resume", runId]).status, 1);
  assert.equal(ledger(), "paid\n");
  assert.equal(json(["runs", "show", runId]).value, "done");
  assert.equal(mantlet(["audit", "verify"]).status, 0);
});

test("a denial ends the run with exit code 4 and the reason", () => {
  const { mantlet, ledger, waitingRun } = createProject();
  const { id, interruptions } = waitingRun();
  mantlet(["approvals", "deny", interruptions[0].payload.approvalId, "--reason", "No invoice."]);
  const { status, stderr } = mantlet(["runs", "resume", id]);
  assert.equal(status, 4);
  assert.match(stderr, /No invoice\./);
  assert.equal(ledger(), "");
});

test("whoever decides under a name is held to the rule's approvers", () => {
  const { mantlet, waitingRun } = createProject();
  const approve = ["approvals", "approve", waitingRun().interruptions[0].payload.approvalId];
  assert.match(mantlet([...approve, "--as", "lee"]).stderr, /roles \["manager"\]/);
  assert.match(mantlet([...approve, "--as", "ops", "--role", "manager"]).stderr, /who asked/);
  assert.equal(mantlet([...approve, "--as", "lee", "--role", "manager"]).status, 0);
});

test("a cancelled run leaves the inbox, and other projects never saw it", () => {
  const { mantlet, json, waitingRun } = createProject();
  const { id } = waitingRun();
  assert.deepEqual(createProject().json(["runs", "list"]).items, []);
  assert.equal(json(["runs", "cancel", id]).status, "cancelled");
  assert.deepEqual(json(["approvals", "list"]).items, []);
  assert.match(mantlet(["runs", "resume", id]).stderr, /cancelled/);
});

test("Ctrl-C cancels a resumed run, and ends the command by that signal", async () => {
  const { cwd, mantlet, json, ledger } = createProject();
  const { id, interruptions } = json(["run", "-"], "await desk.pay(); for (;;);");
  mantlet(["approvals", "approve", interruptions[0].payload.approvalId]);
  const child = spawn(program, ["runs", "resume", id], { cwd });
  await eventuallyPasses(() => assert.equal(ledger(), "paid\n"));
  child.kill("SIGINT");
  assert.deepEqual(await once(child, "close"), [null, "SIGINT"]);
  assert.equal(json(["runs", "show", id]).status, "cancelled");
});

test("a value from the environment reaches its command, and neither the program nor the store", () => {
  const value = "plain words that no pattern knows";
  const config = `commands:\n  desk:\n    say: {command: /bin/echo, args: ["\${DESK_TOKEN}"]}\n`;
  const { cwd, json } = createProject(config, { DESK_TOKEN: value });
  const run = json(["run", "-", "--state-dir", "state"], "return btoa((await desk.say()).stdout);");
  assert.equal(atob(run.value), "[REDACTED]\n");
  for (const name of readdirSync(join(cwd, "state"))) {
    assert.ok(!readFileSync(join(cwd, "state", name), "latin1").includes(value));
  }
});

test("a bad configuration or policy runs nothing, and says where it is wrong", () => {
  for (const [config, message] of [
    ["polcy: policy.yaml\n", /mantlet\.yaml:1:1.*policy/],
    ["policy: missing.yaml\n", /missing\.yaml/],
    ["policy:\n", /mantlet\.yaml:1/],
    ["limits: {timeoutMs: -1}\n", /mantlet\.yaml:1:\d+.*timeoutMs/],
    [`secretKey: \${NO_SUCH_VARIABLE}\n`, /NO_SUCH_VARIABLE is not set/],
    ["commands: {my-tools: {x: {command: /bin/true}}}\n", /mantlet\.yaml:1:\d+.*my-tools/],
  ]) {
    const { status, stdout, stderr } = createProject(config).mantlet(["run", "-"], "return 1;");
    assert.deepEqual([status, stdout], [2, ""], config);
    assert.match(stderr, message);
  }
});

test("a configuration with a byte order mark, CRLF and empty lines is the same", () => {
  const { json } = createProject(`\uFEFF\r\n${CONFIG.replaceAll("\n", "\r\n\r\n")}`);
  assert.equal(json(["run", "-"], "return (await desk.say({text: 'hi'})).stdout;").value, "hi\n");
});

const PUSH = `policy: policy.yaml
tools: {wipe: {capabilities: [data.delete]}}
commands:
  git:
    push: {command: /bin/echo, args: ["{branch}"], inputSchema: {properties: {branch: {default: main}}}}
    wipe: {command: /bin/true}
`;

function createProjectDenying(when) {
  const project = createProject(PUSH);
  const rules = [{ id: "no", effect: "deny", when }];
  const policy = { schemaVersion: "1", mode: "enforce", defaultEffect: "allow", rules };
  writeFileSync(join(project.cwd, "policy.yaml"), JSON.stringify(policy));
  return project;
}

test("the policy sees the value that a command gets, also if that is a default", () => {
  const push = ({ json }, input) => json(["run", "-"], `return await git.push(${input});`);
  const guarded = createProjectDenying({ "arguments.branch": "main" });
  for (const input of ["", "{}", "{branch: null}", "{branch: 'main'}"]) {
    assert.equal(push(guarded, input).error.code, "RUN_POLICY_DENIED", input);
  }
  assert.match(push(guarded, "{branch: ['main']}").error.message, /is an array/);
  assert.equal(push(guarded, "{branch: 'dev'}").value.stdout, "dev\n");
  assert.equal(
    push(createProjectDenying({ "arguments.branch": "dev" }), "").value.stdout,
    "main\n",
  );
});

test("what `tools` says under a bare name applies to a command", () => {
  const { mantlet } = createProjectDenying({
    "tool.capabilities": { containsAny: ["data.delete"] },
  });
  assert.equal(mantlet(["run", "-"], "await git.wipe();").status, 4);
  assert.equal(mantlet(["run", "-"], "await git.push();").status, 0);
});

test("validate warns of a tool's name that has its namespace or a star in it", () => {
  const warnings = (name) =>
    createProjectDenying({ "tool.name": name }).mantlet(["policy", "validate"]).stderr;
  assert.match(warnings("git.push"), /no "git\." in .* write tool\.namespace: git/);
  assert.match(warnings(["wipe", "delete_*"]), /no wildcard/);
  assert.equal(warnings(["push", "billing.refund"]), "");
  assert.match(warnings({ matches: "^git\\.push" }), /no "git\." in/);
  assert.equal(warnings({ matches: "^git.*" }), "");
});

test("a policy that the configuration does not name is pointed out", () => {
  const { mantlet } = createProject(CONFIG.replace("policy: policy.yaml", ""));
  assert.match(mantlet(["run", "-"], "").stderr, /policy\.yaml does not apply/);
  assert.match(mantlet(["policy", "validate"]).stderr, /policy\.yaml does not apply/);
  assert.match(createProject().mantlet(["run", "-"], "").stderr, /^mantlet: run \w+\n$/);
});

test("the key is needed only by what seals or verifies", () => {
  const { mantlet } = createProject(`${CONFIG}secretKey: \${NO_SUCH_VARIABLE}\n`);
  assert.equal(mantlet(["policy", "validate"]).status, 0);
  assert.equal(mantlet(["audit", "tail"]).status, 0);
  assert.match(mantlet(["run", "-"], "").stderr, /NO_SUCH_VARIABLE is not set/);
});

test("~ is the home folder, and a missing approval names the store", () => {
  const HOME = newFolder();
  const { mantlet } = createProject("store: ~/m.db\n", { HOME });
  assert.ok(mantlet(["approvals", "approve", "7"]).stderr.includes(join(HOME, "m.db")));
});

test("suggest learns from an exported audit log, and replay says why it cannot", () => {
  const { mantlet, json } = createProject();
  mantlet(["run", "-"], "await desk.say({text: 'hi'});");
  const log = mantlet(["audit", "tail", "--json"]).stdout;
  assert.deepEqual(json(["policy", "suggest", "-"], log), json(["policy", "suggest"]));
  assert.match(mantlet(["policy", "replay", "-"], log).stderr, /Line 1 is an entry of the audit/);
});

test("the commands that a waiting run prints can be pasted, whatever its state folder", () => {
  const { cwd, mantlet, ledger } = createProject();
  const { stderr } = mantlet(["run", "-", "--state-dir", "kim's $state"], "await desk.pay();");
  const env = { ...process.env, PATH: `${dirname(program)}:${process.env.PATH}` };
  for (const command of stderr.match(/mantlet (approvals|runs) .*/g)) {
    assert.equal(execute("/bin/sh", ["-c", command], { cwd, env }).status, 0, command);
  }
  assert.equal(ledger(), "paid\n");
});
