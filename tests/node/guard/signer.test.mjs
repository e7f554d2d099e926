import assert from "node:assert/strict";
import { createHmac, randomBytes } from "node:crypto";
import { test } from "node:test";
import { createHmacApprovalSigner } from "mantlet/dvar";

const secret = randomBytes(32);
const approver = { id: "boss", type: "user" };
const request = {
  id: "request-1",
  scope: "session",
  bindings: { "session.id": "0" },
  policyHash: "0",
  policyVersion: "1",
  ruleId: "ask",
  expiresAt: "2030-01-01T00:05:00.000Z",
  maxUses: 3,
};

function signerAt(time, options = {}) {
  const clock = () => new Date(`2030-01-01T${time}Z`);
  return createHmacApprovalSigner({ secret, issuer: "desk", clock, ...options });
}

test("a token is Dvar's: its claims, and an HMAC of them", async () => {
  const terms = { approver, expiresInSeconds: 60, maxUses: 2 };
  const { token, claims } = await signerAt("00:00:00", { keyId: "k1" }).issue(request, terms);
  const [prefix, payload, mac] = token.split(".");
  assert.equal(prefix, "dvar1");
  assert.equal(mac, createHmac("sha256", secret).update(`dvar1.${payload}`).digest("base64url"));
  assert.deepEqual(JSON.parse(Buffer.from(payload, "base64url")), claims);
  assert.deepEqual(
    [claims.approver, claims.keyId, claims.expiresAt, claims.maxUses],
    [approver, "k1", "2030-01-01T00:01:00.000Z", 2],
  );
});

test("verify checks the secret, the issuer and the dates", async () => {
  const { token, claims } = await signerAt("00:00:00").issue(request, { approver });
  assert.deepEqual(await signerAt("00:05:04").verify(token), claims);
  for (const [code, signer] of [
    ["approval.grant_invalid", signerAt("00:00:00", { secret: "x".repeat(32) })],
    ["approval.issuer_mismatch", signerAt("00:00:00", { issuer: "other" })],
    ["approval.grant_expired", signerAt("00:05:04", { clockToleranceSeconds: 0 })],
  ]) {
    await assert.rejects(signer.verify(token), { name: "DvarApprovalGrantError", code });
  }
});

test("mistakes are named", async () => {
  for (const secret of ["short", undefined]) {
    assert.throws(() => signerAt("00:00:00", { secret }), { code: "approval.signing_key_weak" });
  }
  assert.throws(() => signerAt("00:00:00", { keyID: "k" }), /keyId/);
  assert.throws(() => signerAt("00:00:00", { issuer: "" }), { code: "configuration.invalid" });

  const issue = (time, asked, terms) => signerAt(time).issue(asked, terms);
  await assert.rejects(issue("00:00:00", request, {}), /approver/);
  await assert.rejects(issue("00:00:00", request, { approver, maxUses: 0 }), /maxUses/);
  await assert.rejects(issue("00:00:00", {}, { approver }), { code: "approval.request_invalid" });
  await assert.rejects(issue("00:05:00", request, { approver }), /expired/);
  await assert.rejects(issue("never", request, { approver }), /clock/);
});
