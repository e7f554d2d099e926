policy: policy.yaml
commands:
  orders:
    refund:
      command: /bin/echo
      args: [refunded, "{id}"]
      inputSchema: { type: object, properties: { id: { type: integer } }, required: [id] }
