schemaVersion: "1"
mode: enforce
defaultEffect: allow
rules:
  - { id: ask, effect: require_approval, when: { tool.name: refund }, approval: {} }
