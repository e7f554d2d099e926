// Prints how a few bad programs end, and then a good one.

import { run } from "mantlet";

const inputs = [
  { source: "const = 1;" },
  { source: "while (true) {}", limits: { timeoutMs: 100 } },
  { source: "while (true) {}", abortSignal: AbortSignal.timeout(200) },
  { source: "return () => {};" },
  { source: "return 1;" },
];

for (const input of inputs) {
  console.log(
    await run(input).then(
      ({ status }) => status,
      ({ code }) => code,
    ),
  );
}
