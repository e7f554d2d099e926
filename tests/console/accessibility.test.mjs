import assert from "node:assert/strict";
import { test } from "node:test";
import axe from "axe-core";
import { desktop, phone, shows, tabFor } from "./browser.mjs";
import { startBusyShop, walk } from "./tour.mjs";

const shop = await startBusyShop();

async function problemsOf(page) {
  const { violations } = await page.evaluate(() =>
    window.axe.run({ iframes: false, preload: false, resultTypes: ["violations"] }),
  );
  const tooWide = await page.evaluate(() =>
    [...document.querySelectorAll("html, main, .detail-pane, .card, .top-bar")]
      .filter((element) => element.scrollWidth > element.clientWidth)
      .map((element) => `too wide: ${element.localName}.${element.className}`),
  );
  const broken = violations.map(({ id, nodes }) => `${id}: ${nodes.map(({ html }) => html)}`);
  return [...broken, ...tooWide];
}

const looks = { "a light desktop": desktop, "a dark phone": { ...phone, colorScheme: "dark" } };
for (const [look, options] of Object.entries(looks)) {
  test(`every page passes axe-core, and fits, on ${look}`, async (t) => {
    const page = await tabFor(t, shop, "", options);
    await page.evaluate(axe.source);
    const problems = [];
    for await (const view of walk(page, shop.scene)) {
      problems.push(...(await problemsOf(page)).map((problem) => `${view}: ${problem}`));
    }
    assert.deepEqual(problems, []);
  });
}

test("on a phone, the focus follows an item as it opens and closes", async (t) => {
  const page = await tabFor(t, shop, "/inbox", phone);
  await page.rows().getByRole("link").first().focus();
  await page.keyboard.press("ArrowDown");
  await page.keyboard.press("Enter");
  await shows(page.locator("h2:focus"), "mail.send");
  await page.getByRole("main").getByRole("link", { name: "Inbox" }).first().press("Enter");
  await shows(page.locator("a:focus"), "lee@example.com");
});

test("the switch overrules the system's colours, also after a reload", async (t) => {
  const page = await tabFor(t, shop);
  const background = () => page.evaluate(() => getComputedStyle(document.body).backgroundColor);
  const light = await background();
  await page.button("Switch light and dark").click();
  const dark = await background();
  assert.notEqual(dark, light);
  await page.reload();
  assert.equal(await background(), dark);
});
