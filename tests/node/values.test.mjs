import assert from "node:assert/strict";
import { test } from "node:test";
import { runInNewContext, runInThisContext } from "node:vm";
import { hostFunctions, recordingApi } from "./support/api.mjs";
import { transparentRunner } from "./support/codecs.mjs";
import {
  assertNextRunWorks,
  caughtBy,
  failureOf,
  resultOf,
  suspensionOf,
} from "./support/runs.mjs";

const MAX_DEPTH = 1024;

// Each is an expression, so that the host and the guest can both build the value.
const SUPPORTED = {
  "simple primitives": "[undefined, null, true, false, '', 'text']",
  numbers: "[0, -0, 0.1, -1e21, 5e-324, 2 ** 53, NaN, Infinity, -Infinity]",
  "big integers": "[0n, -1n, 2n ** 200n]",
  "awkward strings": String.raw`["\0\n\"\\</script>", "\u2028é東🎉", "\ud800", "\udc00\ud800"]`,
  "boxed primitives": "[Object(1), Object('a'), Object(false), Object(1n), Object(NaN)]",
  "awkward keys": "({ '': 1, 2: 2, constructor: 3, toString: 4, then: 5, 'é<': 6 })",
  "objects without a prototype": "Object.assign(Object.create(null), { a: 1 })",
  "sparse arrays": "[[1, , 3], new Array(3), Object.assign([], { 100000: 1 })]",
  dates: "[new Date(0), new Date(-1e14), new Date(8.64e15)]",
  patterns: String.raw`[/a\/b/, /(?<x>.)/dgimsuy]`,
  "maps and sets": "new Map([[{ a: 1 }, new Set([NaN, 'a'])], [undefined, null]])",
  buffers:
    "[new ArrayBuffer(0), new Uint8Array([1, 2, 255]).buffer, new DataView(new ArrayBuffer(2))]",
  "typed arrays": `[
    Int8Array, Uint8Array, Uint8ClampedArray, Int16Array, Uint16Array, Int32Array, Uint32Array,
    Float16Array, Float32Array, Float64Array,
  ].map((Kind) => Kind.of(1, -2)).concat([BigInt64Array.of(-1n), BigUint64Array.of(1n)])`,
  "partial views":
    "[Int16Array.of(1, 2, 3, 4).subarray(1, 3), new DataView(new ArrayBuffer(8), 2, 3)]",
  "standard errors": `[Error, EvalError, RangeError, ReferenceError, SyntaxError, TypeError, URIError]
    .map((Kind) => new Kind("Failed."))`,
  "causes and aggregates": `[
    new Error("Outer.", { cause: new TypeError("Inner.") }),
    new AggregateError([new Error("One."), 2], "Several."),
  ]`,
};

const REFUSED = {
  "a function": "() => {}",
  "a symbol": "Symbol('s')",
  "a promise": "Promise.resolve()",
  "a WeakMap": "new WeakMap()",
  "a WeakSet": "new WeakSet()",
  "a class instance": "new (class Order {})()",
};

const giving = (value) => ({ hostFunctions: { api: { give: () => value } } });

function nestedArrays(depth) {
  let value = 0;
  for (let level = 0; level < depth; level++) value = [value];
  return value;
}

function depthOf(value) {
  let depth = 0;
  for (let inner = value; Array.isArray(inner); inner = inner[0]) depth++;
  return depth;
}

for (const [kind, expression] of Object.entries(SUPPORTED)) {
  test(`${kind} cross in every direction`, async () => {
    const expected = runInThisContext(expression);
    const { calls, hostFunctions } = recordingApi();
    const source = `const value = ${expression}; return [value, await api.echo([value])];`;
    assert.deepEqual(await resultOf(source, { hostFunctions }), [expected, [expected]]);
    assert.deepEqual(calls, [["echo", [expected]]]);
  });
}

for (const [kind, expression] of Object.entries(REFUSED)) {
  test(`${kind} is refused in every direction`, async () => {
    const inside = `({ inside: ${expression} })`;
    const errors = [
      await failureOf(`return ${inside};`),
      await caughtBy(`await api.echo(${inside})`, { hostFunctions }),
      await caughtBy("await api.give()", giving(runInThisContext(inside))),
    ];
    for (const error of errors) assert.equal(error.code, "RUN_SERIALIZATION_ERROR");
  });
}

test("an invalid date stays invalid", async () => {
  const date = await resultOf("return await api.echo(new Date(NaN));", { hostFunctions });
  assert.ok(date instanceof Date && Number.isNaN(date.getTime()));
});

test("cycles and shared references are kept within one transfer", async () => {
  const source = `
    const shared = new Uint8Array(4);
    const root = { a: shared, b: shared, view: new DataView(shared.buffer), map: new Map() };
    root.map.set(root, root);
    return await api.echo(root);`;
  const root = await resultOf(source, { hostFunctions });
  assert.equal(root.a, root.b);
  assert.equal(root.view.buffer, root.a.buffer);
  assert.equal(root.map.get(root), root);
});

test("each transfer is a new copy", async () => {
  const original = { count: 0 };
  const source = "(await api.give()).count++; return await api.give();";
  assert.deepEqual(await resultOf(source, giving(original)), { count: 0 });
  assert.deepEqual(original, { count: 0 });
});

test("a Buffer arrives as a Uint8Array", async () => {
  const source = "const bytes = await api.give(); return [bytes.constructor.name, [...bytes]];";
  assert.deepEqual(await resultOf(source, giving(Buffer.from("hi"))), ["Uint8Array", [104, 105]]);
});

test("a pooled Buffer does not bring its neighbours' bytes", async () => {
  const source = "return (await api.give()).buffer.byteLength;";
  assert.equal(await resultOf(source, giving(Buffer.from("hi"))), 2);
});

test("plain data from another realm is plain data", async () => {
  const foreign = runInNewContext("({ list: [1], at: new Date(0), ids: new Set([1]) })");
  const value = await resultOf("return await api.give();", giving(foreign));
  assert.deepEqual(value, { list: [1], at: new Date(0), ids: new Set([1]) });
});

test("an error crosses with its name, but without its stack or custom fields", async () => {
  const error = Object.assign(new Error("Failed."), { name: "QuotaError", token: "private" });
  const source =
    "const e = await api.give(); return [e instanceof Error, e.name, e.token, String(e.stack)];";
  const [isError, name, token, stack] = await resultOf(source, giving(error));
  assert.deepEqual([isError, name, token], [true, "QuotaError", undefined]);
  assert.doesNotMatch(stack, /values\.test/);
});

test("an own __proto__ key stays data on both sides", async () => {
  const source = `
    const body = await api.give();
    return { body, keys: Object.keys(body), admin: body.admin };`;
  const sent = JSON.parse('{"__proto__": {"admin": true}}');
  const { body, keys, admin } = await resultOf(source, giving(sent));
  assert.deepEqual([keys, admin], [["__proto__"], undefined]);
  assert.deepEqual([Object.keys(body), body.admin], [["__proto__"], undefined]);
});

test("values may nest 1,024 deep", async () => {
  const value = await resultOf("return await api.give();", giving(nestedArrays(MAX_DEPTH)));
  assert.equal(depthOf(value), MAX_DEPTH);
});

test("a value nested deeper is refused in every direction", async () => {
  for (const depth of [MAX_DEPTH + 1, 50_000]) {
    const build = `let deep = 0; for (let i = 0; i < ${depth}; i++) deep = [deep];`;
    const errors = [
      await failureOf(`${build} return deep;`),
      await caughtBy(`${build} await api.echo(deep)`, { hostFunctions }),
      await caughtBy("await api.give()", giving(nestedArrays(depth))),
    ];
    for (const error of errors) assert.equal(error.code, "RUN_SERIALIZATION_ERROR");
  }
  await assertNextRunWorks();
});

test("a huge, nearly empty array crosses without being filled in", async () => {
  const source = "const list = new Array(4e9); list[7] = 1; return await api.echo(list);";
  const list = await resultOf(source, { hostFunctions, limits: { timeoutMs: 10_000 } });
  assert.deepEqual([list.length, Object.entries(list)], [4e9, [["7", 1]]]);
});

// Arguments are compared as text on replay, so the encoding is part of the interface.
const ENCODINGS = [
  ["", "[[]]"],
  ["{ a: 'x', b: 'x' }", '[[1],{"a":2,"b":2},"x"]'],
  ["undefined, [,], NaN, Infinity, -Infinity, -0", "[[-1,1,-3,-4,-5,-6],[-2]]"],
  ["'<'", String.raw`[[1],"\u003C"]`],
  ["Object.assign([], { 99: 'x' })", '[[1],[-7,100,99,2],"x"]'],
  ["5n, /a/g", '[[1,2],["BigInt","5"],["RegExp","a","g"]]'],
  ["new Date(0)", '[[1],["Date","1970-01-01T00:00:00.000Z"]]'],
  ["new Map([[7, 8]]), new Set([7])", '[[1,4],["Map",2,3],7,8,["Set",2]]'],
  ["Object(7)", '[[1],["Object",2],7]'],
  ["Uint8Array.of(1, 2)", '[[1],["Uint8Array",2],["ArrayBuffer","AQI="]]'],
  ["{ __proto__: null, a: 7 }", '[[1],["null","a",2],7]'],
];

test("arguments are recorded in the run-js-v1 encoding", async () => {
  const calls = ENCODINGS.map(([args]) => `await api.echo(${args});`);
  const { continuation } = await suspensionOf(`${calls.join("\n")} await api.ask();`, {
    runner: transparentRunner,
    hostFunctions,
  });
  assert.deepEqual(
    continuation.ledger.slice(0, -1).map((entry) => entry.inputJson),
    ENCODINGS.map(([, encoded]) => encoded),
  );
});
