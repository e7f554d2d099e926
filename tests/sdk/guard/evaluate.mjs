// Prints the Node package's decision on each action of the JSON list on stdin.

import { json } from "node:stream/consumers";
import { createGuard } from "mantlet";

const [policyPath, stateDir] = process.argv.slice(2);
const guard = await createGuard({ policyPath, stateDir });
const decisions = [];
for (const action of await json(process.stdin)) {
  decisions.push(await guard.evaluate(action));
}
console.log(JSON.stringify(decisions));
