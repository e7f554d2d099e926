// Carries on with a sandbox after the server that started by itself has gone.

import { execFileSync } from "node:child_process";
import { Sandbox } from "mantlet";

const box = await Sandbox.create();
await box.execute("x = 42");
execFileSync("node_modules/.bin/mantlet", ["connect", "--stop"]);
console.log((await box.execute("x")).result["text/plain"]);
