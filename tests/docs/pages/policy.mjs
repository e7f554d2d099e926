import assert from "node:assert/strict";
import { POLICY_HEAD } from "../props.mjs";

export default (stage) => {
  let firstPolicy;
  return {
    "id: read-checkout": ({ text, run }) => {
      firstPolicy = text;
      return run();
    },
    "id: no-quiet-leak": { before: `${POLICY_HEAD}\nrules:` },
    "name: a large refund waits": async ({ run }) => {
      await run({ before: firstPolicy });
      const [{ passed }] = await stage.mantlet("policy test");
      assert.equal(passed, true);
    },
  };
};
