# Between them, these use every key of the policy's schema.
schemaVersion: "1"
version: a
mode: enforce
defaultEffect: deny
identity: { require: [a] }
integrity:
  requireLockfile: true
  onUnknownServer: deny
  onUnknownTool: deny
  onDescriptionChange: deny
  onSchemaChange: deny
  onCapabilityExpansion: deny
tests:
  - { name: a, action: {}, expect: { effect: deny, ruleId: a, reasonCode: a } }
---
schemaVersion: "1"
mode: enforce
defaultEffect: deny
runtime:
  onEvaluationError: deny
  onDecisionTimeout: deny
  onOutputFilterError: deny
  onApprovalProviderError: allow
  onRuntimeStoreError: allow
  onTelemetryError: deny
  requireDistributedStore: true
  maxDecisionMs: 1
  maxDepth: 1
  maxRetries: 1
  maxToolCallsPerTask: 1
  maxToolCallsPerSession: 1
  maxConsecutiveToolCalls: 1
  quotas:
    - {
        id: a,
        metric: cost,
        limit: 1,
        windowSeconds: 1,
        scope: [tool],
        currency: a,
        onMissing: zero,
        when: { a: 1 },
      }
  loopDetection:
    {
      enabled: true,
      scope: [tool],
      windowSeconds: 4,
      historySize: 4,
      maxRepeatedAction: 4,
      maxOscillations: 4,
    }
  circuitBreakers:
    - {
        id: a,
        scope: [tool],
        when: {},
        failureThreshold: 1,
        recoverySeconds: 1,
        halfOpenMaxCalls: 1,
      }
---
schemaVersion: "1"
mode: enforce
defaultEffect: deny
rules:
  - id: a
    effect: require_approval
    priority: 1
    constraints: { a: [a] }
    message: a
    obligations: [{ type: a, config: {} }]
    addLabels: [a]
    approval:
      {
        provider: a,
        expiresInSeconds: 1,
        scope: session,
        maxUses: 2,
        bind: [session.id],
        approvers: [a],
      }
    when:
      a:
        equals: 1
        notEquals: 1
        in: [a]
        notIn: [a]
        containsAny: [a]
        containsAll: [a]
        exists: true
        greaterThan: 1
        greaterThanOrEqual: 1
        lessThan: 1
        lessThanOrEqual: 1
        prefix: a
        suffix: a
        matches: a
        equalsContext: a
        pathWithin: [a]
        glob: a
        hostIn: [a]
        anyElement: { prefix: { equals: a }, b: 1 }
        allElements: { prefix: a }
