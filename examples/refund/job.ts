import type { DatabaseSync } from "node:sqlite";
import type { RunInput } from "mantlet";
import { shopFunctions } from "./shop.ts";

/** What a model might write for "this customer says that they were charged twice". */
export const source = `\
interface Order { id: number; item: string }
interface Invoice { id: number; orderId: number }

const [bought, billed]: [Order[], Invoice[]] = await Promise.all([
  orders.list(input.customer),
  invoices.list(input.customer),
]);
for (const order of bought) {
  const [, duplicate] = billed.filter((invoice) => invoice.orderId === order.id);
  if (duplicate) return { item: order.item, outcome: await payments.refund(duplicate.id) };
}
return { outcome: "nothing was charged twice" };`;

/** The first attempt and the resume must give the same source, input and functions. */
export function job(database: DatabaseSync): RunInput {
  return {
    source,
    input: { customer: "c-42" },
    hostFunctions: shopFunctions(database),
    limits: { timeoutMs: 10_000, memoryLimitBytes: 32 * 1024 * 1024 },
  };
}
