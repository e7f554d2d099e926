// A person with a terminal and a browser. Nothing here blocks, so servers can be in this process.

import { spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { program } from "../../support/places.mjs";

export function personIn(folder, env = {}) {
  /** `ended` gives {status, stdout, stderr}, and `address` the first URL on a line of its own. */
  function start(args, input = "") {
    const child = spawn(program, args, {
      cwd: folder,
      env: { ...process.env, MANTLET_STATE_DIR: join(folder, "state"), ...env },
    });
    // A command that reads no input may have ended by now.
    child.stdin.on("error", () => {}).end(input);
    const output = { stdout: "", stderr: "" };
    const address = Promise.withResolvers();
    for (const name of ["stdout", "stderr"]) {
      child[name].on("data", (text) => {
        output[name] += text;
        const found = /^(http\S+)\n/m.exec(output.stderr);
        if (found) address.resolve(found[1]);
      });
    }
    const ended = once(child, "close").then(([status]) => ({ status, ...output }));
    ended.then(() => address.resolve(undefined));
    return { child, ended, address: address.promise };
  }

  const mantlet = (args, input) => start(args, input).ended;
  const json = async (args, input) =>
    JSON.parse((await mantlet([...args, "--json"], input)).stdout);
  return {
    start,
    mantlet,
    run: (source) => json(["run", "-"], source),
    resume: (run) => json(["runs", "resume", run.id]),
    async login(server, ...args) {
      const { ended, address } = start(["mcp", "login", server, ...args]);
      if (await address) await fetch(await address);
      return ended;
    },
  };
}
