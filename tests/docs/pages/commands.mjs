import assert from "node:assert/strict";
import { CONTEXT, POLICY, REPOSITORY } from "../props.mjs";

export default async (stage) => {
  stage.write({ "policy.yaml": POLICY, "log.ts": "return await git.log({ count: 5 });" });
  stage.fill({ "/srv/app": stage.folder });
  await stage.sh(REPOSITORY);
  return {
    "createSupervisor(": {
      before: CONTEXT,
      after: "console.log(status, exitCode, stdout);",
      prints: /^completed 0 \w+ First commit$/m,
    },
    "$ mantlet exec": { prints: /First commit/ },
    "description: Recent commits": async ({ run }) => {
      await run();
      assert.match(await stage.sh("mantlet run log.ts"), /First commit/);
    },
  };
};
