import assert from "node:assert/strict";
import { posix } from "node:path";
import { test } from "node:test";
import { getHostFunctionContext, RunError, RunProtocolError } from "mantlet";
import { api, hostFunctions, recordingApi } from "./support/api.mjs";
import { answering, caughtBy, failureOf, resultOf, suspensionOf } from "./support/runs.mjs";

function loaderOf(modules) {
  const loaded = [];
  function load(name) {
    loaded.push(name);
    if (!Object.hasOwn(modules, name)) throw new Error(`No ${name} in the private folder.`);
    return modules[name];
  }
  return { loaded, moduleLoader: { load, identity: "modules-v1" } };
}

/** A module has no result, so it reports one through `api.echo`. */
async function reportOf(source, input) {
  const { calls, hostFunctions } = recordingApi();
  assert.equal(await resultOf(source, { hostFunctions, ...input }), undefined);
  return calls.at(-1)[1];
}

test("with a loader the source is a module, and imports work", async () => {
  const { moduleLoader } = loaderOf({ money: "export const cents = 100; export default 'USD';" });
  const source = "import unit, { cents } from 'money'; await api.echo([cents, unit]);";
  assert.deepEqual(await reportOf(source, { moduleLoader }), [100, "USD"]);
  assert.equal((await failureOf("return 1;", { moduleLoader })).name, "SyntaxError");
});

test("a module needs no loader, and is strict", async () => {
  assert.equal(await reportOf("export {}; await api.echo(1);", { sourceType: "module" }), 1);
  assert.equal(
    (await failureOf("undeclared = 1;", { sourceType: "module" })).name,
    "ReferenceError",
  );
});

test("a function body imports dynamically, but not statically", async () => {
  const { moduleLoader } = loaderOf({ one: "export default 1;" });
  const input = { moduleLoader, sourceType: "function-body" };
  assert.equal(await resultOf("return (await import('one')).default;", input), 1);
  assert.equal((await failureOf("import one from 'one';", input)).name, "SyntaxError");
});

test("modules may form a cycle, and each is loaded once", async () => {
  const { loaded, moduleLoader } = loaderOf({
    even: "import { odd } from 'odd'; export const even = (n) => n === 0 || odd(n - 1);",
    odd: "import { even } from 'even'; export const odd = (n) => n !== 0 && even(n - 1);",
  });
  const source = `
    import { even } from "even";
    const { odd } = await import("odd");
    await api.echo([even(4), odd(4)]);`;
  assert.deepEqual(await reportOf(source, { moduleLoader }), [true, false]);
  assert.deepEqual(loaded, ["even", "odd"]);
});

test("normalize sees the importer, and both functions may be asynchronous", async () => {
  const modules = { "lib/a": "export * from './b';", "lib/b": "export const b = 2;" };
  const seen = [];
  const moduleLoader = {
    async normalize(specifier, importer) {
      seen.push([specifier, importer]);
      return posix.join(posix.dirname(importer), specifier);
    },
    load: (name) => api.after(1, modules[name]),
  };
  assert.equal(
    await reportOf("import { b } from './lib/a'; await api.echo(b);", { moduleLoader }),
    2,
  );
  assert.deepEqual(seen, [
    ["./lib/a", "<entry>"],
    ["./b", "lib/a"],
  ]);
});

test("without normalize a specifier is passed on unchanged", async () => {
  const { loaded, moduleLoader } = loaderOf({ "../a/./b": "" });
  await resultOf("import '../a/./b';", { moduleLoader });
  assert.deepEqual(loaded, ["../a/./b"]);
});

test("the loader's calls have a context", async () => {
  const names = [];
  function note(text) {
    names.push(getHostFunctionContext().hostFunctionName);
    return text;
  }
  await resultOf("import 'a';", { moduleLoader: { normalize: note, load: () => note("") } });
  assert.deepEqual(names, ["moduleLoader.normalize", "moduleLoader.load"]);
});

test("the entry and loaded modules may be TypeScript", async () => {
  const { moduleLoader } = loaderOf({ typed: "export type N = number; export const n: N = 1;" });
  const source = "import { type N, n } from 'typed'; await api.echo(n as N);";
  assert.equal(await reportOf(source, { moduleLoader }), 1);
});

test("frames name the module and the entry", async () => {
  const { moduleLoader } = loaderOf({ lib: "export function f() {\n  throw new Error();\n}" });
  const { stack } = await failureOf("import { f } from 'lib';\n\nf();", { moduleLoader });
  assert.match(stack, /at f \(lib:2:\d+\)\n.*<entry>:3:\d+/);
});

test("maxSourceBytes holds for each module", async () => {
  const { moduleLoader } = loaderOf({ fits: " ".repeat(100), over: " ".repeat(101) });
  const input = { moduleLoader, limits: { maxSourceBytes: 100 } };
  await resultOf("import 'fits';", input);
  assert.equal((await failureOf("import 'over';", input)).code, "RUN_SOURCE_TOO_LARGE");
});

test("a loader's exception is hidden from the program, which may catch it", async () => {
  const input = { moduleLoader: loaderOf({}).moduleLoader, sourceType: "function-body" };
  const { message } = await caughtBy("await import('missing')", input);
  assert.match(message, /Host bridge request failed\./);
  assert.doesNotMatch(message, /private/);
});

test("a loader's RunError ends the run", async () => {
  function load() {
    throw new RunError("Not allowed.", "MODULE_DENIED");
  }
  const error = await failureOf("try { await import('a'); } catch {}", { moduleLoader: { load } });
  assert.equal(error.code, "MODULE_DENIED");
});

test("a loader must return text", async () => {
  const error = await failureOf("import 'a';", { moduleLoader: { load: () => 5 } });
  assert.ok(error instanceof RunError);
});

test("a resume takes its modules from the ledger", async () => {
  const source = "import n from 'n'; await api.ask(); await api.echo(n);";
  const before = loaderOf({ n: "export default 1;" });
  const first = await suspensionOf(source, { hostFunctions, moduleLoader: before.moduleLoader });

  const { loaded, moduleLoader } = loaderOf({ n: "export default 2;" });
  assert.equal(await reportOf(source, { moduleLoader, ...answering(first) }), 1);
  assert.deepEqual(loaded, []);
});

test("suspending and resuming need the loader's identity", async () => {
  const source = "await api.ask();";
  const as = (identity) => ({ hostFunctions, moduleLoader: { load: () => "", identity } });
  assert.ok((await failureOf(source, as(undefined))) instanceof RunProtocolError);

  const answer = answering(await suspensionOf(source, as("v1")));
  await resultOf(source, { ...as("v1"), ...answer });
  assert.ok((await failureOf(source, { ...as("v2"), ...answer })) instanceof RunProtocolError);
  assert.ok((await failureOf(source, { ...as(undefined), ...answer })) instanceof TypeError);
});

test("an identity is text of at most 512 bytes", async () => {
  const as = (identity) => ({ moduleLoader: { load: () => "", identity } });
  await resultOf("", as("a".repeat(512)));
  for (const identity of ["a".repeat(513), 5]) {
    assert.ok((await failureOf("", as(identity))) instanceof TypeError);
  }
});
