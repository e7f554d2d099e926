// What is installed, and what it must then do.

import assert from "node:assert/strict";
import { globSync } from "node:fs";
import { join } from "node:path";
import { HOME, outside } from "./user.mjs";

const OUTCOME = ["interrupted", "refunded 7", "42"];
export const DIST = `${HOME}/dist`;
const packed = (pattern) => join(DIST, globSync(pattern, { cwd: outside(DIST) })[0]);
export const BINARY_TARBALL = packed("*.tar.gz");
export const NPM_TARBALL = packed("*.tgz");
export const NATIVE_WHEEL = packed("*manylinux*.whl");

/** The job's sandbox starts a server, which the package's own command then stops. */
export async function assertJobWorks(project, mantlet, job) {
  try {
    assert.deepEqual(await job(), OUTCOME);
  } finally {
    await project.run(...mantlet, "connect", "--stop");
  }
}
