// Each reply shows the log of the steps that its sandbox remembers. In the order of the executions'
// numbers, each log goes on from the one before, or else says that it does not.

import { isDeepStrictEqual } from "node:util";
import { stateAfter } from "./cells.mjs";
import { FAULTS } from "./faults.mjs";

const BEFORE_ANY = { sentAt: 0, reply: { number: 0, state: stateAfter([]) } };

const logOf = (step) => step.reply.state.log;
const startsWith = (log, start) => start.every((id, index) => log[index] === id);

export function checkSandboxes({ steps, saves, sales, episodes }, report) {
  for (const [ref, requests] of Map.groupBy(sales, ({ order }) => order.ref)) {
    if (requests.length > 1) report("a sandbox's call was made twice", ref);
  }
  const byId = new Map(steps.map((step) => [step.id, step]));
  const savesOf = Map.groupBy(saves, ({ sandbox }) => sandbox);
  const mayUndo = (from, until) =>
    episodes.some(
      ({ kind, began, ended }) => FAULTS[kind].mayUndo && began <= until && from <= ended,
    );

  for (const [sandbox, all] of Map.groupBy(steps, ({ sandbox }) => sandbox)) {
    const ownSaves = savesOf.get(sandbox) ?? [];
    const hibernations = ownSaves.filter(({ kind }) => kind === "hibernation");
    const terms = { sandbox, byId, hibernations, mayUndo, report };
    const answered = all
      .filter((step) => step.reply && isSound(step.reply, step, terms))
      .sort((one, other) => one.reply.number - other.reply.number);

    for (const [index, step] of answered.entries()) {
      const previous = answered[index - 1] ?? BEFORE_ANY;
      const isInTurn = step.reply.number > previous.reply.number && logOf(step).at(-1) === step.id;
      if (!isInTurn) report("two executions had one turn", { previous, step });
      checkSuccession(previous, { ...step, ...step.reply, log: logOf(step).slice(0, -1) }, terms);
    }
    for (const save of ownSaves) {
      if (save.kind !== "hibernation") checkSave(save, answered, terms);
    }
  }
}

/** Its variables and files are those of one moment, and no step is there twice. */
function isSound({ status, state }, subject, { sandbox, byId, report }) {
  if (status !== "completed") {
    report(subject.kind ? "a save does not restore" : "an execution failed", subject);
    return false;
  }
  const isWhole =
    isDeepStrictEqual(state, stateAfter(state.log)) &&
    new Set(state.log).size === state.log.length &&
    state.log.every((id) => byId.get(id)?.sandbox === sandbox);
  if (!isWhole) report("a sandbox has a state that no steps lead to", subject);
  return isWhole;
}

/** `log` is what the next reader found, before it added to it. */
function checkSuccession(previous, { id, log, notices, answeredAt }, terms) {
  const { byId, hibernations, mayUndo, report } = terms;
  const notice = notices.find(({ code }) => code === "rolled_back");
  const lost = logOf(previous).filter((step) => !log.includes(step));
  if (!notice && startsWith(log, logOf(previous))) return;
  const subject = { id, after: previous.id, lost, notices };

  if (!mayUndo(previous.sentAt, answeredAt)) report("a sandbox went back with no cause", subject);
  // A step whose reply was lost may have been given the notice.
  const hasRunSince = log.some((step) => !logOf(previous).includes(step));
  if (!notice && !hasRunSince) report("a sandbox went back with no notice", subject);
  if (lost.length === 0) return;

  const keptThrough = Number(/after execution (\d+)/.exec(notice?.message)?.[1] ?? 0);
  if (!hasRunSince && lost.some((step) => byId.get(step).reply?.number <= keptThrough)) {
    report("a notice hides part of the loss", subject);
  }
  const holdsPrevious = (save) =>
    previous.answeredAt <= save.sentAt && !mayUndo(previous.sentAt, save.answeredAt);
  if (hibernations.some(holdsPrevious)) report("a hibernation is lost", subject);
}

/** It has what its source had, and no more. Only if the source went back may it have less. */
function checkSave(save, answered, terms) {
  const { byId, report } = terms;
  if (!isSound(save.found, save, terms)) return;
  const { log } = save.found.state;
  const previous = answered.findLast(({ answeredAt }) => answeredAt <= save.sentAt) ?? BEFORE_ANY;
  const next = answered.find(({ sentAt }) => sentAt >= save.answeredAt);

  const sourceKeptAll = next && startsWith(logOf(next), logOf(previous));
  const lacksPast = sourceKeptAll && !startsWith(log, logOf(previous));
  const hasFuture = log.some((id) => byId.get(id).sentAt > save.answeredAt);
  if (lacksPast || hasFuture) report("a save has other contents than its source had", save);
  checkSuccession(previous, { ...save, log, notices: save.found.notices }, terms);
}
