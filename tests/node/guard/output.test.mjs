import assert from "node:assert/strict";
import { test } from "node:test";
import { inspect } from "node:util";
import { createOutputGuard, DvarConfigurationError } from "mantlet/dvar";
import { newGuard } from "../support/guards.mjs";

const R = "[REDACTED]";
const secret = (letter = "A") => `AKIA${letter.repeat(16)}`;
const filter = (value, policy, more) => createOutputGuard({ policy }).filter({ value, ...more });

test("an unchanged value is returned as it is", () => {
  for (const value of [{ a: [1] }, new Map([[1, new Date(0)]]), new URL("https://a.example"), 1n]) {
    assert.equal(filter(value).value, value);
  }
});

test("every character around a redaction survives", () => {
  for (const text of ["plain", "é", "😀", "\ud800", "中".repeat(40), `${"a".repeat(99)}\0€`]) {
    const { value, summary } = filter(`${text} ${secret()} ${text}`);
    assert.equal(value, `${text} ${R} ${text}`);
    assert.equal(summary.bytes, Buffer.byteLength(value));
  }
});

test("Dates, Maps, Sets, errors, bytes and cycles survive a redaction", () => {
  const build = (first, second) => {
    const value = {
      at: new Date(0),
      map: new Map([first, second].map((key, index) => [key, index])),
      set: new Set([first, second]),
      error: new RangeError(first, { cause: [first] }),
      bytes: Uint8Array.of(1, 2),
      own: JSON.parse(`{"__proto__": "${first}"}`),
    };
    return Object.assign(value, { self: value });
  };
  assert.deepEqual(filter(build(secret("A"), secret("B"))).value, build(R, `${R} (2)`));
});

test("instances, an error's members and nested bytes do not pass unseen", () => {
  class Row {
    note = secret();
  }
  const values = [
    new Row(),
    { toJSON: () => secret() },
    [Object.assign(new Error("failed"), { config: new Row() })],
    new Headers({ via: secret() }),
    new RegExp(secret()),
  ];
  for (const value of values) {
    const filtered = filter(value);
    assert.equal(filtered.summary.status, "redacted");
    assert.ok(!inspect(filtered, { depth: 9 }).includes(secret()));
  }
  assert.equal(Buffer.from(filter([Buffer.from(secret())]).value[0]).toString(), "*".repeat(20));
  assert.throws(() => filter({ body: new ReadableStream() }), /cannot read a ReadableStream/);
});

test("bytes need allowBinary, and a denial returns no value", () => {
  const denied = filter(Buffer.from(secret()));
  assert.deepEqual([denied.value, denied.summary.reasonCode], [undefined, "output.binary_denied"]);
  assert.deepEqual(filter(Buffer.from(secret()), { allowBinary: true }).value, Buffer.from(R));
});

test("a text that is declared to be JSON gets the field rules", () => {
  const policy = { redact: [{ id: "pin", field: "pin" }] };
  assert.equal(filter('{"pin":1}', policy).value, '{"pin":1}');
  assert.equal(
    filter('{"pin":1}', policy, { mediaType: "application/json" }).value,
    `{"pin":"${R}"}`,
  );
});

test("a summary is bounded, counts everything and tells no secret", () => {
  const { summary } = filter({ [secret()]: Array(5000).fill(secret()) });
  assert.equal(summary.redactions.length, 101);
  assert.equal(summary.redactions[1].path, `${R}.0`);
  assert.equal(
    summary.redactions.reduce((sum, { count }) => sum + count, 0),
    5001,
  );
});

test("a shared value counts each time it is used", () => {
  let value = [new Date(0), "<é>"];
  for (let level = 0; level < 3; level++) value = { left: value, right: value };
  assert.equal(filter(value).summary.bytes, Buffer.byteLength(JSON.stringify(value)));
});

test("an invalid policy never loads", () => {
  const invalid = [
    [{ maxbytes: 1 }, /maxBytes/],
    [{ deny: [{ id: "a", pattern: "(" }] }, /deny\[0\]\.pattern.*missing \)/],
    [{ redact: [{ id: "a" }] }, /needs a field/],
  ];
  for (const [policy, message] of invalid) {
    assert.throws(() => createOutputGuard({ policy }), DvarConfigurationError);
    assert.throws(() => createOutputGuard({ policy }), message);
  }
});

test("a screened error keeps its class and shape, and the original is untouched", async () => {
  class Failure extends AggregateError {}
  const guard = await newGuard();
  const screenError = (thrown) =>
    guard
      .protectTool({ name: "list", execute: () => Promise.reject(thrown) })({})
      .catch((caught) => caught);
  const members = [new DOMException(secret(), "AbortError")];
  const error = new Failure(members, secret(), { cause: secret() });
  error.request = { error, headers: new Map([["via", secret()]]), password: "hunter2hunter2" };
  const screened = await screenError(error);
  assert.ok(screened instanceof Failure);
  assert.equal(screened.request.error, screened);
  assert.equal(screened.errors[0].name, "AbortError");
  assert.doesNotMatch(inspect(screened, { depth: 9 }), /AKIA|hunter2/);
  assert.equal(error.message, secret());

  const harmless = new Error("no", { cause: { code: 1 } });
  assert.equal(await screenError(harmless), harmless);
  assert.equal(await screenError(secret()), R);
});
