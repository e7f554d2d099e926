// The main job: a guarded program waits for an approval and resumes, and a sandbox keeps a variable.

import { createGuard, createRunner, Sandbox } from "mantlet";

const policy = {
  schemaVersion: "1",
  mode: "enforce",
  defaultEffect: "allow",
  rules: [{ id: "ask", effect: "require_approval", when: { "tool.name": "refund" }, approval: {} }],
};

export async function job() {
  const guard = await createGuard({ policy });
  const runner = createRunner({ guard });
  const hostFunctions = { orders: { refund: ({ id }) => `refunded ${id}` } };

  const source = "const id: number = 7; return await orders.refund({ id });";
  const first = await runner.run({ source, hostFunctions });
  const [question] = (await guard.approvals.list()).items;
  await guard.approvals.approve(question.id);
  const last = await runner.resume(first.runId, { hostFunctions });

  const box = await Sandbox.create({ language: "javascript" });
  await box.execute("const x = 6");
  await box.hibernate();
  const { result } = await box.execute("x * 7");
  return [first.status, last.value, result["text/plain"]];
}
