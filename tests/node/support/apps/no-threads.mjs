// Asks for work on a thread when none can be started, and prints why it failed.

import { execFileSync } from "node:child_process";
import { inspectExecutable, sha256 } from "mantlet";

const NOBODY = 65534;

sha256("This loads the addon.");
execFileSync("prlimit", [`--pid=${process.pid}`, "--nproc=1"]);
// The limit does not bind root.
if (process.getuid() === 0) process.setuid(NOBODY);
await inspectExecutable("/bin/sh").catch((error) => console.log(error.message));
