// The published schema and the loader are written apart, so every change to a full policy must get
// the same verdict from both.

import assert from "node:assert/strict";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, test } from "node:test";
import { createGuard, DVAR_POLICY_SCHEMA, DvarConfigurationError, validatePolicy } from "mantlet";

process.env.MANTLET_STATE_DIR = mkdtempSync(join(tmpdir(), "mantlet-policy-"));
after(() => rmSync(process.env.MANTLET_STATE_DIR, { recursive: true }));

const alike = (value, keys) => Object.fromEntries(keys.split(" ").map((key) => [key, value]));

const OPERATORS = {
  ...alike(1, "equals notEquals greaterThan greaterThanOrEqual lessThan lessThanOrEqual"),
  ...alike(["a"], "in notIn containsAny containsAll"),
  ...alike("a", "prefix suffix matches equalsContext pathWithin glob"),
  exists: true,
};

const FULL = {
  schemaVersion: "1",
  version: "a",
  mode: "enforce",
  defaultEffect: "deny",
  identity: { require: ["a"] },
  integrity: {
    requireLockfile: true,
    ...alike(
      "deny",
      "onUnknownServer onUnknownTool onDescriptionChange onSchemaChange onCapabilityExpansion",
    ),
  },
  runtime: {
    ...alike("deny", "onEvaluationError onDecisionTimeout onOutputFilterError onTelemetryError"),
    ...alike("allow", "onApprovalProviderError onRuntimeStoreError"),
    ...alike(1, "maxDecisionMs maxDepth maxRetries maxToolCallsPerTask maxToolCallsPerSession"),
    maxConsecutiveToolCalls: 1,
    requireDistributedStore: true,
    quotas: [
      {
        id: "a",
        metric: "cost",
        limit: 1,
        windowSeconds: 1,
        scope: ["tool"],
        currency: "a",
        onMissing: "zero",
        when: { a: { hostIn: ["a"] }, b: { anyElement: { c: 1 }, allElements: 1 } },
      },
    ],
    loopDetection: {
      enabled: true,
      scope: ["tool"],
      ...alike(4, "windowSeconds historySize maxRepeatedAction maxOscillations"),
    },
    circuitBreakers: [
      {
        id: "a",
        scope: ["tool"],
        when: {},
        ...alike(1, "failureThreshold recoverySeconds halfOpenMaxCalls"),
      },
    ],
  },
  rules: [
    {
      id: "a",
      effect: "require_approval",
      priority: 1,
      when: { a: OPERATORS },
      constraints: { a: ["a"] },
      message: "a",
      obligations: [{ type: "a", config: {} }],
      addLabels: ["a"],
      approval: {
        provider: "a",
        expiresInSeconds: 1,
        scope: "session",
        maxUses: 2,
        bind: ["session.id"],
        approvers: ["a"],
      },
    },
  ],
  tests: [{ name: "a", action: {}, expect: { effect: "deny", ruleId: "a", reasonCode: "a" } }],
};

const BOUNDS = [0, 1, 3, 64, 100, 128, 256, 1000, 60_000, 86_400, 100_000, 2_592_000];

function* replacements(value) {
  yield* [undefined, null, "b", 0.5, true, [], {}];
  if (typeof value === "string") yield* ["allow", "calls", "once", "task", "a".repeat(129)];
  if (typeof value === "number")
    yield* [-100_001, ...BOUNDS.flatMap((bound) => [bound, bound + 1])];
  if (typeof value !== "object") return;
  if (!Array.isArray(value)) yield { ...value, unknown: 1 };
  for (const [key, member] of Object.entries(value)) {
    for (const other of replacements(member)) {
      if (!Array.isArray(value)) yield { ...value, [key]: other };
      else if (other !== undefined) yield [other];
    }
  }
}

function loads(policy) {
  try {
    return Boolean(validatePolicy(policy));
  } catch (error) {
    assert.ok(error instanceof DvarConfigurationError, error);
    return false;
  }
}

test("DVAR_POLICY_SCHEMA accepts what the loader accepts", async () => {
  const guard = await createGuard({
    policy: { schemaVersion: "1", mode: "enforce", defaultEffect: "allow" },
  });
  const check = guard.protectTool({
    name: "check",
    inputSchema: DVAR_POLICY_SCHEMA,
    execute: () => true,
  });
  const fits = (policy) =>
    check(policy, {}).catch((error) => {
      assert.equal(error.code, "argument.schema_invalid");
      return false;
    });

  assert.ok(loads(FULL));
  for (const policy of [FULL, ...replacements(FULL)]) {
    assert.equal(await fits(policy), loads(policy), JSON.stringify(policy));
  }
});
