// Measures one row for one package in this process: node measure.ts PACKAGE ROW

import { toRowName } from "./rows.ts";
import { WORKLOADS } from "./workloads.ts";

const [packageName = "mantlet", row = ""] = process.argv.slice(2);
console.log(await WORKLOADS[toRowName(row)](() => import(packageName)));
