// The second process: has only the token and the decision. The two queries are not made again.

import { DatabaseSync } from "node:sqlite";
import { json } from "node:stream/consumers";
import { type RunInput, run } from "mantlet";
import { job } from "./job.ts";

const database = new DatabaseSync(process.argv[2] as string);
const decision = (await json(process.stdin)) as Pick<RunInput, "continuation" | "resolutions">;

console.log(`\nProcess ${process.pid} resumes it.`);
const result = await run({ ...job(database), ...decision });
console.log(`  ${JSON.stringify(result)}`);
