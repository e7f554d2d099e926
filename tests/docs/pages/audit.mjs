import assert from "node:assert/strict";
import { GUARD, POLICY } from "../props.mjs";

export default async (stage) => {
  stage.write({ "policy.yaml": POLICY });
  stage.fill({ "/mnt/elsewhere": stage.folder });
  await stage.sh("mantlet tokens create --role agent");
  return {
    "guard.audit.tail": {
      before: GUARD,
      after: "console.log(entries.length, ok, problem);",
      prints: /^1 true undefined$/m,
    },
    "DELETE FROM audit": async ({ run }) => {
      await run();
      const { ok, entries } = await stage.mantlet("audit verify");
      assert.deepEqual({ ok, entries }, { ok: true, entries: 0 });
    },
  };
};
