// Runs `workerData` as the input of a run on a worker thread, and posts the result.

import { parentPort, workerData } from "node:worker_threads";
import { hostFunctions } from "../api.mjs";
import { runner } from "../runs.mjs";

parentPort.postMessage(await runner.run({ hostFunctions, ...workerData }));
