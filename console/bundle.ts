// Bundles the console, as the C++ behind src/server/console_files.h.
// Usage: node bundle.ts OUTPUT.cpp

import { createHash } from "node:crypto";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { build } from "esbuild";

const [output] = process.argv.slice(2) as [string];

function read(name: string): string {
  return readFileSync(join(import.meta.dirname, name), "utf8");
}

function digest(text: string): string {
  return createHash("sha256").update(text).digest("base64");
}

async function bundle(entry: string, define: Record<string, string> = {}): Promise<string> {
  const { outputFiles } = await build({
    entryPoints: [join(import.meta.dirname, entry)],
    bundle: true,
    minify: true,
    format: "esm",
    target: ["chrome123", "firefox120", "safari17.5"],
    define,
    write: false,
  });
  return outputFiles.map((file) => file.text).join("");
}

/** A std::string_view literal. Octal escapes have a fixed length, so no digit can extend one. */
function literal(text: string): string {
  const octal = (byte: string) => `\\${byte.charCodeAt(0).toString(8).padStart(3, "0")}`;
  const bytes = Buffer.from(text).toString("latin1");
  return `"${bytes.replace(/[^ -~]|["\\?]/g, octal)}"sv`;
}

const frameStyle = await bundle("styles/frame.css");
const frameStyleHash = `'sha256-${digest(frameStyle)}'`;
const script = await bundle("main.tsx", {
  FRAME_STYLE: JSON.stringify(frameStyle),
  FRAME_STYLE_HASH: JSON.stringify(frameStyleHash),
});
const files: [path: string, type: string, text: string][] = [
  ["/", "text/html", read("index.html")],
  ["/console/main.js", "text/javascript", script],
  ["/console/main.css", "text/css", await bundle("styles/main.css")],
  ["/console/icon.svg", "image/svg+xml", read("icon.svg")],
];

// The frames of outputs inherit this policy. The hash admits their stylesheet and no other.
const contentPolicy = [
  "default-src 'none'",
  "script-src 'self'",
  `style-src 'self' ${frameStyleHash}`,
  "img-src 'self' data:",
  "connect-src 'self'",
  "base-uri 'none'",
  "form-action 'none'",
  "frame-ancestors 'none'",
  "require-trusted-types-for 'script'",
  "trusted-types output-frame",
].join("; ");

const rows = files.map(([path, type, text]) => {
  const members = [path, `${type}; charset=utf-8`, `"${digest(text)}"`, text];
  return `{${members.map(literal).join(", ")}}`;
});

writeFileSync(
  output,
  `#include "server/console_files.h"
using namespace std::string_view_literals;
std::span<const mantlet::server::ConsoleFile> mantlet::server::console_files() {
  static constexpr ConsoleFile kFiles[] = {${rows.join(",\n")}};
  return kFiles;
}
std::string_view mantlet::server::console_content_policy() {
  return ${literal(contentPolicy)};
}
`,
);
