import { setTimeout as sleep } from "node:timers/promises";
import { askUntilAnswered } from "../../crash/clients.mjs";
import { newRationedProgram } from "../../crash/programs.mjs";

/**
 * Three runs at a time ask one quota for more than it has. The request for each goes to two
 * replicas at once, with one Idempotency-Key.
 */
export async function keepRushing(name, { jobs, service, signal }) {
  for (let count = 1; !signal.aborted; count++) {
    const pool = `${name}-${count}`;
    const submit = (letter) => {
      const job = { name: pool + letter, told: [] };
      job.program = newRationedProgram(job.name, pool);
      jobs.push(job);
      return [askUntilAnswered(job, service), askUntilAnswered(job, service)];
    };
    await Promise.all(["a", "b", "c"].flatMap(submit));
    await sleep(400);
  }
}
