// A server with something to show on every page, and a walk through those pages.

import { start, untilStatus } from "../server/scene.mjs";
import { ok } from "../server/support.mjs";
import { runCell, shows } from "./browser.mjs";
import { askToMail, askToRefund, loseReplies, startShop } from "./shop.mjs";

const analysis = `import pandas as pd, matplotlib.pyplot as plt
df = pd.DataFrame({"day": ["Mon", "Tue", "Wed"], "refunds": [12, 30, 21], "euros": [940.5, 2210, 1618.25]})
df.to_csv("refunds.csv")
df.plot.bar(x="day", y="refunds", figsize=(5, 2.2), rot=0); plt.show()
df`;

export async function startBusyShop() {
  const shop = await startShop();
  const agent = await shop.as({ role: "agent", principal: "ann" });
  const manager = await shop.as({ role: "approver", principal: { id: "kim", roles: ["manager"] } });
  const { successor, items } = await loseReplies(shop, agent, ["supplier-88"]);
  const finished = await askToRefund(agent, 1017, { metadata: { title: "Ticket 5120" } });
  ok(await manager.post(`/v1/approvals/${finished.itemId}/approve`, { reason: "Checked it" }));
  await untilStatus(shop, finished.id, "completed");
  await start(agent, { source: "await orders.erase({ id: 7 })" });
  const disguised = await askToMail(agent, "ann@example.com\u202emoc.elpmaxe");
  await askToMail(agent, "lee@example.com");
  const refund = await askToRefund(agent);
  const sandbox = ok(await agent.post("/v1/sandboxes", { name: "weekly-report" }));
  const scene = { unknown: items[0], finished, disguised, refund, sandbox };
  return { ...shop, stop: successor.stop, manager, scene };
}

/** Yields the name of each view, once it is whole. */
export async function* walk(page, { unknown, finished, disguised, refund, sandbox }) {
  const views = [
    ["inbox", "/inbox", "orders.refund"],
    ["approval", `/inbox/${refund.itemId}`, "Waiting here"],
    ["hidden-characters", `/inbox/${disguised.itemId}`, "Calls so far"],
    ["unknown-outcome", `/inbox/${unknown.id}`, /Settle.*Calls so far/s],
    ["run", `/runs/${finished.id}`, "Checked it"],
    ["audit", "/audit", /The chain holds.*action\.allowed/s],
  ];
  for (const [name, place, sign] of views) {
    await page.visit(place);
    await shows(page.locator("main"), sign);
    yield name;
  }
  await page.visit("/policy");
  await page.button("Explain").click();
  await shows(page.locator("main"), "would wait for a person");
  yield "policy";
  await page.visit(`/sandboxes/${sandbox.id}`);
  await runCell(page, analysis);
  await shows(page.card("Files"), "refunds.csv");
  yield "sandbox";
  await page.button("Sign out").click();
  await page.getByLabel("Token", { exact: true }).waitFor();
  yield "sign-in";
}
