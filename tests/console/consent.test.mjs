// What a person sees is what they agree to.

import assert from "node:assert/strict";
import { test } from "node:test";
import { ok } from "../server/support.mjs";
import { phone, shows, tabFor } from "./browser.mjs";
import { ask, startShop } from "./shop.mjs";

function forSession(name, more) {
  const approval = { scope: "session", maxUses: 3, ...more };
  return { id: name, effect: "require_approval", when: { "tool.name": name }, approval };
}

const shop = await startShop([
  forSession("loose", { bind: ["arguments.to", "session.id"] }),
  forSession("tight"),
]);

/** Whether the words are painted from left to right, in this order. */
function areInOrder(locator, words) {
  return locator.evaluate((element, wanted) => {
    const walker = document.createTreeWalker(element, NodeFilter.SHOW_TEXT);
    const nodes = [];
    while (walker.nextNode()) nodes.push(walker.currentNode);
    const lefts = wanted.map((word) => {
      const node = nodes.find(({ data }) => data.includes(word));
      const range = new Range();
      range.setStart(node, node.data.indexOf(word));
      range.setEnd(node, node.data.indexOf(word) + word.length);
      return range.getBoundingClientRect().left;
    });
    return lefts.every((left, index) => index === 0 || left > lefts[index - 1]);
  }, words);
}

test("the line that waits is marked, whatever ends the lines before it", async (t) => {
  const page = await tabFor(t, shop);
  const gaps = [
    "/*\r\r*/",
    "\r\n\r\n",
    "\r\r\n\n\r",
    "/*\u2028\u2029*/",
    "\u2028\u2029",
    "`\u2028\r`;",
  ];
  for (const [index, gap] of gaps.entries()) {
    const call = `await mail.send({to:"all-${index}"});`;
    const run = await ask(shop, `${gap}${call}\nif (false)\n  await mail.send({to:"boss"});`);
    await page.visit(`/inbox/${run.itemId}`);
    await shows(page.card("Program"), call);
    await shows(page.card("Program").locator("[aria-current]"), call);
  }
});

test("a yes that covers other arguments says so, and one that does not is quiet", async (t) => {
  const open = async (name) => {
    const action = {
      server: { id: "bank" },
      tool: { name },
      session: { id: "s" },
      arguments: { to: "a", amount: 5 },
      usage: { monetaryValue: 120, currency: "EUR" },
    };
    const { approval } = ok(await shop.post("/v1/decisions?commit=true", action));
    return tabFor(t, shop, `/inbox/${approval.approvalId}`);
  };
  const loose = await open("loose");
  await shows(loose.card("Request"), /120 EUR.*Up to 3 matching calls.*arguments\.to.*session\.id/);
  await shows(
    loose.card("Decision"),
    /2 later calls with other arguments.*Only arguments\.to must/,
  );
  const tight = await open("tight");
  await shows(tight.card("Request"), /Same in each.*arguments,/);
  assert.doesNotMatch(await tight.card("Decision").innerText(), /other arguments/);
});

test("folded arguments are announced above them and by the buttons", async (t) => {
  const source = 'await mail.send({pad: Array(70).fill(0), to: "last"})';
  const run = await ask(shop, source, { metadata: { ticket: 5120 } });
  const page = await tabFor(t, shop, `/inbox/${run.itemId}`);
  await shows(page.card("Run's metadata"), '"ticket": 5120');
  await shows(page.card("Arguments"), /only the beginning.*"pad"/s);
  await shows(page.card("Decision"), /not seen all of the arguments.*Approve/);
  await page.button("Show all").click();
  await shows(page.card("Arguments"), '"to": "last"');
  assert.doesNotMatch(await page.locator("main").innerText(), /not seen all|only the beginning/);
});

test("five marks on a letter are shown by their codes, and four are not", async (t) => {
  const input = { few: `a${"\u0301".repeat(4)}`, many: `b${"\u0302".repeat(5)}` };
  const run = await ask(shop, "await mail.send(input)", { input });
  const page = await tabFor(t, shop, `/inbox/${run.itemId}`);
  await shows(page.card("Arguments"), /piled-up accents.*"b(U\+0302 ?){5}"/s);
  assert.ok((await page.card("Arguments").textContent()).includes(`"${input.few}"`));
});

test("right-to-left words keep their places in a row and in a long line", async (t) => {
  const words = ["אבג", "דהו"];
  const page = await tabFor(t, shop);
  for (const padding of ["x".repeat(2100), "ש,".repeat(1100)]) {
    const run = await ask(shop, `await mail.send(${JSON.stringify(words)}); // ${padding}`);
    await page.visit(`/inbox/${run.itemId}`);
    await shows(page.card("Program"), padding);
    assert.ok(await areInOrder(page.card("Program"), words));
  }
  assert.ok(await areInOrder(page.rows().filter({ hasText: words[0] }).first(), words));
});

test("on a phone the count lies beside the inbox's icon", async (t) => {
  await ask(shop, "await mail.send({})");
  const link = (await tabFor(t, shop, "", phone)).getByRole("navigation").getByRole("link").first();
  await shows(link, /\d/);
  const icon = await link.locator("svg").boundingBox();
  assert.ok((await link.locator(".tally").boundingBox()).x >= icon.x + icon.width);
});
