// The binary tarball holds what `make install` installs.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { globSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { newProject } from "../server/support.mjs";
import { ROOT } from "./support/project.mjs";

test("an installation runs JavaScript sandboxes, with no environment", (t) => {
  const folder = newProject();
  const [tarball] = globSync(join(ROOT, "dist/mantlet-*.tar.gz"));
  execFileSync("tar", ["-xzf", tarball, "--strip-components=1"], { cwd: folder });
  function mantlet(words, input) {
    const options = { cwd: folder, env: {}, encoding: "utf8", input };
    return execFileSync("bin/mantlet", ["--state-dir", "state", ...words], options).trim();
  }
  t.after(() => mantlet(["connect", "--stop"]));

  const id = mantlet(["sandbox", "create", "--language", "javascript"]);
  mantlet(["sandbox", "exec", id, "-"], "const double = (n: number) => 2 * n");
  mantlet(["connect", "--stop"]);
  assert.equal(mantlet(["sandbox", "exec", id, "-"], "double(21)"), "42");
});
