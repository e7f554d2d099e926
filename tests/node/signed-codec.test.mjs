import assert from "node:assert/strict";
import { createHmac } from "node:crypto";
import { test } from "node:test";
import { createRunner, createSignedContinuationCodec } from "mantlet";
import { hostFunctions } from "./support/api.mjs";
import { transparentRunner } from "./support/codecs.mjs";
import { answering, resultOf, SECRET, suspensionOf } from "./support/runs.mjs";

const HOUR_MS = 3_600_000;
const OLD_SECRET = `the former ${SECRET}`;
const SOURCE = "await api.echo('é\\u2028\\ud800'); return await api.ask(); // \"é\"\t<";

const codec = createSignedContinuationCodec({ secret: SECRET });
const { continuation: state } = await suspensionOf(SOURCE, {
  runner: transparentRunner,
  hostFunctions,
});

function canonicalJson(value) {
  return JSON.stringify(value, (_, member) => {
    if (member?.constructor !== Object) return member;
    const keys = Object.keys(member).sort();
    return Object.fromEntries(keys.map((key) => [key, member[key]]));
  });
}

function sign(text, secret = SECRET) {
  const body = Buffer.from(text).toString("base64url");
  const mac = createHmac("sha256", secret).update(`run.continuation.v1\0${body}`);
  return `${body}.${mac.digest("base64url")}`;
}

/** A token built from the format's description alone. */
function tokenWith(changes = {}, secret = SECRET) {
  const issuedAtMs = changes.issuedAtMs ?? Date.now();
  const envelope = {
    algorithm: "HS256",
    format: "run-continuation",
    version: 1,
    nonce: "0".repeat(32),
    issuedAtMs,
    expiresAtMs: issuedAtMs + HOUR_MS,
    state,
  };
  return sign(canonicalJson({ ...envelope, ...changes }), secret);
}

const envelopeOf = (token) => JSON.parse(Buffer.from(token.split(".")[0], "base64url"));
const refusal = (message = /./) => ({ name: "RunProtocolError", message });

test("a runner with the codec suspends and resumes", async () => {
  const input = { runner: createRunner({ continuationCodec: codec }), hostFunctions };
  const first = await suspensionOf(SOURCE, input);
  assert.equal(envelopeOf(first.continuation).state.source, SOURCE);
  assert.equal(await resultOf(SOURCE, { ...input, ...answering(first, "yes") }), "yes");
});

test("encode writes the documented format, synchronously", () => {
  const token = codec.encode(state);
  const { nonce, issuedAtMs } = envelopeOf(token);
  assert.match(nonce, /^[0-9a-f]{32}$/);
  assert.equal(token, tokenWith({ nonce, issuedAtMs }));
  assert.notEqual(envelopeOf(codec.encode(state)).nonce, nonce);
});

test("decode reads the documented format, any number of times", () => {
  const token = tokenWith();
  assert.deepEqual(codec.decode(token), state);
  assert.deepEqual(codec.decode(token), state);
});

test("bad options are TypeErrors that say what is wanted", () => {
  createSignedContinuationCodec({ secret: new Uint8Array(32), maxAgeMs: 1, clockSkewMs: 0 });
  const faults = [
    [{ secret: "short" }, /at least 32 bytes/],
    [{ verificationSecrets: ["short"] }, /at least 32 bytes/],
    [{ maxAgeMs: 0 }, /positive integer/],
    [{ maxTokenBytes: 1.5 }, /positive integer/],
    [{ clockSkewMs: -1 }, /non-negative integer/],
  ];
  for (const [options, message] of faults) {
    const create = () => createSignedContinuationCodec({ secret: SECRET, ...options });
    assert.throws(create, { name: "TypeError", message });
  }
});

test("an old key verifies, and never signs", () => {
  const rotated = createSignedContinuationCodec({
    secret: SECRET,
    verificationSecrets: [OLD_SECRET],
  });
  const oldToken = tokenWith({}, OLD_SECRET);
  assert.deepEqual(rotated.decode(oldToken), state);
  assert.throws(() => codec.decode(oldToken), refusal(/signature/));
  assert.deepEqual(codec.decode(rotated.encode(state)), state);
});

test("a body under another body's signature is refused", () => {
  const [body] = tokenWith({ nonce: "1".repeat(32) }).split(".");
  const [, mac] = tokenWith().split(".");
  assert.throws(() => codec.decode(`${body}.${mac}`), refusal(/signature/));
});

test("a malformed or non-canonical token is refused", () => {
  const token = tokenWith();
  const tokens = [
    undefined,
    5,
    "",
    ".",
    token.replace(".", ""),
    `${token}.more`,
    `${token}=`,
    sign("not JSON"),
    sign("null"),
    sign(JSON.stringify(envelopeOf(token), null, 1)),
    tokenWith({ note: "a further key" }),
    tokenWith({ algorithm: "none" }),
    tokenWith({ format: "other" }),
    tokenWith({ version: 2 }),
    tokenWith({ nonce: "short" }),
  ];
  for (const [index, bad] of tokens.entries()) {
    assert.throws(() => codec.decode(bad), refusal(), `token ${index}`);
  }
});

test("a token is refused once it has expired", () => {
  const issuedAgo = (ms) => tokenWith({ issuedAtMs: Date.now() - ms });
  codec.decode(issuedAgo(HOUR_MS - 30_000));
  assert.throws(() => codec.decode(issuedAgo(2 * HOUR_MS)), refusal(/expired/));
});

test("a token from the future is accepted within the clock skew only", () => {
  const issuedIn = (ms) => tokenWith({ issuedAtMs: Date.now() + ms });
  codec.decode(issuedIn(30_000));
  assert.throws(() => codec.decode(issuedIn(120_000)), refusal(/future/));

  const strict = createSignedContinuationCodec({ secret: SECRET, clockSkewMs: 0 });
  assert.throws(() => strict.decode(issuedIn(30_000)), refusal(/future/));
});

test("maxAgeMs sets a token's life, and refuses a longer one", () => {
  const brief = createSignedContinuationCodec({ secret: SECRET, maxAgeMs: 60_000 });
  const { issuedAtMs, expiresAtMs } = envelopeOf(brief.encode(state));
  assert.equal(expiresAtMs - issuedAtMs, 60_000);
  assert.throws(() => brief.decode(tokenWith()), refusal());
});

test("maxTokenBytes holds in both directions, inclusively", () => {
  const token = tokenWith();
  const limitedTo = (maxTokenBytes) =>
    createSignedContinuationCodec({ secret: SECRET, maxTokenBytes });
  limitedTo(token.length).decode(token);
  limitedTo(token.length).encode(state);
  assert.throws(() => limitedTo(token.length - 1).decode(token), refusal(/size limit/));
  assert.throws(() => limitedTo(token.length - 1).encode(state), refusal(/size limit/));
});
