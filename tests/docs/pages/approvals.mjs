import { CONTEXT, GUARD, KEY, POLICY, POLICY_HEAD, refundTool } from "../props.mjs";

const SOURCE = "return await orders.refund({ amount: 80 });";

export default (stage) => ({
  "id: large-refunds": { before: `${POLICY_HEAD}\nrules:` },
  "const first = ": ({ run }) => {
    stage.write({ "policy.yaml": POLICY });
    const before = `${GUARD} ${CONTEXT}
      import { createRunner } from "mantlet";
      const runner = createRunner({ guard, context });
      const source = "${SOURCE}";
      const hostFunctions = { orders: { refund: ({ amount }) => console.log("paid", amount) } };`;
    return run({ before, after: "console.log(first.status);", prints: /^paid 80\ninterrupted$/m });
  },
  "$ mantlet run refund.ts": ({ run }) => {
    stage.write({
      "mantlet.yaml": { policy: "policy.yaml", http: refundTool(stage, "orders") },
      "refund.ts": SOURCE,
    });
    stage.fill({
      "approve 9b1d…": "approve $(mantlet approvals list --json | jq -r .items[0].id)",
      "resume 5f0c…": "resume $(mantlet runs list --json | jq -r .items[0].id)",
    });
    return run({ exits: [3], prints: /"ok": ?true/ });
  },
  createHmacApprovalSigner: {
    before: `${CONTEXT}
      const secret = "${KEY}";
      const execute = ({ amount }) => console.log("paid", amount);`,
    prints: /^paid 80$/m,
  },
});
