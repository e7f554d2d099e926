// A stale owner calls no tool. It may make a call whose intent it committed while it was the owner,
// so arrival at the bank proves little. The audit log has the order of the commits.

const STALE = "a stale owner called a tool";

export function checkFencing({ payments, sales, audit, episodes }, report) {
  const intents = new Map();
  for (const entry of audit) {
    if (entry.type === "action.allowed" && !intents.has(entry.actionId)) {
      intents.set(entry.actionId, entry);
    }
  }
  const requests = [...payments, ...sales];
  for (const request of requests) {
    if (!intents.has(request.key)) report("a tool was called with no intent in the log", request);
  }
  const committed = ({ key }) => intents.has(key);
  checkRepeats(payments.filter(committed), intents, audit, report);
  checkTurns(sales.filter(committed), intents, report);
  for (const { kind, isolation } of episodes) {
    if (isolation && kind !== "freeze") checkPartition(isolation, requests, report);
  }
}

/** Each sending has an intent of its own, and a further one follows a takeover or a person's retry. */
function checkRepeats(payments, intents, audit, report) {
  const entriesOf = Map.groupBy(audit, ({ runId }) => runId);
  for (const [key, requests] of Map.groupBy(payments, ({ key }) => key)) {
    let permitted = 0;
    let isDue = true;
    for (const { type, actionId, outcome } of entriesOf.get(intents.get(key).runId)) {
      if (type === "run.recovered" || (actionId === key && outcome === "retry")) isDue = true;
      if (type !== "action.allowed" || actionId !== key) continue;
      if (isDue) permitted++;
      isDue = false;
    }
    if (requests.length > permitted) report(STALE, requests);
  }
}

/** A sandbox's executions take turns, so once another has called, an earlier one has lost it. */
function checkTurns(sales, intents, report) {
  const sequenceOf = ({ key }) => intents.get(key).sequence;
  const inOrder = sales.toSorted((one, other) => sequenceOf(one) - sequenceOf(other));
  for (const requests of Map.groupBy(inOrder, ({ order }) => order.sandbox).values()) {
    const begun = new Set();
    let current;
    for (const request of requests) {
      const { step } = request.order;
      if (step !== current && begun.has(step)) report(STALE, request);
      else current = step;
      begun.add(step);
    }
  }
}

/** A replica that is awake and cut off is silent by the time that another does its work. */
function checkPartition({ victim, from, until }, requests, report) {
  const subjectOf = ({ order }) => order.sandbox ?? order.ref.split("/")[0];
  const takenOver = new Set();
  for (const request of requests.filter(({ at }) => from < at && at < until)) {
    if (request.sender !== victim) takenOver.add(subjectOf(request));
    else if (takenOver.has(subjectOf(request))) report(STALE, request);
  }
}
