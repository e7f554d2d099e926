// For `node --test-global-setup`: one SeaweedFS for every file.

import { startSeaweed } from "./seaweed.mjs";

let seaweed;

export async function globalSetup() {
  seaweed = await startSeaweed();
  process.env.MANTLET_TEST_SEAWEED = seaweed.address;
}

export function globalTeardown() {
  return seaweed.close();
}
