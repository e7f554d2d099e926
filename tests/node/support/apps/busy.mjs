// Keeps one worker computing and one waiting, until it is killed.

import { hostFunctions } from "../api.mjs";
import { runner } from "../runs.mjs";

await Promise.all([
  runner.run({ source: "await api.never();", hostFunctions }),
  runner.run({ source: "while (true) {}" }),
]);
