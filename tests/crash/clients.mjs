// The three ways in which a client learns that the server has its run.

import assert from "node:assert/strict";
import { ok } from "../server/support.mjs";
import { newProgram } from "./programs.mjs";

const MANNERS = {
  /** Waits for the reply, and never asks again. */
  plain: (job, service) =>
    service.attempt(async (server) => {
      job.told.push(ok(await server.post("/v1/runs", job.program)));
    }),

  /** Is told the id before the first call, and never asks again. */
  streaming: (job, service) =>
    service.attempt(async (server) => {
      for await (const { name, data } of server.events("/v1/runs", job.program)) {
        assert.notEqual(name, "error", JSON.stringify(data));
        job.told.push(data);
      }
    }),

  retrying: askUntilAnswered,
};

/** Asks until it has a reply. */
export async function askUntilAnswered(job, service) {
  const headers = { "idempotency-key": job.name };
  const ask = async (server) => {
    job.told.push(ok(await server.post("/v1/runs", job.program, { headers })));
  };
  while (!(await service.attempt(ask))) job.wasRetried = true;
}

/** Starts one run after another until `signal`, and adds each to `jobs` with what it was `told`. */
export async function keepSubmitting(name, { jobs, service, random, signal }) {
  for (let count = 1; !signal.aborted; count++) {
    const job = { name: `${name}-${count}`, told: [] };
    job.program = newProgram(job.name, random);
    jobs.push(job);
    await random.pick(Object.values(MANNERS))(job, service);
  }
}
