// Compiled, never run. It uses what Mantlet adds to Run SDK's types.

import { createRunner, getHostFunctionContext } from "mantlet";

await createRunner({ continuationMaxAgeMs: 86_400_000 }).run({
  source: "",
  input: { since: new Date() },
  hostFunctions: { shop: { key: (): string => getHostFunctionContext().idempotencyKey } },
  onConsole: ({ level, text }) => console[level](text.trim()),
});
