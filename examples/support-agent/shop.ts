// The shop's tools: ordinary tools of the AI SDK, which know nothing of Mantlet.

import { tool } from "ai";
import { z } from "zod";

export const orders = [
  { id: 1, customer: "ann", item: "mug", dollars: 12, refunded: 0 },
  { id: 2, customer: "ben", item: "grinder", dollars: 249, refunded: 0 },
  { id: 3, customer: "cai", item: "espresso machine", dollars: 899, refunded: 0 },
];

/** The policy judges what is asked for. Whose order it is remains the tools' to check. */
export function shopTools(customer: string) {
  function ownOrder(orderId: number) {
    const order = orders.find((each) => each.id === orderId && each.customer === customer);
    if (order === undefined) throw new Error(`This customer has no order ${orderId}.`);
    return order;
  }

  return {
    findOrder: tool({
      description: "Looks up one of the customer's orders",
      inputSchema: z.object({ orderId: z.int() }),
      execute: ({ orderId }) => ownOrder(orderId),
    }),
    refund: tool({
      description: "Pays back all or part of an order",
      inputSchema: z.object({ orderId: z.int(), dollars: z.number().positive(), why: z.string() }),
      execute: ({ orderId, dollars }) => {
        const order = ownOrder(orderId);
        if (order.refunded + dollars > order.dollars)
          throw new Error("That is more than was paid.");
        order.refunded += dollars;
        return `$${dollars} is on its way back.`;
      },
    }),
  };
}
