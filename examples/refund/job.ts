import { join } from "node:path";
import { createGuard, createRunner, type Guard, type Runner } from "mantlet";

/** What a model might write for "this customer says that they were charged twice". */
export const source = `\
interface Invoice { id: number; orderId: number; cents: number; note: string }

const [bought, billed]: [{ id: number }[], Invoice[]] = await Promise.all([
  orders.list(input.customer),
  invoices.list(input.customer),
]);
for (const order of bought) {
  const [, duplicate] = billed.filter((invoice) => invoice.orderId === order.id);
  if (!duplicate) continue;
  console.log(duplicate.note);
  await invoices.remove(duplicate.id).catch((error) => console.log(error.message));
  return await payments.refund({ invoiceId: duplicate.id, cents: duplicate.cents });
}
return "nothing was charged twice";`;

/** Every process that opens the same folder shares its approvals, runs and audit log. */
export async function openRunner(folder: string): Promise<{ guard: Guard; runner: Runner }> {
  const guard = await createGuard({
    policyPath: join(import.meta.dirname, "policy.yaml"),
    stateDir: join(folder, "state"),
  });
  const context = { principal: { id: "kim", type: "user" }, agent: { id: "support" } } as const;
  const limits = { timeoutMs: 10_000, memoryLimitBytes: 32 * 1024 * 1024 };
  return { guard, runner: createRunner({ guard, context, limits }) };
}
