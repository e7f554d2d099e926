// The policy format as a JSON Schema, for editors. The loader in src/policy has the last word.

type Schema = Record<string, unknown>;

const DAY_SECONDS = 86_400;

const integer = (minimum: number, maximum = Number.MAX_SAFE_INTEGER) => ({
  type: "integer",
  minimum,
  maximum,
});
const text = (minLength: number, maxLength: number) => ({ type: "string", minLength, maxLength });
const oneOf = (...words: string[]) => ({ enum: words });
const list = (items: Schema, limits: Schema = {}) => ({ type: "array", items, ...limits });
const defined = (name: string) => ({ $ref: `#/$defs/${name}` });

function mapping(required: Schema, optional: Schema = {}): Schema {
  return {
    type: "object",
    properties: { ...required, ...optional },
    required: Object.keys(required),
    additionalProperties: false,
  };
}

function alike(schema: Schema, ...keys: string[]): Schema {
  return Object.fromEntries(keys.map((key) => [key, schema]));
}

/** A mapping whose `key` is `value` must also fit `schema`. */
function where(key: string, value: string, schema: Schema): Schema {
  return { anyOf: [{ not: { required: [key], properties: { [key]: { const: value } } } }, schema] };
}

const string = { type: "string" };
const boolean = { type: "boolean" };
const scalar = { type: ["string", "number", "boolean", "null"] };
const id = { ...text(1, 128), pattern: "^[A-Za-z0-9._-]+$" };
const name = text(1, 4096);
const names = (limits: Schema = {}) => list(name, { uniqueItems: true, ...limits });
const effect = oneOf("allow", "deny", "require_approval");
const when = defined("conditions");
const scope = list(
  oneOf(
    "global",
    "principal",
    "agent",
    "tenant",
    "session",
    "task",
    "environment",
    "server",
    "tool",
    "destination",
  ),
  { minItems: 1, uniqueItems: true },
);

const operators = mapping(
  {},
  {
    ...alike({}, "equals", "notEquals"),
    ...alike({ type: "array" }, "in", "notIn", "containsAny", "containsAll"),
    exists: boolean,
    ...alike(
      { type: "number" },
      "greaterThan",
      "greaterThanOrEqual",
      "lessThan",
      "lessThanOrEqual",
    ),
    ...alike(string, "prefix", "suffix", "equalsContext"),
    matches: text(0, 256),
    ...alike({ anyOf: [name, list(name)] }, "pathWithin", "hostIn", "glob"),
    ...alike(
      { anyOf: [defined("condition"), { ...when, minProperties: 1 }] },
      "anyElement",
      "allElements",
    ),
  },
);

const approval = {
  ...mapping(
    {},
    {
      provider: text(1, 1000),
      expiresInSeconds: integer(1, 30 * DAY_SECONDS),
      scope: oneOf("once", "session", "task"),
      maxUses: integer(1, 100),
      bind: names({ maxItems: 32 }),
      approvers: names({ minItems: 1 }),
    },
  ),
  allOf: [
    where("scope", "once", { properties: { maxUses: { const: 1 } } }),
    where("scope", "session", { properties: { bind: { contains: { const: "session.id" } } } }),
    where("scope", "task", { properties: { bind: { contains: { const: "task.id" } } } }),
  ],
};

const rule = {
  ...mapping(
    { id, effect },
    {
      priority: integer(-100_000, 100_000),
      when,
      constraints: when,
      message: text(0, 1000),
      obligations: list(mapping({ type: text(1, 1000) }, { config: {} })),
      addLabels: names(),
      approval,
    },
  ),
  ...where("effect", "require_approval", { required: ["approval"] }),
};

const quota = {
  ...mapping(
    {
      id,
      metric: oneOf("calls", "cost", "monetary"),
      limit: { type: "number", exclusiveMinimum: 0 },
      windowSeconds: integer(1, 30 * DAY_SECONDS),
    },
    { scope, currency: text(1, 16), onMissing: oneOf("zero", "deny"), when },
  ),
  ...where("metric", "calls", { properties: { currency: false } }),
};

const breaker = mapping(
  { id, failureThreshold: integer(1, 100_000), recoverySeconds: integer(1, DAY_SECONDS) },
  { halfOpenMaxCalls: integer(1, 1000), scope, when },
);

const runtime = mapping(
  {},
  {
    ...alike(
      oneOf("allow", "deny"),
      "onEvaluationError",
      "onDecisionTimeout",
      "onOutputFilterError",
      "onApprovalProviderError",
      "onRuntimeStoreError",
    ),
    onTelemetryError: oneOf("continue", "deny"),
    requireDistributedStore: boolean,
    maxDecisionMs: integer(1, 60_000),
    maxDepth: integer(1, 256),
    maxRetries: integer(0, 1000),
    ...alike(
      integer(1),
      "maxToolCallsPerTask",
      "maxToolCallsPerSession",
      "maxConsecutiveToolCalls",
    ),
    quotas: list(quota, { maxItems: 128 }),
    loopDetection: mapping(
      {},
      {
        enabled: boolean,
        windowSeconds: integer(1, DAY_SECONDS),
        historySize: integer(4, 256),
        maxRepeatedAction: integer(1, 128),
        maxOscillations: integer(1, 64),
        scope,
      },
    ),
    circuitBreakers: list(breaker, { maxItems: 128 }),
  },
);

const integrity = mapping(
  {},
  {
    requireLockfile: boolean,
    ...alike(
      effect,
      "onUnknownServer",
      "onUnknownTool",
      "onDescriptionChange",
      "onSchemaChange",
      "onCapabilityExpansion",
    ),
  },
);

const test = mapping({
  name: text(1, 1000),
  action: { type: "object" },
  expect: mapping({ effect }, { ruleId: string, reasonCode: string }),
});

/** It cannot tell a repeated id, or an invalid pattern, glob, path or host. */
export const DVAR_POLICY_SCHEMA: Record<string, unknown> = {
  $schema: "https://json-schema.org/draft/2020-12/schema",
  title: "Mantlet policy",
  ...mapping(
    {
      schemaVersion: { const: "1" },
      mode: oneOf("off", "monitor", "enforce", "strict"),
      defaultEffect: effect,
    },
    {
      version: text(1, 128),
      identity: mapping({}, { require: names() }),
      integrity,
      runtime,
      rules: list(rule),
      tests: list(test),
    },
  ),
  $defs: {
    condition: { anyOf: [scalar, list(scalar), { ...operators, minProperties: 1 }] },
    conditions: { type: "object", additionalProperties: defined("condition") },
  },
};
