import assert from "node:assert/strict";
import { test } from "node:test";
import { assertSameOutput, assertSameResults, inGuest } from "./oracle.mjs";

test("each supported type is copied", async () => {
  await assertSameOutput(() => {
    class Order {
      id = 1;
    }
    const values = [
      [undefined, null, -0, 5n, new Date(0), /a/gi, Object("text")],
      new Map([[{ a: 1 }, new Set([[1]])]]),
      [new ArrayBuffer(2), new Int16Array([1, 2, 3]).subarray(1), new DataView(new ArrayBuffer(1))],
      Object.assign(new Array(5), { 2: "x", extra: true }),
      [
        new Order(),
        Object.create(null),
        {
          get a() {
            return 1;
          },
          [Symbol("dropped")]: 2,
        },
      ],
      JSON.parse('{"__proto__": {"a": 1}, "constructor": 2, "toString": 3}'),
    ];
    for (const value of values) console.log(structuredClone(value));
  });
});

test("cycles and shared references are kept, and nothing is shared with the original", async () => {
  await assertSameResults(() => {
    const bytes = new Uint8Array(4);
    const original = { bytes, view: bytes.subarray(2), map: new Map() };
    original.map.set(original, bytes);
    const copy = structuredClone(original);
    copy.view[0] = 9;
    return [copy.map.get(copy) === copy.bytes, [...copy.bytes], [...bytes]];
  });
});

test("errors keep their standard type, message and cause", async () => {
  await assertSameResults(() => {
    class Declined extends Error {
      name = "Declined";
    }
    const errors = [new RangeError("far", { cause: { a: 1 } }), new Declined("no"), new Error()];
    return structuredClone(errors).map((copy) => [copy.constructor.name, copy.message, copy.cause]);
  });
});

test("what cannot be copied is a DataCloneError", async () => {
  const names = ["function", "symbol", "promise", "weakMap", "generator", "url"];
  await assertSameResults(
    (name) => {
      const values = {
        function: () => {},
        symbol: Symbol("s"),
        promise: Promise.resolve(),
        weakMap: new WeakMap(),
        generator: (function* () {})(),
        url: new URL("https://shop.example"),
      };
      return structuredClone({ nested: values[name] });
    },
    names.map((name) => [name]),
  );
});

test("a buffer listed for transfer is copied and stays usable", async () => {
  const { value } = await inGuest(() => {
    const bytes = new Uint8Array([1, 2]);
    return [[...structuredClone(bytes, { transfer: [bytes.buffer] })], [...bytes]];
  });
  assert.deepEqual(value, [
    [1, 2],
    [1, 2],
  ]);
});
