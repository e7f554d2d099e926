import assert from "node:assert/strict";
import { createRunner, getHostFunctionContext } from "mantlet";
import type { Operation } from "./operation.ts";
import { CONTEXT, counting, newGuard, newStorePath } from "./setup.ts";

const ASK_AT_THE_END = "await api.ask(); return n;";

function interruptOnce(): unknown {
  const context = getHostFunctionContext();
  return context.resume ? context.resume.resolution : context.interrupt("Go on?");
}

export const operations: Operation[] = [
  {
    title: "Resume a token over a ledger of n calls",
    size: 1000,
    async prepare(size) {
      const runner = createRunner({
        continuationSecret: "a secret of at least 32 bytes, for timing",
      });
      const program = counting(size, ASK_AT_THE_END);
      const hostFunctions = { api: { ...program.hostFunctions.api, ask: interruptOnce } };
      const first = await runner.run({ ...program, hostFunctions });
      assert(first.status === "interrupted");
      const { continuation } = first;
      const resolutions = first.interruptions.map(({ id }) => ({ interruptionId: id, value: 1 }));
      return async () => {
        const last = await runner.run({ ...program, hostFunctions, continuation, resolutions });
        assert.deepEqual(last, { status: "completed", value: size });
      };
    },
  },
  {
    title: "A durable run of n steps, an approval and a resume",
    size: 250,
    async prepare(size, resources) {
      const store = newStorePath(resources);
      const guard = await newGuard(store, [
        { id: "ask", effect: "require_approval", when: { "tool.name": "ask" }, approval: {} },
      ]);
      const runner = createRunner({ guard, store, context: CONTEXT });
      const program = counting(size, ASK_AT_THE_END);
      return async () => {
        const { runId = "" } = await runner.run(program);
        const [question] = (await guard.approvals.list({ status: "pending" })).items;
        await guard.approvals.approve(question?.id ?? "");
        const last = await runner.resume(runId, { hostFunctions: program.hostFunctions });
        assert(last.status === "completed" && last.value === size);
      };
    },
  },
  {
    title: "A run with n calls at once",
    size: 1000,
    async prepare(size) {
      const runner = createRunner();
      const source = `
        const calls = Array.from({ length: ${size} }, (_, n) => api.next({ n }));
        return (await Promise.all(calls)).at(-1);`;
      return async () => {
        const result = await runner.run({ ...counting(size), source });
        assert.deepEqual(result, { status: "completed", value: size });
      };
    },
  },
];
