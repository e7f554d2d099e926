// The second process: has only the run's id. The calls that had finished are not made again.

import { join } from "node:path";
import { DatabaseSync } from "node:sqlite";
import { openRunner } from "./job.ts";
import { shopFunctions } from "./shop.ts";

const [folder = "", runId = ""] = process.argv.slice(2);
const { runner } = await openRunner(folder);
const hostFunctions = shopFunctions(new DatabaseSync(join(folder, "shop.db")));

console.log(`\nProcess ${process.pid} resumes it.`);
const outcome = await runner.resume(runId, { hostFunctions }).then(JSON.stringify, String);
console.log(`  ${outcome}`);
