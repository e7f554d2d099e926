// What was going on when the stores of this folder were dumped. Changing it voids them.

export const options = {
  secretKey: "the key of the stores that are kept for tests",
  context: { principal: { id: "kim", type: "user" }, session: { id: "chat" } },
  policy: {
    schemaVersion: "1",
    mode: "enforce",
    defaultEffect: "allow",
    runtime: {
      quotas: [
        {
          id: "one-read",
          metric: "calls",
          limit: 1,
          scope: ["principal"],
          windowSeconds: 86400,
          when: { "tool.name": "read" },
        },
      ],
    },
    rules: [
      { id: "mark", effect: "allow", when: { "tool.name": "read" }, addLabels: ["private"] },
      { id: "ask", effect: "require_approval", when: { "tool.name": "pay" }, approval: {} },
      {
        id: "no-leak",
        effect: "deny",
        when: { "tool.name": "send", labels: { containsAny: ["private"] } },
      },
    ],
  },
};

export const program = {
  source: "return await shop.pay({ cents: input * (await shop.read()) });",
  input: 3,
  hostFunctions: { shop: { read: () => 100, pay: ({ cents }) => `paid ${cents}` } },
};
