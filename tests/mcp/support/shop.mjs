// What the tests of programs and of code mode share. See fixtures/shop.mjs for the tools.

import { stdioFixture } from "./upstreams.mjs";

/** Its id is no identifier, so programs call it `my_shop`. */
export const servers = { "my-shop": stdioFixture({ catalogue: "shop.mjs" }) };

export const rule = (id, effect, name, more) => ({
  id,
  effect,
  when: { "server.id": "my-shop", "tool.name": name },
  ...more,
});

export const policy = {
  rules: [
    rule("no-wipe", "deny", "wipe"),
    rule("refunds", "require_approval", "refundOrder", { approval: {} }),
  ],
};

export const REFUND = `
  console.log("starting");
  await my_shop.reserve({ id: 1 });
  await my_shop.refundOrder({ id: 2 });
  return await my_shop.effects();`;
