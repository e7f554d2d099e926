// A Node application whose configuration has `mcpServers` and `http`.

import assert from "node:assert/strict";
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { createGuard, createRunner } from "mantlet";
import { newFolder } from "../node/support/guards.mjs";
import { runApp } from "../node/support/processes.mjs";
import { startScripted } from "./support/proxies.mjs";
import { eventually, stdioFixture } from "./support.mjs";

function commandLineOf(pid) {
  try {
    return readFileSync(`/proc/${pid}/cmdline`, "utf8");
  } catch {
    return "";
  }
}

function configure(more) {
  const configPath = join(newFolder(), "mantlet.yaml");
  const { command, args } = stdioFixture();
  const mark = crypto.randomUUID();
  const mcpServers = { demo: { command, args: [...args, mark] } };
  writeFileSync(configPath, JSON.stringify({ mcpServers, ...more }));
  // A server's own process id is that of its jail, so it is found by its command line.
  const isRunning = () => readdirSync("/proc").some((pid) => commandLineOf(pid).includes(mark));
  return { configPath, stateDir: newFolder(), isRunning };
}

for (const ending of ["return", "exit", "thread"]) {
  test(`an application that ends by ${ending} takes its server with it`, async () => {
    const { configPath, stateDir, isRunning } = configure();
    const { stdout } = await runApp("call-mcp-server", [configPath, stateDir, ending]);
    assert.equal(stdout, "hello\n");
    await eventually(() => !isRunning());
  });
}

test("closing a guard ends its servers and their calls, and leaves its other tools", async (t) => {
  const { url } = await startScripted(t, (_, response) => {
    response.setHeader("content-type", "application/json").end("[1]");
  });
  const { isRunning, ...options } = configure({ http: { shop: { list: { method: "GET", url } } } });
  const guard = await createGuard(options);
  const runner = createRunner({ guard });
  const run = async (call) => {
    const source = `try { return await ${call}; } catch (error) { return error.message; }`;
    return (await runner.run({ source })).value;
  };
  const waiting = run("demo.wait()");
  await eventually(async () => (await run("demo.status()")).waiting === 1);
  assert.equal(isRunning(), true);

  await Promise.all([guard.close(), guard.close()]);
  assert.equal(isRunning(), false);
  assert.match(await waiting, /demo/);
  assert.match(await run("demo.status()"), /has been shut down/);
  assert.deepEqual(await run("shop.list()"), [1]);
});
