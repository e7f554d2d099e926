// What these functions overlook, no other test would check.

import assert from "node:assert/strict";
import { test } from "node:test";
import { anchorsOf, blocksOf, commandsOf, linksOf, patternOf } from "./markdown.mjs";

const PAGE = `# The \`mantlet.yaml\` file

1. [A link
   over two lines](one.md#a), \`code[0](not-a-link)\` and ![a picture](two.png)

   ~~~sh
   # No heading, and [no](link)
     indented
   ~~~

## Limits

\`\`\`
plain
\`\`\`

## Limits
`;

test("blocks are found in lists, and with no language", () => {
  assert.deepEqual(blocksOf(PAGE), [
    { language: "sh", text: "# No heading, and [no](link)\n  indented\n", line: 6 },
    { language: "", text: "plain\n", line: 13 },
  ]);
});

test("links and anchors are those outside code", () => {
  assert.deepEqual(linksOf(PAGE), ["one.md#a", "two.png"]);
  assert.deepEqual(anchorsOf(PAGE), ["the-mantletyaml-file", "limits", "limits-1"]);
});

test("a transcript is split into commands and what they show", () => {
  assert.deepEqual(commandsOf("$ one \\\n  more\n$ two\na\n\nb\n"), [
    { command: "one \\\n  more", shown: "" },
    { command: "two", shown: "a\n\nb" },
  ]);
});

test("shown output must be whole lines, but for what it leaves out", () => {
  const pattern = patternOf("Run 5f0c… gave [3].");
  assert.match("A notice\nRun 81aa-7 gave [3].\n", pattern);
  assert.doesNotMatch("Run 81aa-7 gave [4].\n", pattern);
  assert.doesNotMatch("33\n", patternOf("3"));
});
