// Measures one row for one contender in this process: node measure.ts CONTENDER ROW

import { CONTENDERS, type ContenderName } from "./contenders/index.ts";
import { toRowName } from "./rows.ts";
import { WORKLOADS } from "./workloads.ts";

const [name = "mantlet", row = ""] = process.argv.slice(2);
console.log(await WORKLOADS[toRowName(row)](CONTENDERS[name as ContenderName]));
