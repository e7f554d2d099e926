// The tokens that a runner makes from `continuationSecret`.

import assert from "node:assert/strict";
import { test } from "node:test";
import { createRunner, RunProtocolError } from "mantlet";
import * as reference from "run";
import { api, hostFunctions } from "./support/api.mjs";
import { referenceApi } from "./support/reference.mjs";
import { answering, failureOf, resultOf, runner, SECRET, suspensionOf } from "./support/runs.mjs";

const SOURCE = "await api.echo('card 4111'); return await api.ask();";
const PREFIX = "mantlet1.";

const suspend = (input) => suspensionOf(SOURCE, { hostFunctions, ...input });

function resume(first, input) {
  return resultOf(SOURCE, { hostFunctions, ...answering(first, "yes"), ...input });
}

async function refusalOf(first, { source = SOURCE, ...input } = {}) {
  const error = await failureOf(source, { hostFunctions, ...answering(first), ...input });
  assert.ok(error instanceof RunProtocolError, error.stack);
  return error;
}

const reasonFor = async (first, input) => (await refusalOf(first, input)).details.reason;

test("a token is safe in a URL and shows its holder nothing", async () => {
  const { continuation } = await suspend();
  assert.match(continuation, /^mantlet1\.[\w.-]+$/);
  for (const part of continuation.split(".")) {
    assert.doesNotMatch(Buffer.from(part, "base64url").toString("latin1"), /4111|api\.echo/);
  }
});

test("without a store, a token resumes any number of times", async () => {
  const first = await suspend();
  assert.equal(await resume(first), "yes");
  assert.equal(await resume(first), "yes");
});

test("any runner with the same secret resumes it, given as text or as bytes", async () => {
  const other = createRunner({ continuationSecret: new TextEncoder().encode(SECRET) });
  assert.equal(await resume(await suspend(), { runner: other }), "yes");
});

test("a runner keeps its own copy of the secret", async () => {
  const continuationSecret = new TextEncoder().encode(SECRET);
  const other = createRunner({ continuationSecret });
  continuationSecret.fill(0);
  assert.equal(await resume(await suspend(), { runner: other }), "yes");
});

test("a token of another secret is foreign", async () => {
  const other = createRunner({ continuationSecret: `another ${SECRET}` });
  assert.equal(await reasonFor(await suspend(), { runner: other }), "foreign");
});

test("something that is no token is malformed", async () => {
  const first = await suspend();
  for (const continuation of ["", "text", PREFIX, `${PREFIX}!`, `${PREFIX}AAAA`, 5, {}]) {
    assert.equal(await reasonFor(first, { continuation }), "malformed", String(continuation));
  }
});

test("a token with any character changed is refused", async () => {
  const first = await suspend();
  const token = first.continuation;
  const changedAt = (index) => [...token].with(index, token[index] === "A" ? "B" : "A").join("");

  for (let index = 0; index < token.length; index++) {
    await refusalOf(first, { continuation: changedAt(index) });
  }
  const middle = Math.floor(token.length / 2);
  assert.equal(await reasonFor(first, { continuation: changedAt(middle) }), "altered");
});

test("a token that was cut short or added to is refused", async () => {
  const first = await suspend();
  const token = first.continuation;
  for (const continuation of [token.slice(0, -4), `${token}AAAA`, `${token}=`, ` ${token}`]) {
    await refusalOf(first, { continuation });
  }
});

test("an expired token gives an error that says so", async () => {
  const lasting = (continuationMaxAgeMs) => ({
    runner: createRunner({ continuationSecret: SECRET, continuationMaxAgeMs }),
  });
  const [brief, long] = [lasting(20), lasting(30 * 86_400_000)];
  const [briefToken, longToken] = [await suspend(brief), await suspend(long)];
  await api.after(50);

  assert.equal(await resume(longToken, long), "yes");
  const error = await refusalOf(briefToken, brief);
  assert.equal(error.details.reason, "expired");
  assert.match(error.message, /expired/);
});

const OTHER_SCOPES = {
  source: { source: `${SOURCE} ` },
  "source type": { sourceType: "module" },
  audience: { runner: createRunner({ continuationSecret: SECRET, continuationAudience: "other" }) },
  context: { continuationContext: { user: "eve" } },
  "set of host functions": { hostFunctions: { api: { ask: api.ask, echo: api.echo } } },
  "set of synchronous functions": {
    runner: createRunner({ continuationSecret: SECRET, syncHostFunctions: { sync: api } }),
  },
};

for (const [part, input] of Object.entries(OTHER_SCOPES)) {
  test(`a token does not resume with another ${part}`, async () => {
    assert.equal(await reasonFor(await suspend(), input), "mismatch");
  });
}

test("the order of keys in the context does not matter, and that of items does", async () => {
  const first = await suspend({
    continuationContext: { user: { id: 1, roles: ["a", "b"] }, org: 2 },
  });
  const reordered = { org: 2, user: { roles: ["a", "b"], id: 1 } };
  assert.equal(await resume(first, { continuationContext: reordered }), "yes");

  reordered.user.roles.reverse();
  assert.equal(await reasonFor(first, { continuationContext: reordered }), "mismatch");
});

test("the order of host functions does not matter", async () => {
  const reversed = Object.fromEntries(Object.entries(api).reverse());
  assert.equal(await resume(await suspend(), { hostFunctions: { api: reversed } }), "yes");
});

test("a run suspended by Run SDK resumes here, given the same secret", async () => {
  // The keys are out of order, since Run SDK hashes them as they come.
  const continuationContext = { user: "ada", org: 2 };
  const suspendThere = (continuationSecret) =>
    suspend({
      runner: reference.createRunner({ continuationSecret }),
      hostFunctions: { api: referenceApi },
      continuationContext,
    });

  assert.equal(await resume(await suspendThere(SECRET), { runner, continuationContext }), "yes");
  await refusalOf(await suspendThere(`another ${SECRET}`), { continuationContext });
});
