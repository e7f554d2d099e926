// Clients pay, an operator decides, and the server is killed again and again.

import { setTimeout as sleep } from "node:timers/promises";
import { Random } from "../node/support/random.mjs";
import { cli, newProject, ok } from "../server/support.mjs";
import { Bank } from "./bank.mjs";
import { keepSubmitting } from "./clients.mjs";
import { Operator } from "./operator.mjs";
import { policy } from "./programs.mjs";
import { Service } from "./service.mjs";
import { findFaults, findUnannounced } from "./verdict.mjs";

const CLIENTS = ["ann", "bob", "cat", "dan", "eve", "fay"];
// Runs that are still unfinished after so long are reported as such.
const PATIENCE_MS = 30_000;

/**
 * Kills until `isEnough({kills, tally, bank})`, lets a last server finish the work, and gives the `faults`
 * and the `tally`. The seed fixes the programs, the decisions and the times of the kills, but not
 * how the threads and processes interleave. `receiver` is that of the webhooks in `config`.
 */
export async function ordeal({ seed, isEnough, config, receiver }) {
  const bank = await Bank.open({ seed: `${seed} bank`, longestDelayMs: 30 });
  const folder = newProject({ config: { ...bank.config, ...config }, policy });
  const service = new Service(folder);
  const operator = new Operator(bank, seed);
  const [submitting, deciding] = [new AbortController(), new AbortController()];
  const jobs = [];
  let kills = 0;
  const tally = () => ({ kills, ...count({ service, jobs, bank, operator }) });

  const clients = CLIENTS.map((name) => {
    const random = new Random(`${seed} ${name}`);
    return keepSubmitting(name, { jobs, service, random, signal: submitting.signal });
  });
  const helpers = Promise.all([...clients, operator.work(service, deciding.signal)]);

  async function killAndJudge() {
    const random = new Random(`${seed} kills`);
    for (; !isEnough({ kills, tally, bank }) && !submitting.signal.aborted; kills++) {
      await service.liveAndDie(random);
    }
    if (submitting.signal.aborted) return undefined;
    submitting.abort();
    const server = await service.start();
    await Promise.all(clients);
    await waitUntil(() => hasFinished(server));
    deciding.abort();

    const runs = await listAll(server, "/v1/runs?");
    const inbox = await listAll(server, "/v1/approvals?status=all&");
    const faults = await findFaults({ jobs, runs, inbox, bank, operator });
    if (receiver) {
      await waitUntil(() => findUnannounced(receiver, runs, inbox).length === 0);
      faults.push(...findUnannounced(receiver, runs, inbox));
    }
    const audit = cli(folder, ["audit", "verify"]);
    if (audit.status !== 0)
      faults.push({ fault: "the audit log", subject: audit.stdout + audit.stderr });
    const recoveries = (await listAll(server, "/v1/audit?type=run.recovered&")).length;
    return { faults, tally: { ...tally(), runs: runs.length, recoveries } };
  }

  try {
    const [result] = await Promise.all([killAndJudge(), helpers]);
    return result;
  } finally {
    submitting.abort();
    deciding.abort();
    bank.close();
    await service.kill();
  }
}

function count({ service, jobs, bank, operator }) {
  const decisions = [...operator.decisions.values()];
  const decided = (word) => decisions.filter(({ verb, body }) => (body.outcome ?? verb) === word);
  const requests = bank.refs.map((ref) => bank.requestsFor(ref));
  return {
    killsInStartUp: service.killsInStartUp,
    requestsRetried: jobs.filter((job) => job.wasRetried).length,
    payments: bank.refs.flatMap((ref) => bank.paymentsFor(ref)).length,
    transfersRetried: requests.filter((each) => each[1]?.tool === "transfer").length,
    approved: decided("approve").length,
    denied: decided("deny").length,
    unknownHappened: decided("happened").length,
    unknownRetried: decided("retry").length,
    unknownFailed: decided("fail").length,
  };
}

async function hasFinished(server) {
  const runs = await listAll(server, "/v1/runs?");
  return runs.every(({ status }) => status !== "running" && status !== "interrupted");
}

async function waitUntil(isDone) {
  const deadline = performance.now() + PATIENCE_MS;
  while (!(await isDone()) && performance.now() < deadline) await sleep(200);
}

async function listAll(server, path) {
  const all = [];
  let next = "";
  do {
    const { items, nextPageToken } = ok(await server.get(`${path}pageSize=1000${next}`));
    all.push(...items);
    next = nextPageToken && `&pageToken=${encodeURIComponent(nextPageToken)}`;
  } while (next);
  return all;
}
