import assert from "node:assert/strict";
import { createRunner } from "mantlet";
import type { Operation } from "./operation.ts";
import { CONTEXT, counting, newGuard, newStorePath } from "./setup.ts";

const ENTRIES = 10_000;
const PAGE = 100;

/** Each call leaves two entries. */
async function logOf(entries: number, resources: AsyncDisposableStack) {
  const guard = await newGuard(newStorePath(resources));
  const runner = createRunner({ guard, context: CONTEXT });
  async function call(count: number): Promise<void> {
    const result = await runner.run(counting(count));
    assert(result.status === "completed" && result.value === count);
  }
  for (let made = 0; made < entries; made += 1000) await call(500);
  return { audit: guard.audit, call };
}

export const operations: Operation[] = [
  {
    title: `${PAGE} calls, after n audit entries`,
    size: ENTRIES,
    isSameWork: true,
    async prepare(size, resources) {
      const { call } = await logOf(size, resources);
      return () => call(PAGE);
    },
  },
  {
    title: `Read the last ${PAGE} of n audit entries`,
    size: ENTRIES,
    isSameWork: true,
    async prepare(size, resources) {
      const { audit } = await logOf(size, resources);
      return async () => assert.equal((await audit.tail({ limit: PAGE })).length, PAGE);
    },
  },
  {
    title: "Verify n audit entries",
    size: ENTRIES,
    async prepare(size, resources) {
      const { audit } = await logOf(size, resources);
      return async () => assert((await audit.verify()).ok);
    },
  },
];
