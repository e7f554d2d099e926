import type { Approval } from "../api/types.ts";
import { lookOfApproval } from "./badge.tsx";
import { Plain } from "./plain.tsx";
import { Time } from "./time.tsx";

/** What became of an item of the inbox, in a sentence. */
export function Answer({ approval }: { approval: Approval }) {
  const { status, approver, decidedAt, reason } = approval;
  if (status === "pending") return <span>Not answered yet</span>;
  const [label] = lookOfApproval(approval);
  // An approval can expire, or lose its run, after a person has given it.
  const lapsed = approver && (status === "expired" || status === "cancelled");
  return (
    <span>
      <strong>{label}</strong>
      {lapsed && " after an answer"}
      {approver && [" by ", <Plain text={approver.id} />]}
      {decidedAt && [", ", <Time at={decidedAt} />]}
      {reason && [": “", <Plain text={reason} />, "”"]}
    </span>
  );
}
