import assert from "node:assert/strict";
import { test } from "node:test";
import { mantlet, save } from "./support.mjs";

test("the result goes to stdout and the console to stderr", () => {
  const file = save(
    "sum.ts",
    "const n: number[] = input.n; console.log('adding'); return n[0] + n[1]",
  );
  const { status, stdout, stderr } = mantlet([
    "run",
    file,
    "--input",
    save("in.json", '{"n":[1,2]}'),
  ]);
  assert.deepEqual({ status, stdout, stderr }, { status: 0, stdout: "3\n", stderr: "adding\n" });
});

test("a program can come from standard input, and may be a module", () => {
  assert.equal(mantlet(["run", "-"], "return 'hi'").stdout, '"hi"\n');
  assert.equal(mantlet(["run", "-", "--module"], "export const a = 1").status, 0);
  assert.equal(mantlet(["run", "-"], "export const a = 1").status, 1);
});

test("--json prints a Run, before or after the command", () => {
  for (const args of [
    ["--json", "run", "-"],
    ["run", "-", "--json"],
  ]) {
    const { id, usage, ...run } = JSON.parse(mantlet(args, "console.warn(1); return [2]").stdout);
    assert.match(id, /^[0-9a-f]{32}$/);
    assert.equal(usage.calls, 0);
    assert.deepEqual(run, {
      status: "completed",
      value: [2],
      console: [{ level: "warn", text: "1" }],
    });
  }
  const { status, stdout } = mantlet(["run", "-", "--json"], "throw new RangeError('no')");
  const { error } = JSON.parse(stdout);
  assert.deepEqual([status, error.code, error.name], [1, "RUN_USER_SOURCE_ERROR", "RangeError"]);
});

test("an error shows the source line, however the file was saved", () => {
  const source = "enum E { A }\n\nconst order: any = null;\nreturn order.total;\n";
  const clean = mantlet(["run", save("job.ts", source)]);
  assert.equal(clean.status, 1);
  assert.match(clean.stderr, /^TypeError: .*\n\n {2}4 \| return order\.total;\n.*\^\n.*job\.ts:4:/);
  const saved = mantlet(["run", save("job.ts", `\ufeff${source.replaceAll("\n", "\r\n")}\r\n`)]);
  assert.equal(saved.stderr, clean.stderr);
});

test("limits hold when given, and not otherwise", () => {
  const pairs = [
    [["--timeout", "50ms"], "await new Promise(r => setTimeout(r, 300))", /RunTimeoutError/],
    [["--memory", "8MiB"], "new Uint8Array(2 ** 24)", /out of memory/],
    [["--limit", "maxResultBytes=10"], "return 'x'.repeat(20)", /10 byte size limit/],
  ];
  for (const [options, source, error] of pairs) {
    assert.equal(mantlet(["run", "-"], source).status, 0);
    const limited = mantlet(["run", ...options, "-"], source);
    assert.equal(limited.status, 1);
    assert.match(limited.stderr, error);
  }
});

test("nothing that a program prints can drive the terminal", () => {
  const source =
    "const t = '\\x1b[2J\\x9b'; console.log(t); if (input) throw new Error(t); return t";
  for (const options of [[], ["--json"], ["--input", save("true.json", "true")]]) {
    const { stdout, stderr } = mantlet(["run", "-", ...options], source);
    assert.match(stdout + stderr, /\\u001b\[2J\\u009b/);
    assert.ok(![..."\x1b\x9b"].some((control) => (stdout + stderr).includes(control)));
  }
});

test("bad usage exits with 2 and names the cause", () => {
  const file = save("ok.js", "return 1");
  const cases = [
    [["run", "absent.js"], /absent\.js: No such file/],
    [["run", "."], /Is a directory/],
    [["run", "/dev/zero"], /larger than 262144 bytes.*maxSourceBytes/],
    [["run", save("wide.js", Buffer.from("\ufeffreturn 1", "utf16le"))], /save it as UTF-8/],
    [["run", file, "--input", save("bad.json", '{\n"a": }')], /bad\.json is not JSON.*line 2/],
    [["run", file, "--timeout", "10"], /with its unit/],
    [["run", file, "--memory", "0"], /--memory.*positive/],
    [["run", file, "--limit", "maxResultByte=1"], /Did you mean maxResultBytes/],
    [["run", file, "--timeot", "1s"], /Did you mean --timeout/],
    [["run"], /FILE is required/],
    [["docter"], /Did you mean doctor/],
  ];
  for (const [args, message] of cases) {
    const { status, stdout, stderr } = mantlet(args);
    assert.deepEqual({ status, stdout }, { status: 2, stdout: "" }, args.join(" "));
    assert.match(stderr, message);
  }
});
