import assert from "node:assert/strict";
import { KEY, POLICY, REPOSITORY } from "../props.mjs";

export default async (stage) => {
  stage.write({ "policy.yaml": POLICY, "log.ts": "return await git.log({ count: 5 });" });
  stage.env.MANTLET_KEY = KEY;
  await stage.sh(REPOSITORY);
  return {
    "a program calls git.log": async ({ run }) => {
      await run();
      assert.match(await stage.sh("mantlet run log.ts"), /First commit/);
    },
    "yaml-language-server": { before: `secretKey: ${KEY}` },
    "orders.refund:": { before: `secretKey: ${KEY}` },
  };
};
