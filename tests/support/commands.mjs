// For the tests of supervised commands.

import { execFile } from "node:child_process";
import { existsSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { promisify } from "node:util";

/** Leaves its session and forks twice. Every process inherits a lock, which shows who is left. */
export const SCATTER =
  "exec 9>lock; flock 9; setsid sleep 90 & (setsid sh -c 'sleep 90 &' &); touch ready; sleep 90";

export async function untilReady(folder) {
  for (let tries = 0; !existsSync(join(folder, "ready")); tries++) {
    if (tries > 4000) throw new Error("The command never started.");
    await setTimeout(5);
  }
}

export function untilUnlocked(folder) {
  return promisify(execFile)("/usr/bin/flock", ["--wait", "20", join(folder, "lock"), "true"]);
}

/** A temporary folder `top` that holds a folder `work`. */
export function workspace(t) {
  const top = mkdtempSync(join(tmpdir(), "mantlet-commands-"));
  t.after(() => rmSync(top, { recursive: true }));
  const work = join(top, "work");
  mkdirSync(work);

  function save(name, text, mode = 0o644) {
    const path = join(top, name);
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, text, { mode });
    return path;
  }
  return { top, work, save, script: (name, body) => save(name, `#!/bin/sh\n${body}\n`, 0o755) };
}
