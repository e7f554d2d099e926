// Prints what a configured MCP server echoes, and then ends in the way that it is told.

import { once } from "node:events";
import { isMainThread, Worker, workerData } from "node:worker_threads";
import { createGuard, createRunner } from "mantlet";

const [configPath, stateDir, ending] = isMainThread ? process.argv.slice(2) : workerData;

if (isMainThread && ending === "thread") {
  const thread = new Worker(import.meta.filename, { workerData: [configPath, stateDir, ending] });
  await once(thread, "exit");
} else {
  const runner = createRunner({ guard: await createGuard({ configPath, stateDir }) });
  console.log((await runner.run({ source: "return await demo.echo({text: 'hello'});" })).value);
  if (ending === "exit") process.exit(0);
}
