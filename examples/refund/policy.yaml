schemaVersion: "1"
mode: enforce
defaultEffect: deny
rules:
  - id: look-things-up
    effect: allow
    when: { tool.name: list }

  - id: small-refunds
    effect: allow
    when: { tool.name: refund, arguments.cents: { lessThanOrEqual: 5000 } }

  - id: large-refunds
    effect: require_approval
    when: { tool.name: refund, arguments.cents: { greaterThan: 5000 } }
    approval: {}
    message: Refunds above $50 need a person.

  - id: keep-the-books
    effect: deny
    when: { tool.name: remove }
    message: Invoices are never deleted.
