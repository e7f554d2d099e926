import { join } from "node:path";
import { test } from "node:test";
import { installProject, ROOT, tarball } from "./support/project.mjs";

const project = await installProject({ dependencies: { mantlet: tarball() } });
const files = [project.add("consumer.ts"), project.add("additions.ts")];

function compile(flags) {
  const strict = "--noEmit --strict --exactOptionalPropertyTypes --target es2023";
  const tsc = join(ROOT, "node_modules/typescript/bin/tsc");
  const typeRoots = ["--typeRoots", join(ROOT, "node_modules/@types")];
  return project.run(process.execPath, [
    tsc,
    ...`${strict} ${flags}`.split(" "),
    ...typeRoots,
    ...files,
  ]);
}

test("a strict Node project can use every exported type", () =>
  compile("--module nodenext --lib es2023 --types node"));

test("so can a bundler's project that lacks Node's types", () =>
  compile("--module esnext --moduleResolution bundler --lib es2023,dom"));
