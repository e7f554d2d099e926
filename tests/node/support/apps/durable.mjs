// Starts or resumes a durable run, and sends itself `signal` in the middle of the call for `at`.
// It prints a line of JSON for the run's id, and another for its end.

import { writeSync } from "node:fs";
import { createGuard } from "mantlet";
import { openBank } from "../bank.mjs";

const {
  folder,
  input,
  runId,
  at,
  signal = "SIGKILL",
  guard,
  ...options
} = JSON.parse(process.argv[2]);
const print = (value) => writeSync(1, `${JSON.stringify(value)}\n`);

const { runner, callees } = openBank(folder, {
  ...options,
  guard: guard && (await createGuard(guard)),
  after(what) {
    if (what === at || (at === "*" && what !== "statement")) process.kill(process.pid, signal);
  },
});
const ending = runId
  ? runner.resume(runId, callees)
  : runner.run({ ...input, ...callees, onStart: print });
print(await ending.catch(({ code, runId }) => ({ code, runId })));
