// Runs the Dockerfile's steps with no engine, and leaves FOLDER/root and FOLDER/image.json.
//
//   node tests/deploy/build-image.mjs [--quick] FOLDER

import { existsSync, mkdirSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { parseArgs } from "node:util";
import { buildFully } from "./support/full-image.mjs";
import { buildQuickly } from "./support/quick-image.mjs";

const options = { quick: { type: "boolean" } };
const { values, positionals } = parseArgs({ options, allowPositionals: true });
if (positionals.length !== 1) throw new Error("Name the folder for the image.");
if (process.getuid() !== 0) throw new Error("Only root can make containers.");

const folder = resolve(positionals[0]);
const description = join(folder, "image.json");
if (existsSync(folder) && readdirSync(folder).length > 0 && !existsSync(description)) {
  throw new Error(`${folder} holds something other than an image.`);
}
rmSync(folder, { recursive: true, force: true });
mkdirSync(folder, { recursive: true });
writeFileSync(description, "");

const image = await (values.quick ? buildQuickly : buildFully)(folder);
writeFileSync(description, JSON.stringify(image, null, 2));
