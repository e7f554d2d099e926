// Headless Chromium, and tabs that note whatever the console must never do.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { after } from "node:test";
import { chromium } from "playwright-core";

const name = process.env.CHROMIUM ?? "chromium";
const executablePath = execFileSync("sh", ["-c", 'command -v "$0"', name], { encoding: "utf8" });

export const browser = await chromium.launch({
  executablePath: executablePath.trim(),
  // Text with coloured fringes makes screenshots larger.
  args: ["--disable-lcd-text"],
});
after(() => browser.close());

export const desktop = { viewport: { width: 1360, height: 860 } };
export const phone = { viewport: { width: 375, height: 760 }, hasTouch: true, isMobile: true };

/**
 * Opens `place`, such as "/inbox", signed in with the client's token if it has one. The page's
 * `faults` are its exceptions, dialogs, policy violations and requests to other origins.
 */
export async function openTab({ url, token }, place = "", options = desktop) {
  const context = await browser.newContext(options);
  context.setDefaultTimeout(30_000);
  const page = await context.newPage();
  const faults = [];
  page.on("pageerror", (error) => faults.push(`exception: ${error.message}`));
  page.on("dialog", (dialog) => faults.push(`dialog: ${dialog.message()}`));
  page.on("console", (message) => {
    const isViolation = /Content Security Policy|Trusted|sandbox(ed|ing)/i.test(message.text());
    if (isViolation) faults.push(`violation: ${message.text()}`);
  });
  context.on("request", (request) => {
    const isOwn = [`${url}/`, `blob:${url}/`, "data:"].some((own) => request.url().startsWith(own));
    if (!isOwn) faults.push(`request: ${request.url()}`);
  });
  await page.goto(`${url}/#${place}${token ? `&token=${token}` : ""}`);
  return Object.assign(page, {
    faults,
    /** Moves within the console, without loading it again. */
    visit: (next) => page.evaluate((hash) => location.assign(hash), `#${next}`),
    button: (label) => page.getByRole("button", { name: label, exact: true }),
    card: (title) => page.getByRole("region", { name: title, exact: true }),
    rows: () => page.locator(".rows li"),
  });
}

/** A tab that fails its test if it has a fault. */
export async function tabFor(t, ...rest) {
  const page = await openTab(...rest);
  t.after(async () => {
    await page.context().close();
    assert.deepEqual(page.faults, []);
  });
  return page;
}

/** Waits until the element holds the text or the pattern. */
export async function shows(locator, text) {
  try {
    await locator.filter({ hasText: text }).first().waitFor();
  } catch {
    assert.fail(`${text} is not in ${locator}: ${await locator.allInnerTexts()}`);
  }
}

/** Runs code in the sandbox that is open, and gives its cell once that has the status. */
export async function runCell(page, code, status = "Completed") {
  const editor = page.getByRole("textbox", { name: "Code" });
  await editor.fill(code);
  const before = await page.getByRole("region", { name: /^Cell / }).count();
  await editor.press("Control+Enter");
  const cell = page.card(`Cell ${before + 1}`);
  await shows(cell.getByRole("status"), status);
  return cell;
}
