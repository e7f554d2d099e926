// Compares what the server has, after the last crash, with what everyone else remembers.

import { isDeepStrictEqual } from "node:util";
import { expectedOf } from "./model.mjs";

/** Each fault as `{fault, subject}`. */
export async function findFaults({ jobs, runs, inbox, bank, operator }) {
  const faults = [];
  const report = (fault, subject) => faults.push({ fault, subject });

  for (const ref of bank.refs) {
    if (bank.paymentsFor(ref).length > 1) report("paid twice", ref);
  }
  checkInbox(inbox, operator, report);

  const runsByJob = Map.groupBy(runs, ({ metadata }) => metadata.job);
  const decisionsByRef = Map.groupBy(operator.decisions.values(), ({ ref }) => ref);
  const witnesses = { bank, report, decisionsOn: (ref) => decisionsByRef.get(ref) ?? [] };
  const unexplained = new Set([...bank.refs, ...decisionsByRef.keys()]);
  for (const job of jobs) {
    const [run, ...others] = runsByJob.get(job.name) ?? [];
    if (others.length > 0) report("one request made several runs", job.name);
    if (job.told.some(({ id }) => id !== run?.id)) report("an acknowledged run is lost", job.name);
    if (!run) continue;
    for (const ref of await checkRun(job, run, witnesses)) unexplained.delete(ref);
  }
  for (const ref of unexplained) report("a call belongs to no run", ref);
  return faults;
}

/** Gives the refs of the run's calls. */
async function checkRun(job, run, witnesses) {
  const { report } = witnesses;
  if (run.status !== "completed") {
    report("a run did not complete", run);
    return [];
  }
  const { value, refs } = await expectedOf(job.program, run.value.chances, witnesses);
  if (!isDeepStrictEqual(run.value, value)) report("a wrong result", { run, expected: value });
  for (const reply of job.told) {
    const isStillTrue = reply.status === "completed" && isDeepStrictEqual(reply.value, run.value);
    const wasEarly = ["running", "interrupted"].includes(reply.status);
    if (!isStillTrue && !wasEarly) report("a client was told another result", { reply, run });
  }
  return refs;
}

function checkInbox(inbox, operator, report) {
  for (const id of operator.forgotten) report("a decided item was pending again", id);
  const items = new Map(inbox.map((item) => [item.id, item]));
  for (const decision of operator.decisions.values()) {
    const item = items.get(decision.id);
    const isKept = {
      approve: item?.status === "spent",
      deny: item?.status === "denied",
      resolve: item?.outcome === decision.body.outcome,
    }[decision.verb];
    if (!isKept) report("a decision is lost", { decision, item });
    items.delete(decision.id);
  }
  for (const item of items.values()) report("an item was never pending", item);
}

/** A webhook may come twice, but then with one id. */
export function findUnannounced({ requests }, runs, inbox) {
  const subjectOf = ({ type, data }) => (type === "run.finished" ? data.runId : data.approvalId);
  const bySubject = Map.groupBy(requests, subjectOf);
  return [...runs, ...inbox].flatMap(({ id }) => {
    const { size } = new Set(bySubject.get(id)?.map((request) => request.id));
    return size === 1 ? [] : [{ fault: `announced under ${size} ids`, subject: id }];
  });
}
