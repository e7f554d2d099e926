// Tries the main exports as the system that its argument names.

Object.defineProperty(process, "platform", { value: process.argv[2] });
const { createGuard, run, Sandbox } = await import("mantlet");
await import("mantlet/dvar");

const attempts = [
  async () => (await run({ source: "return 42" })).value,
  async () => (await (await createGuard()).filter("plain")).value,
  async () => (await Sandbox.list({ name: "absent" })).items,
  () => createGuard({ policyPath: "policy.yaml" }),
];
const outcomes = [];
for (const attempt of attempts) outcomes.push(await attempt().catch((error) => error.message));
console.log(JSON.stringify(outcomes));
