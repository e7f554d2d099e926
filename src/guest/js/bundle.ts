// Compiles the prelude, the library's units and the driver to bytecode, as the C++ behind bundles.h.
// Usage: node bundle.ts QJSC OUTPUT.cpp

import { execFileSync } from "node:child_process";
import { mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { build } from "esbuild";

const [qjsc, output] = process.argv.slice(2) as [string, string];
const scratch = join(dirname(output), "bundles");
const unitsFolder = join(import.meta.dirname, "library/units");

/** Returns C that defines `symbol`: the bytecode of a function from `native` to the exports. */
async function compile(entry: string, symbol: string): Promise<string> {
  const script = join(scratch, `${basename(entry, ".ts")}.js`);
  await build({
    entryPoints: [entry],
    outfile: script,
    bundle: true,
    format: "iife",
    globalName: "exports",
    target: "es2023",
    banner: { js: '(function (native) { "use strict";' },
    footer: { js: "return exports; })" },
  });
  execFileSync(qjsc, ["-c", "-s", "-N", symbol, "-o", `${script}.c`, script]);
  return readFileSync(`${script}.c`, "utf8");
}

const entries = new Map([["prelude", join(import.meta.dirname, "prelude/main.ts")]]);
for (const file of readdirSync(unitsFolder).sort()) {
  entries.set(basename(file, ".ts"), join(unitsFolder, file));
}

mkdirSync(scratch, { recursive: true });
const definitions: string[] = [];
const rows: string[] = [];
for (const [name, entry] of entries) {
  const symbol = `bundle_${rows.length}`;
  definitions.push(await compile(entry, symbol));
  rows.push(`{${JSON.stringify(name)}, ${symbol}}`);
}
definitions.push(await compile(join(import.meta.dirname, "driver/main.ts"), "bundle_driver"));

writeFileSync(
  output,
  `#include "guest/js/bundles.h"
${definitions.join("\n")}
std::span<const mantlet::guest::Bundle> mantlet::guest::bundles() {
  static constexpr Bundle kBundles[] = {${rows.join(", ")}};
  return kBundles;
}
mantlet::guest::Bundle mantlet::guest::driver_bundle() {
  return {"driver", bundle_driver};
}
`,
);
