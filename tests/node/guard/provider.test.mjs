import assert from "node:assert/strict";
import { test } from "node:test";
import { askProvider } from "../../../sdk/node/src/approvals/provider.ts";

const pending = { status: "pending", requestId: "request-1" };

function ask(named, request) {
  return askProvider({ name: "desk", request }, { id: "request-1", provider: named });
}

test("a provider is asked unless the rule names another", async () => {
  for (const named of ["desk", "manual"]) {
    assert.deepEqual(await ask(named, () => pending), pending);
  }
  await assert.rejects(ask("chat", assert.fail), { code: "approval.provider_mismatch" });
});

test("any provider's result is checked, and its own errors become the cause", async () => {
  const grantless = () => ({ ...pending, status: "approved" });
  await assert.rejects(ask("desk", grantless), { code: "approval.provider_invalid_response" });

  const cause = new Error("down");
  const failing = () => Promise.reject(cause);
  await assert.rejects(ask("desk", failing), { code: "approval.provider_unavailable", cause });
});
