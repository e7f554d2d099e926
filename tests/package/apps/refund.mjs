// The main job. Without an argument it stops at the refund; given a token, it approves the refund.

import { createRunner, getHostFunctionContext } from "mantlet";

const source = `
  interface Order { id: number; cents: number; at: Date }
  enum Outcome { Refunded = "refunded" }
  const [orders, paid]: [Order[], Set<number>] = await Promise.all([shop.orders(), shop.paid()]);
  const order = orders.find(({ id }) => paid.has(id))!;
  await new Promise((resolve) => setTimeout(resolve, 1));
  const receipt = await shop.refund(order.id, money.format(order.cents));
  return { outcome: Outcome.Refunded, receipt, year: order.at.getFullYear() };`;

const calls = [];
const shop = {
  async orders() {
    calls.push("orders");
    return [1, 2].map((id) => ({ id, cents: id * 1250, at: new Date(0) }));
  },
  async paid() {
    calls.push("paid");
    return new Set([2]);
  },
  async refund(id, amount) {
    // The context has to outlive an await, which each runtime arranges in its own way.
    await new Promise((resolve) => setTimeout(resolve, 1));
    const { resume, interrupt } = getHostFunctionContext();
    if (!resume) interrupt({ amount });
    calls.push("refund");
    return `${amount} for order ${id}`;
  },
};

const runner = createRunner({
  continuationSecret: "a secret for tests, at least 32 bytes long",
  syncHostFunctions: { money: { format: (cents) => `$${(cents / 100).toFixed(2)}` } },
  limits: { timeoutMs: 10_000, memoryLimitBytes: 32 * 1024 * 1024 },
});

const [continuation] = process.argv.slice(2);
const approval = { continuation, resolutions: [{ interruptionId: "interrupt-4", value: true }] };
const result = await runner.run({ source, hostFunctions: { shop }, ...(continuation && approval) });
console.log(JSON.stringify({ result, calls }));
