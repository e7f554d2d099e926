// What a run should have done: its program, run once by Node, with no Mantlet and no crash. Each
// call is answered from the bank's ledger and the operator's notes, and checked against them.

import { isDeepStrictEqual } from "node:util";
import { isDeclined } from "./bank.mjs";
import { DENIED_ABOVE, NEEDS_APPROVAL_ABOVE } from "./programs.mjs";

const AsyncFunction = (async () => {}).constructor;

/** Gives the run's value, and the refs of its calls. `decisionsOn(ref)` is oldest first. */
export async function expectedOf({ source, input }, chances, { bank, decisionsOn, report }) {
  const refs = [];
  const call = (tool) => async (order) => {
    refs.push(order.ref);
    const requests = bank.requestsFor(order.ref);
    const demand = (holds, fault) => holds || report(fault, order.ref);
    const { code, value } = outcomeOf(tool, order, requests, decisionsOn(order.ref), demand);
    if (code) throw { code };
    return value;
  };
  const tools = { transfer: call("transfer"), payout: call("payout") };
  const noWait = (callback) => queueMicrotask(callback);
  const run = new AsyncFunction("input", "bank", "setTimeout", source);
  return { value: await run({ ...input, chances }, tools, noWait), refs };
}

function outcomeOf(tool, order, requests, decisions, demand) {
  const { approval: approvals = [], unknownOutcome: doubts = [] } = Object.groupBy(
    decisions,
    ({ kind }) => kind,
  );
  const records = [...requests, ...decisions];
  demand(
    records.every((record) => isDeepStrictEqual(record.order, order)),
    "the bank or the inbox had other arguments than the program's",
  );
  demand(new Set(records.map(({ key }) => key)).size <= 1, "one call had several keys");

  if (!isPermitted(order, approvals, demand)) {
    demand(requests.length === 0 && doubts.length === 0, "a denied call was started");
    return { code: "RUN_POLICY_DENIED" };
  }
  // Which orders a quota refuses is a matter of timing. How many is checked for the whole pool.
  if (order.pool && requests.length === 0) return { code: "RUN_POLICY_DENIED" };
  if (tool === "payout") checkDoubts(requests, doubts, demand);
  // Only a retry that has failed is put to a person.
  else demand(doubts.length === 0 || isDeclined(order.cents), "an idempotent call was not retried");

  const payment = requests.find(({ receipt }) => receipt !== undefined);
  const { outcome, value } = doubts.at(-1)?.body ?? {};
  if (outcome === "happened") return { value };
  if (outcome === "fail") {
    demand(!payment, "a call that was failed has been paid");
    return { code: "RUN_OUTCOME_UNKNOWN" };
  }
  demand(requests.length > 0, "a call never reached the bank");
  if (isDeclined(order.cents)) return { code: "http.status_402" };
  return { value: { receipt: payment?.receipt } };
}

function isPermitted({ cents }, approvals, demand) {
  const needsApproval = cents > NEEDS_APPROVAL_ABOVE && cents <= DENIED_ABOVE;
  demand(approvals.length <= (needsApproval ? 1 : 0), "an approval was asked for needlessly");
  if (!needsApproval) return cents <= DENIED_ABOVE;

  const [approval] = approvals;
  demand(approval?.requestsBefore === 0, "a call did not wait for its approval");
  return approval?.verb === "approve";
}

/** Each request either gave the call its result or was reported, and only a retry permits more. */
function checkDoubts(requests, doubts, demand) {
  let sent = 0;
  let maySend = true;
  for (const { requestsBefore, body } of doubts) {
    demand(maySend, "a settled call was reported again");
    // None, if the crash came between the intent and the request.
    demand(requestsBefore - sent <= 1, "a request was repeated without a report");
    sent = requestsBefore;
    maySend = body.outcome === "retry";
  }
  demand(requests.length - sent === (maySend ? 1 : 0), "a request is not accounted for");
}
