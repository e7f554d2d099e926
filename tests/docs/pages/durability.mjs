import assert from "node:assert/strict";
import { cutOffRefund, refundTool } from "../props.mjs";

export default (stage) => ({
  "Idempotency-Key": async ({ run }) => {
    await run();
    await stage.sh("echo 'await orders.refund({ id: 7 });' | mantlet run -");
    const [{ url, headers }] = stage.service.requests;
    assert.equal(url, "/7/refund");
    assert.ok(headers["idempotency-key"]);
  },
  "--outcome happened": async ({ run }) => {
    stage.write({ "mantlet.yaml": { http: refundTool(stage, "orders") } });
    // The two commands are alternatives, so each gets an item.
    const [first, second] = [await cutOffRefund(stage), await cutOffRefund(stage)];
    stage.fill({ "resolve 9b1d…": `resolve ${first.id}`, "9b1d…/": `${second.id}/` });
    await stage.sh("mantlet serve & export APPROVER=$(mantlet tokens create --role approver)");
    await run();
    assert.deepEqual((await stage.mantlet("approvals list")).items, []);
  },
});
