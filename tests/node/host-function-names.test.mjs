import assert from "node:assert/strict";
import { test } from "node:test";
import { createRunner, run } from "mantlet";
import { hostFunctions } from "./support/api.mjs";
import { caughtBy, resultOf } from "./support/runs.mjs";

const one = () => 1;

function assertRefused(hostFunctions, message = /./) {
  return assert.rejects(run({ source: "", hostFunctions }), { name: "TypeError", message });
}

test("names are ASCII identifiers", async () => {
  assert.equal(
    await resultOf("return $a_1._b$2();", { hostFunctions: { $a_1: { _b$2: one } } }),
    1,
  );
  for (const name of ["", "1a", "a-b", "a.b", "a b", "é"]) {
    await assertRefused({ api: { [name]: one } }, /Invalid host function name/);
    await assertRefused({ [name]: { one } });
  }
});

test("names that the language gives a meaning are refused at both levels", async () => {
  for (const name of ["__proto__", "constructor", "prototype", "then", "__run", "__runHelper"]) {
    await assertRefused({ api: { [name]: one } });
    await assertRefused({ [name]: { one } });
  }
});

test("a namespace cannot take the name of a standard global", async () => {
  const names = ["Object", "JSON", "globalThis", "console", "crypto", "performance", "Intl"];
  for (const name of [...names, "WebAssembly"]) {
    await assertRefused(
      { [name]: { one } },
      new RegExp(`Reserved host function namespace: ${name}`),
    );
    assert.equal(
      await resultOf(`return api.${name}();`, { hostFunctions: { api: { [name]: one } } }),
      1,
    );
  }
});

test("a namespace may take the name of a global that Run SDK lacks", async () => {
  for (const name of ["URL", "setTimeout", "atob", "input", "__codeMode"]) {
    assert.equal(
      await resultOf(`return ${name}.one();`, { hostFunctions: { [name]: { one } } }),
      1,
    );
  }
});

test("a namespace has at most 512 bytes, and a path 1,024", async () => {
  const namespace = "n".repeat(512);
  const name = "f".repeat(511);
  const longest = { [namespace]: { [name]: one } };
  assert.equal(await resultOf(`return ${namespace}.${name}();`, { hostFunctions: longest }), 1);

  await assertRefused({ [`${namespace}n`]: { one } });
  await assertRefused({ [namespace]: { [`${name}f`]: one } });
});

test("a namespace is an object of functions", async () => {
  for (const group of [null, [one], one, "one", { one: 1 }, { nested: { one } }]) {
    await assertRefused({ api: group });
  }
});

test("a namespace must be enumerable", async () => {
  const hidden = Object.defineProperty({}, "x", { value: { one } });
  await assertRefused(hidden, /Host function namespace "x" must be enumerable\./);
});

test("a getter is not a host function, and is never called", async (t) => {
  const get = t.mock.fn(() => one);
  const api = Object.defineProperty({}, "one", { get, enumerable: true });
  const caught = await caughtBy("await api.one()", { hostFunctions: { api } });
  assert.equal(caught.message, "Unknown host function: api.one");
  assert.equal(get.mock.callCount(), 0);
});

test("only own properties are callable", async () => {
  const input = {
    hostFunctions: { api: Object.assign(Object.create({ inherited: one }), { one }) },
  };
  assert.equal(await caughtBy("await api.one()", input), undefined);
  for (const path of ["api.inherited", "api.hasOwnProperty", "api.one.call"]) {
    assert.equal(
      (await caughtBy(`await ${path}()`, input)).message,
      `Unknown host function: ${path}`,
    );
  }
});

test("calling an undeclared path rejects", async () => {
  assert.deepEqual(await caughtBy("await api.no.such()", { hostFunctions }), {
    name: "RunHostFunctionError",
    message: "Unknown host function: api.no.such",
    code: "RUN_HOST_FUNCTION_ERROR",
  });
});

test("a namespace is callable, has no keys and is not thenable", async () => {
  const source = "return [typeof api, Object.keys(api), api.then];";
  assert.deepEqual(await resultOf(source, { hostFunctions }), ["function", [], undefined]);
});

test("a namespace cannot be both synchronous and asynchronous", async () => {
  const runner = createRunner({ syncHostFunctions: { api: { one } } });
  await runner.run({ source: "", hostFunctions: { other: { one } } });
  await assert.rejects(runner.run({ source: "", hostFunctions }), TypeError);
});

test("functions that are swapped between runs take effect", async () => {
  const hostFunctions = { api: { one } };
  assert.equal(await resultOf("return api.one();", { hostFunctions }), 1);
  hostFunctions.api.one = () => "one";
  hostFunctions.api.two = () => "two";
  const source = "return [await api.one(), await api.two()];";
  assert.deepEqual(await resultOf(source, { hostFunctions }), ["one", "two"]);
});
