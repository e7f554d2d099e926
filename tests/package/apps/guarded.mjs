// A guarded refund: denied, approved in the inbox, redacted and audited, and a supervised command.

import { mkdtempSync } from "node:fs";
import { createRunner } from "mantlet";
import { createDvar, createStdioSupervisor } from "mantlet/dvar";

const guard = await createDvar({
  policy: {
    schemaVersion: "1",
    mode: "enforce",
    defaultEffect: "allow",
    rules: [
      { id: "ask", effect: "require_approval", approval: {}, when: { "tool.name": "refund" } },
      { id: "never", effect: "deny", when: { "tool.name": "purge" } },
    ],
  },
  outputGuard: { policy: {} },
  stateDir: mkdtempSync("state-"),
});
const runner = createRunner({ guard });
const hostFunctions = { shop: { purge() {}, refund: () => `AKIA${"Q7ZP".repeat(4)}` } };
const source = "return [await shop.purge().catch((error) => error.code), await shop.refund()];";

const { runId, interruptions } = await runner.run({ source, hostFunctions });
await guard.approvals.approve(interruptions[0].payload.approvalId);
const { value } = await runner.resume(runId, { hostFunctions });

const policy = { allowedExecutables: [{ command: "/bin/echo" }] };
const supervisor = createStdioSupervisor({ runtime: guard, policy });
const { stdout } = await supervisor.run({ command: "/bin/echo", args: ["hi"], context: {} });
console.log(JSON.stringify([...value, stdout, (await guard.audit.verify()).ok]));
