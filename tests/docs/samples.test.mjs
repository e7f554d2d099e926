// Runs every fenced block of the manual, in the order of its page, unless not-run.mjs lists it.
//
// A block that needs nothing needs no entry. Otherwise pages/PAGE.mjs exports a function that
// prepares the page's Stage and returns {PIECE: plan}, where PIECE is text that only one block has.
// A plan is the options of runners.mjs, or a function of {text, run(options)}.

import assert from "node:assert/strict";
import { existsSync, globSync } from "node:fs";
import { networkInterfaces } from "node:os";
import { basename, join } from "node:path";
import { after, test } from "node:test";
import { blocksOf, MANUAL, readPage } from "./markdown.mjs";
import { NOT_RUN } from "./not-run.mjs";
import { closeS3, sharedS3 } from "./props.mjs";
import { runBlock } from "./runners.mjs";
import { Stage } from "./stage.mjs";

assert.deepEqual(Object.keys(networkInterfaces()), ["lo"], "Use tests/support/isolated.");

const nameOf = (page) => basename(page, ".md").toLowerCase();
const stageFileOf = (page) => join(import.meta.dirname, "pages", `${nameOf(page)}.mjs`);
const chosen = process.env.PAGE?.split(",");
const pages = MANUAL.filter((page) => chosen?.includes(nameOf(page)) ?? true);
assert.notEqual(pages.length, 0, `There is no page "${chosen}".`);

// It is slow to start, so it does that while the first pages run.
if (!chosen) sharedS3();
after(closeS3);

/** Turns {PIECE: value} into a map from each block to its value. */
function byBlock(blocks, entries = {}) {
  const pairs = Object.entries(entries).map(([piece, value]) => {
    const found = blocks.filter(({ text }) => text.includes(piece));
    assert.equal(found.length, 1, `${found.length} blocks have "${piece}".`);
    return [found[0], value];
  });
  return new Map(pairs);
}

async function prepare(page, stage) {
  const file = stageFileOf(page);
  if (!existsSync(file)) return {};
  const { default: setUp } = await import(file);
  return await setUp(stage);
}

test("every stage and every exception is of a page that has samples", () => {
  const sampled = MANUAL.filter((page) => blocksOf(readPage(page)).length > 0);
  const stages = sampled.map(stageFileOf);
  for (const file of globSync(stageFileOf("*.md"))) assert.ok(stages.includes(file), file);
  for (const page of Object.keys(NOT_RUN)) assert.ok(sampled.includes(page), page);
});

for (const page of pages) {
  const blocks = blocksOf(readPage(page));
  if (blocks.length === 0) continue;

  test(page, async (t) => {
    const stage = await Stage.open(t);
    const reasons = byBlock(blocks, NOT_RUN[page]);
    const plans = byBlock(blocks, await prepare(page, stage));
    for (const block of blocks) {
      const plan = plans.get(block);
      const run = (options) => runBlock(stage, block, options);
      await t.test(`${page}:${block.line} ${block.language}`, { skip: reasons.get(block) }, () =>
        typeof plan === "function" ? plan({ text: stage.filled(block.text), run }) : run(plan),
      );
    }
  });
}
