// Approves and resumes a stored run, and says whether it was the one to pay.

import { createGuard, createRunner } from "mantlet";

const { options, runId } = JSON.parse(process.argv[2]);
const runner = createRunner({ guard: await createGuard(options) });
await runner
  .resume(runId, {
    hostFunctions: {
      shop: { list: () => console.log("listed"), refund: () => console.log("paid") },
    },
    resolutions: [{ interruptionId: "interrupt-2", value: true }],
  })
  .catch((error) => console.log(error.details?.reason ?? error));
