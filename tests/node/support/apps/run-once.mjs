// Runs the input given as JSON, and prints how it ended as the last line of stdout.

import { hostFunctions } from "../api.mjs";
import { runner } from "../runs.mjs";

const input = JSON.parse(process.argv[2]);
try {
  console.log(JSON.stringify(await runner.run({ hostFunctions, ...input })));
} catch (error) {
  console.log(JSON.stringify({ status: "failed", code: error.code }));
}
