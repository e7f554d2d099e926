// Judges a history. Runs are judged as in tests/crash, and then for what only replicas can get wrong.

import { Ledger } from "../../crash/bank.mjs";
import { RATION } from "../../crash/programs.mjs";
import { countCases } from "../../crash/survey.mjs";
import { findFaults, findUnannounced } from "../../crash/verdict.mjs";
import { FAULTS } from "./faults.mjs";
import { checkFencing } from "./verdict-fencing.mjs";
import { checkSandboxes } from "./verdict-sandboxes.mjs";

function witnessesOf({ jobs, payments, decisions, forgotten }) {
  const operator = { decisions: new Map(decisions.map((each) => [each.id, each])), forgotten };
  return { jobs, bank: new Ledger(payments), operator };
}

/** Each fault as `{fault, subject}`. */
export async function judge(history) {
  const { runs, inbox, announcements, chain, collection } = history;
  const faults = await findFaults({ runs, inbox, ...witnessesOf(history) });
  faults.push(...findUnannounced({ requests: announcements }, runs, inbox));
  const report = (fault, subject) => faults.push({ fault, subject });
  if (!chain.ok) report("the audit chain is broken", chain.problem);
  for (const problem of collection.problems) report("the bucket cannot be collected", problem);
  for (const check of [checkQuotas, checkApprovals, checkDoubts, checkFencing, checkSandboxes]) {
    check(history, report);
  }
  checkFailures(history, report);
  checkEpisodes(history, report);
  return faults;
}

/** Each pool was asked for more than its ration. */
function checkQuotas({ jobs, payments }, report) {
  const byPool = Map.groupBy(payments, ({ order }) => order.pool);
  for (const pool of new Set(jobs.flatMap(({ program }) => program.input.pool ?? []))) {
    const { size } = new Set(byPool.get(pool)?.map(({ order }) => order.ref));
    if (size > RATION) report("a quota was exceeded", { pool, size });
    if (size < RATION) report("a quota refused a call for which it had room", { pool, size });
  }
}

function checkApprovals({ decisions, inbox, audit }, report) {
  for (const decision of decisions) {
    if (decision.accepted.length > 1) report("an item was decided twice", decision);
  }
  const consumed = audit.filter(({ type }) => type === "approval.consumed");
  const spendings = Map.groupBy(consumed, ({ approvalId }) => approvalId);
  for (const item of inbox) {
    const isSpentTwice = item.uses > 1 || spendings.get(item.id)?.length > 1;
    if (isSpentTwice) report("an approval was spent twice", item);
  }
}

/** An outcome is unknown only if a fault that cuts calls off came after the call's intent. */
function checkDoubts({ inbox, audit, episodes }, report) {
  const allowed = audit.filter(({ type }) => type === "action.allowed");
  const intentsOf = Map.groupBy(allowed, ({ actionId }) => actionId);
  const cuts = episodes.filter(({ kind }) => !FAULTS[kind].sparesCalls);
  for (const item of inbox.filter(({ kind }) => kind === "unknownOutcome")) {
    const askedAt = new Date(item.createdAt).getTime();
    const calledAt = Date.parse(intentsOf.get(item.actionId)?.[0].timestamp);
    if (!cuts.some(({ began, ended }) => began <= askedAt && calledAt <= ended)) {
      report("a call was cut off with no cause", item);
    }
  }
}

/** A replica that stops answers what it was sent before the signal. Later it may refuse to connect. */
function mayBreak({ signalledAt }, { replica, sentAt }) {
  return !signalledAt || signalledAt[replica] <= sentAt;
}

/** A client may see a broken connection, or a 503 that names what is wrong, and only while it is. */
function checkFailures({ failures, episodes }, report) {
  for (const failure of failures) {
    const { kind, status = 503, code, message, sentAt, at } = failure;
    const during = episodes.filter(({ began, ended }) => began <= at && sentAt <= ended);
    if (kind !== "broken" && (kind !== "refusal" || status !== 503)) {
      report("a client saw a failure other than a 503", failure);
    } else if (during.length === 0) {
      report("a client saw a failure while nothing was wrong", failure);
    } else if (kind === "refusal") {
      const namesCause = message && during.some(({ kind }) => FAULTS[kind].codes.includes(code));
      if (!namesCause) report("a 503 does not name its cause", { ...failure, during });
    } else if (!during.some((episode) => mayBreak(episode, failure))) {
      report("a rolling restart broke a connection", failure);
    }
  }
}

function checkEpisodes({ plan, episodes, stalls, endings }, report) {
  for (const stall of stalls) report("service did not return", stall);
  for (const [index, kind] of plan.entries()) {
    const episode = episodes[index];
    const didHappen = episode?.kind === kind && Object.values(episode.evidence).every(Boolean);
    if (!didHappen) report("a fault did not go as it should", episode ?? kind);
  }
  if (endings.some((ending) => ending !== 0)) report("a replica did not stop cleanly", endings);
}

/** How often the test met each case. */
export function tallyOf(history) {
  const { runs, jobs, decisions, steps, saves, audit, failures } = history;
  const count = (items, matches) => items.filter(matches).length;
  const hasNotice = ({ reply }) => reply?.notices.some(({ code }) => code === "rolled_back");
  return {
    runs: runs.length,
    ...countCases(witnessesOf(history)),
    recoveries: count(audit, ({ type }) => type === "run.recovered"),
    quotaRefusals: count(audit, ({ reasonCode }) => reasonCode === "quota.exceeded"),
    keysAnsweredTwice: count(jobs, ({ program, told }) => program.input.pool && told.length > 1),
    contestedApprovals: count(decisions, ({ verbs }) => new Set(verbs).size > 1),
    executions: count(steps, ({ reply }) => reply),
    rollbacks: count(steps, hasNotice),
    snapshots: count(saves, ({ kind }) => kind === "snapshot"),
    forks: count(saves, ({ kind }) => kind === "fork"),
    hibernations: count(saves, ({ kind }) => kind === "hibernation"),
    objectsCollected: history.collection.deleted,
    refusals: count(failures, ({ kind }) => kind === "refusal"),
    brokenConnections: count(failures, ({ kind }) => kind === "broken"),
  };
}
