import assert from "node:assert/strict";
import { test } from "node:test";
import { hostFunctions } from "./support/api.mjs";
import { answering, caughtBy, failureOf, resultOf, suspensionOf } from "./support/runs.mjs";

const words = (text) => text.trim().split(/\s+/);

/** Those of `expressions` for which `condition`, a function's source, is false in the guest. */
function failing(expressions, condition) {
  const entries = expressions.map((expression) => `["${expression}", ${expression}]`);
  return resultOf(`
    const holds = ${condition};
    return [${entries}].filter(([, value]) => !holds(value)).map(([name]) => name);`);
}

const FUNCTION_KINDS = [
  "(function () {}).constructor",
  "(async function () {}).constructor",
  "(function* () {}).constructor",
  "(async function* () {}).constructor",
];

test("a program is the body of a sloppy-mode async function", async () => {
  assert.equal(await resultOf("undeclared = await 5; return undeclared;"), 5);
  assert.equal(await resultOf("with ({ a: 1 }) return a;"), 1);
  assert.equal(await resultOf("return 1; // and no newline"), 1);
  assert.equal((await failureOf("'use strict'; undeclared = 5;")).name, "ReferenceError");
});

test("a byte order mark and a first line starting #! are skipped", async () => {
  assert.equal(await resultOf("\uFEFFreturn 1;"), 1);
  assert.equal(await resultOf("#!/usr/bin/env node\nreturn 1;"), 1);
  assert.equal((await failureOf("\n#!/usr/bin/env node\nreturn 1;")).name, "SyntaxError");
});

test("nothing that one run changes is seen by the next", async () => {
  await resultOf("globalThis.left = 1; Error.prototype.left = 1; console.left = 1;");
  const seen = await resultOf("return [globalThis.left, new Error().left, console.left];");
  assert.deepEqual(seen, [undefined, undefined, undefined]);
});

test("the ECMAScript built-ins and the portable web globals are present", async () => {
  const present = words(`
    WeakRef Iterator Float16Array Array.fromAsync Proxy Reflect BigInt
    AggregateError console setTimeout clearTimeout setInterval clearInterval queueMicrotask
    structuredClone TextEncoder TextDecoder atob btoa URL URLSearchParams crypto.randomUUID`);
  const expressions = present.map((name) => `globalThis.${name.replace(".", "?.")}`);
  assert.deepEqual(await failing(expressions, "(value) => value !== undefined"), []);
});

test("nothing of the host or of the engine's own library is present", async () => {
  const absent = words(`
    eval process require module Buffer fetch XMLHttpRequest WebSocket WebAssembly
    SharedArrayBuffer Atomics performance Deno Bun std os print scriptArgs`);
  const expressions = absent.map((name) => `globalThis.${name}`);
  assert.deepEqual(await failing(expressions, "(value) => value === undefined"), []);
});

test("no helper of the runtime is visible", async () => {
  const names = await resultOf("return Object.getOwnPropertyNames(globalThis);");
  const helpers = names.filter((name) => name.startsWith("__"));
  assert.deepEqual(helpers, []);
});

test("nothing can be imported without a loader", async () => {
  for (const name of ["node:fs", "std", "os", "./run.js"]) {
    assert.ok(await caughtBy(`await import("${name}")`), name);
  }
});

test("no kind of function constructor compiles text", async () => {
  for (const kind of ["Function", ...FUNCTION_KINDS]) {
    assert.equal((await caughtBy(`${kind}("return 1")`)).name, "TypeError", kind);
    assert.equal((await caughtBy(`new (${kind})("return 1")`)).name, "TypeError", kind);
  }
});

test("functions are still instances of Function", async () => {
  assert.equal(await resultOf("return (() => {}) instanceof Function;"), true);
});

test("the built-ins are frozen with their prototypes", async () => {
  const classes = words(`
    Object Array String Number BigInt Boolean Symbol RegExp Date Map Set WeakMap WeakSet Promise
    ArrayBuffer DataView Int8Array Uint8Array Uint8ClampedArray Int16Array Uint16Array Int32Array
    Uint32Array Float32Array Float64Array BigInt64Array BigUint64Array`);
  const frozen = [
    ...classes,
    ...classes.map((name) => `${name}.prototype`),
    ...FUNCTION_KINDS.map((kind) => `Object.getPrototypeOf(${kind.replace(".constructor", "")})`),
    ...words("JSON Math Reflect Proxy"),
  ];
  assert.deepEqual(await failing(frozen, "Object.isFrozen"), []);
});

test("error prototypes, the console and the global object are not frozen", async () => {
  const open = words("Error.prototype TypeError.prototype Iterator.prototype console globalThis");
  assert.deepEqual(await failing(open, "Object.isExtensible"), []);
});

test("a built-in prototype cannot be polluted", async () => {
  const source = `
    Object.prototype.admin = true;
    try { Object.prototype.toString = () => "changed"; } catch {}
    try { Array.prototype.map = () => "changed"; } catch {}
    return [{}.admin, String({}), [1].map((n) => n + 1)];`;
  assert.deepEqual(await resultOf(source), [undefined, "[object Object]", [2]]);
});

test("the bindings of built-ins and namespaces cannot be replaced or deleted", async () => {
  const source = `
    const global = globalThis;
    const names = ["Object", "Promise", "Error", "JSON", "Math", "Reflect", "console", "globalThis", "api"];
    return names.filter((name) => {
      const original = global[name];
      global[name] = null;
      delete global[name];
      return global[name] !== original;
    });`;
  assert.deepEqual(await resultOf(source, { hostFunctions }), []);
});

for (const [mode, directive] of [
  ["sloppy", ""],
  ["strict", "'use strict';"],
]) {
  test(`a key that a frozen prototype also has can be assigned in ${mode} mode`, async () => {
    const source = `${directive}
      const counts = {};
      for (const key of ["constructor", "toString", "valueOf", "hasOwnProperty"]) counts[key] = 1;
      const list = [];
      list.push = 2;
      function Money() {}
      Money.toString = () => "money";
      class Refusal extends Error {
        constructor() {
          super();
          this.name = "Refusal";
        }
      }
      return [Object.keys(counts), list.push, String(Money), new Refusal().name];`;
    const keys = ["constructor", "toString", "valueOf", "hasOwnProperty"];
    assert.deepEqual(await resultOf(source), [keys, 2, "money", "Refusal"]);
  });
}

test("a rejection that nobody observes is ignored", async () => {
  assert.equal(await resultOf("Promise.reject(new Error()); await null; return 1;"), 1);
});

test("the run's input is a copy in the global `input`", async () => {
  const input = { since: new Date(0), ids: [1n] };
  const value = await resultOf("input.ids.push(2n); return input;", { input });
  assert.deepEqual(value, { since: new Date(0), ids: [1n, 2n] });
  assert.deepEqual(input.ids, [1n]);
});

test("a program may declare an `input` of its own", async () => {
  assert.equal(await resultOf("const input = 1; return input;", { input: 2 }), 1);
});

test("a resume must bring the same input", async () => {
  const source = "await api.ask(); return input.cents;";
  const first = await suspensionOf(source, { hostFunctions, input: { cents: 5 } });
  const resume = { hostFunctions, ...answering(first) };

  assert.equal(await resultOf(source, { ...resume, input: { cents: 5 } }), 5);
  for (const input of [{ cents: 500 }, undefined]) {
    assert.equal((await failureOf(source, { ...resume, input })).details.reason, "mismatch");
  }
});
