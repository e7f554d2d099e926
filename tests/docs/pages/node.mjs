import { KEY } from "../props.mjs";

const DURABLE = `
  import { spawnSync } from "node:child_process";
  const source = "return await orders.refund(20);";
  const saveId = () => {};
  const hostFunctions = { orders: { refund: () => ({ refunded: 20 }) } };

  spawnSync("node", ["crash.mjs"]);
  const earlier = createRunner({ store: "runs.db" });
  const [{ runId }] = await earlier.recover({ hostFunctions });
  const [{ id: approvalId }] = (await earlier.approvals.list()).items;`;

const CRASH = `import { createRunner } from "mantlet";
  const hostFunctions = { orders: { refund: () => process.kill(process.pid, "SIGKILL") } };
  await createRunner({ store: "runs.db" }).run({ source: "return orders.refund(20);", hostFunctions });`;

export default (stage) => {
  stage.env.SECRET = KEY;
  stage.write({ "crash.mjs": CRASH });
  return {
    "run<number>": {
      after: "console.log(result);",
      prints: /^{ status: 'completed', value: 1 }$/m,
    },
    "getHostFunctionContext()": {
      before: "const pay = (cents) => console.log('paid', cents);",
      prints: /^paid 1250$/m,
    },
    "runner.recover": {
      before: DURABLE,
      after: "console.log(result.status, (await runner.runs.get(runId)).status);",
      prints: /^completed completed$/m,
    },
  };
};
