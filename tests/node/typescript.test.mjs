import assert from "node:assert/strict";
import { test } from "node:test";
import { failureOf, lineOf, resultOf } from "./support/runs.mjs";

const PROGRAMS = {
  annotations: ["const double = (n: number): number => n * 2; return double(2);", 4],
  "interfaces and aliases": ["interface A { a: 1 } type B = A[]; const b: B = []; return b;", []],
  assertions: ["const a = [1] as const satisfies readonly number[]; return a[0]!;", 1],
  "generic arrows": ["const same = <T,>(value: T): T => value; return same(1);", 1],
  "type arguments before a comment": ["const id = (x) => x; return id<String>/* a */(1);", 1],
  "type arguments that also parse as comparisons": [
    "const first = (list) => list[0]; return first<String>(['a']);",
    "a",
  ],
  overloads: ["function f(a: 1): 1; function f(a: unknown) { return a; } return f(1);", 1],
  "abstract classes": [
    "abstract class A { abstract f(): 1; private n?: number = 2 } return new (class extends A {})().n;",
    2,
  ],
  enums: ["enum Size { Small, Large = 5, Huge } return [Size.Huge, Size[0]];", [6, "Small"]],
  "const enums": ["const enum Status { Paid = 'paid' } return Status.Paid;", "paid"],
  namespaces: ["namespace Money { export const cents = 100; } return Money.cents;", 100],
  "parameter properties": [
    "class A { constructor(readonly id: number) {} } return new A(7).id;",
    7,
  ],
};

for (const [feature, [source, expected]] of Object.entries(PROGRAMS)) {
  test(`${feature} work`, async () => {
    assert.deepEqual(await resultOf(source), expected);
  });
}

test("types are not checked", async () => {
  assert.equal(await resultOf("const count: number = 'one'; return count;"), "one");
});

test("JavaScript that only resembles types keeps its meaning", async () => {
  const source = "const type = 1, a = 2; return [type < a, a > type, true ? (a) : type, 'a: T'];";
  assert.deepEqual(await resultOf(source), [true, true, 2, "a: T"]);
});

test("stripping types keeps lines and columns", async () => {
  const positionIn = async (source) => /run\.js:\d+:\d+/.exec((await failureOf(source)).stack)[0];
  assert.equal(
    await positionIn("type A = null;\nconst a: A = null; a.missing;"),
    await positionIn("              \nconst a    = null; a.missing;"),
  );
});

test("an error after generated code points at the user's line", async () => {
  const source = [
    "enum Status { Paid, Open }",
    "class Order { constructor(public id: number, public status: Status) {} }",
    "",
    "throw new Error('here');",
  ].join("\n");
  assert.equal(lineOf(await failureOf(source)), 4);
});

test("a syntax error is blamed on the line that is wrong, not on the first type", async () => {
  const source = ["interface A { a: 1 }", "const a: A[] = [];", "a.map((x) => x));"].join("\n");
  const error = await failureOf(source);
  assert.equal(error.name, "SyntaxError");
  assert.equal(lineOf(error), 3);
});
