// Ways to doctor a sound history, by the fault that the verdict must then find.

import { stateAfter } from "./cells.mjs";

const paid = (history) => history.payments.find(({ receipt }) => receipt !== undefined);
const episode = (history, kind) => history.episodes.find((each) => each.kind === kind);
const snapshot = (history) =>
  history.saves.find(({ kind, found }) => kind === "snapshot" && found.state.count > 1);
const rolledBack = (message) => [{ code: "rolled_back", message }];

/** Makes a step of the rolling restart forget all before it, and gives its reply. */
function forget(history) {
  const { began } = episode(history, "rolling restart");
  const { id, reply } = history.steps.findLast(
    ({ sentAt, reply }) => sentAt > began && reply?.state.count > 1,
  );
  reply.state = stateAfter([id]);
  return reply;
}

function addFailure(history, at, failure) {
  history.failures.push({ kind: "refusal", message: "It failed.", sentAt: at, at, ...failure });
}

export const FORGERIES = [
  ["paid twice", (history) => history.payments.push(paid(history))],
  ["a sandbox's call was made twice", ({ sales }) => sales.push(sales[0])],
  [
    "a quota was exceeded",
    ({ payments }) => {
      const request = payments.find(({ order }) => order.pool);
      payments.push({ ...request, order: { ...request.order, ref: "one too many" } });
    },
  ],
  [
    "an approval was spent twice",
    ({ audit }) => audit.push(audit.find(({ type }) => type === "approval.consumed")),
  ],
  ["an item was decided twice", ({ decisions }) => decisions[0].accepted.push("approve", "deny")],
  [
    "an acknowledged run is lost",
    (history) => {
      const [{ id }] = history.jobs.find(({ told }) => told.length > 0).told;
      history.runs = history.runs.filter((run) => run.id !== id);
    },
  ],
  ["one request made several runs", ({ runs }) => runs.push({ ...runs[0], id: "another" })],
  ["a save does not restore", (history) => Object.assign(snapshot(history), { found: {} })],
  [
    "a sandbox has a state that no steps lead to",
    (history) => snapshot(history).found.state.journal.pop(),
  ],
  [
    "a save has other contents than its source had",
    (history) => Object.assign(snapshot(history), { answeredAt: 0 }),
  ],
  ["a sandbox went back with no notice", forget],
  [
    "a sandbox went back with no cause",
    (history) => Object.assign(forget(history), { notices: rolledBack("It is as at the start.") }),
  ],
  [
    "a notice hides part of the loss",
    (history) =>
      Object.assign(forget(history), { notices: rolledBack("As after execution 9999.") }),
  ],
  [
    "a stale owner called a tool",
    ({ sales, audit }) => {
      const [first] = sales;
      sales.push({ ...first, key: "late", order: { ...first.order, ref: "late" } });
      audit.push({ type: "action.allowed", actionId: "late", sequence: Infinity });
    },
  ],
  [
    "a stale owner called a tool",
    ({ payments }) => payments.push({ ...payments[0], receipt: undefined }),
  ],
  [
    "a stale owner called a tool",
    (history) => {
      const { victim, until } = episode(history, "refusal").isolation;
      const request = history.sales.findLast(({ at }) => at < until);
      history.sales.push({ ...request, sender: victim });
    },
  ],
  [
    "a tool was called with no intent in the log",
    ({ sales }) => Object.assign(sales[0], { key: "" }),
  ],
  [
    "a client saw a failure other than a 503",
    (history) => addFailure(history, episode(history, "kill").began, { status: 500 }),
  ],
  [
    "a 503 does not name its cause",
    (history) => {
      const at = episode(history, "bucket outage").ended - 1;
      addFailure(history, at, { status: 503, code: "store.unavailable" });
    },
  ],
  [
    "a client saw a failure while nothing was wrong",
    (history) => addFailure(history, 0, { kind: "broken" }),
  ],
  [
    "a rolling restart broke a connection",
    (history) => {
      const [replica, at] = Object.entries(episode(history, "rolling restart").signalledAt)[1];
      addFailure(history, at - 1, { kind: "broken", replica });
    },
  ],
  [
    "a call was cut off with no cause",
    (history) => {
      const { began, ended } = episode(history, "rolling restart");
      const timestamp = new Date(began).toISOString();
      history.audit.push({ type: "action.allowed", actionId: "cut", timestamp });
      history.inbox.push({ kind: "unknownOutcome", actionId: "cut", createdAt: ended });
    },
  ],
  ["the audit chain is broken", ({ chain }) => Object.assign(chain, { ok: false })],
  [
    "a fault did not go as it should",
    (history) => Object.assign(episode(history, "freeze").evidence, { wasStopped: false }),
  ],
];
