import assert from "node:assert/strict";
import { test } from "node:test";
import { config, refundsNeedApproval } from "../server/scene.mjs";
import { assertFails, openProject, suggested } from "./project.mjs";

function openScripts(t, options) {
  const project = openProject(t, options);
  const run = (code, ...more) => {
    project.write("job.py", code);
    return project.attempt(["run", "job.py", ...more]);
  };
  return { ...project, run, sandboxes: () => project.json(["sandbox", "list"]).items };
}

test("a script runs with its input and files, and leaves no sandbox", (t) => {
  const { run, write, read, sandboxes } = openScripts(t);
  write("input.json", `\ufeff{"name": "'\\"\\\\😀", "more": true}\r\n`);
  write("rows.csv", "1\n2\n");
  const script = `\ufeffif __name__ == "__main__":\r
    print(input["name"], input["more"])\r
    with open("sum", "w") as out: out.write(str(sum(map(int, open("rows.csv")))))\r\n`;
  const { status, stdout } = run(script, "--input=input.json", "--file=rows.csv", "--out=.");
  assert.deepEqual([status, stdout], [0, `'"\\😀 True\n`]);
  assert.equal(read("sum", "utf8"), "3");
  assert.deepEqual(sandboxes(), []);
});

test("a script knows its name, and has no arguments", (t) => {
  const script = "import argparse; argparse.ArgumentParser().parse_args(); print(__file__)";
  assert.equal(openScripts(t).run(script).stdout, "job.py\n");
});

test("it cannot read the folder that it was started in", (t) => {
  const { run, folder } = openScripts(t);
  assertFails(run(`open("${folder}/job.py")`), 1, /FileNotFoundError|PermissionError/);
});

test("errors name the file, and only sys.exit(0) is a success", (t) => {
  const { run, sandboxes } = openScripts(t);
  assertFails(run("x = 1\nx.y"), 1, /File "job\.py", line 2.*AttributeError/s);
  assertFails(run("def f(:"), 1, /File "job\.py", line 1.*SyntaxError/s);
  assertFails(run("raise SystemExit(3)"), 1, /SystemExit: 3/);
  for (const code of ["", "0"]) {
    const { status, stderr } = run(`import sys; sys.exit(${code})`);
    assert.deepEqual([status, stderr], [0, ""]);
  }
  assert.deepEqual(sandboxes(), []);
});

test("--timeout and --memory hold, and JavaScript's options are refused", (t) => {
  const { run, attempt } = openScripts(t);
  assertFails(run("while True: pass", "--timeout", "200ms"), 1, /Timeout/i);
  const hungry = "x = bytearray(300 << 20)";
  assert.equal(run(hungry).status, 0);
  assertFails(run(hungry, "--memory", "128MiB"), 1, /MemoryError/);
  assertFails(run("1", "--memory", "1MiB"), 2, /--memory 1MiB is too little.*64MiB/);
  assert.equal(run("1", "--memory", "64MiB").status, 0);
  assertFails(run("1", "--module"), 2, /not Python/);
  assertFails(attempt(["run", "-", "--out", "."], { input: "" }), 2, /ends in \.py/);
});

test("--json prints a run, with the members of an execution", (t) => {
  const run = JSON.parse(openScripts(t).run("print('a')\n6 * 7", "--json").stdout);
  assert.equal(run.status, "completed");
  assert.deepEqual(run.console, [{ level: "log", text: "a" }]);
  assert.deepEqual([run.stdout, run.result], ["a\n", { "text/plain": "42" }]);
  assert.ok(run.id && run.usage.durationMs > 0);
});

test("Ctrl-C ends the script and its sandbox", async (t) => {
  const { write, start, sandboxes } = openScripts(t);
  write("job.py", "import time; print('begun'); time.sleep(600)");
  const { child, ended, firstOutput } = start(["run", "job.py"]);
  await firstOutput;
  child.kill("SIGINT");
  assert.equal(await ended, "SIGINT");
  assert.deepEqual(sandboxes(), []);
});

test("only a denial by the policy that ends the code exits with 4", (t) => {
  const rules = [{ id: "no", effect: "deny", when: { "tool.name": "refund" } }];
  const { run, succeed, attempt } = openScripts(t, { config, policy: { rules } });
  assertFails(run("shop.refund(amount=5)"), 4, /shop\.refund was denied/);
  assertFails(run("try: shop.refund(amount=5)\nexcept ToolError: 1 / 0"), 1, /ZeroDivision/);
  assertFails(run("raise ToolError('denied', 'RUN_POLICY_DENIED')"), 1, /ToolError/);
  assertFails(run("call_tool('shop.none')"), 1, /no tool/);

  const id = succeed(["sandbox", "create", "--language", "javascript"]);
  assertFails(
    attempt(["sandbox", "exec", id, "-c", "await shop.refund({amount: 5})"]),
    4,
    /denied/,
  );
});

test("a script waits for an approval, and learns of a denial", (t) => {
  const { run, succeed, attempt } = openScripts(t, {
    config,
    policy: { rules: [refundsNeedApproval] },
  });
  const waiting = run("shop.refund(amount=5)");
  assert.equal(waiting.status, 3, waiting.stderr);
  const id = suggested(waiting.stderr, "approvals approve").at(-1);
  succeed(["approvals", "deny", id, "--reason", "too much"]);
  assertFails(attempt(suggested(waiting.stderr, "sandbox resume")), 4, /ToolError.*too much/);
});
