import type { Approval, Effect, Outcome, Risk, Run } from "../api/types.ts";

export type Tone = "good" | "bad" | "waiting" | "busy" | "neutral";
export type Look = [label: string, tone: Tone];

export function Badge({ look: [label, tone] }: { look: Look }) {
  return <span class={`badge ${tone}`}>{label}</span>;
}

export const effectLooks: Record<Effect, Look> = {
  allow: ["Allow", "good"],
  deny: ["Deny", "bad"],
  require_approval: ["Ask a person", "waiting"],
};

export const runLooks: Record<Run["status"], Look> = {
  running: ["Running", "busy"],
  interrupted: ["Waiting", "waiting"],
  completed: ["Completed", "good"],
  failed: ["Failed", "bad"],
  cancelled: ["Cancelled", "neutral"],
  expired: ["Expired", "neutral"],
};

const approvalLooks: Record<Approval["status"], Look> = {
  pending: ["Waiting", "waiting"],
  approved: ["Approved", "good"],
  spent: ["Approved", "good"],
  denied: ["Denied", "bad"],
  cancelled: ["Cancelled", "neutral"],
  expired: ["Expired", "neutral"],
};

const outcomeLooks: Record<Outcome, Look> = {
  happened: ["Marked as happened", "good"],
  retry: ["Sent again", "busy"],
  fail: ["Marked as failed", "bad"],
};

export function lookOfRun(run: Run): Look {
  if (run.damaged) return ["Damaged", "bad"];
  return run.abandoned ? ["Abandoned", "bad"] : runLooks[run.status];
}

export function lookOfApproval({ kind, status, outcome }: Approval): Look {
  if (outcome) return outcomeLooks[outcome];
  if (kind === "unknownOutcome" && status === "pending") return ["Outcome unknown", "bad"];
  return approvalLooks[status];
}

export function lookOfRisk({ level }: Risk): Look {
  if (level === "critical") return ["Critical risk", "bad"];
  if (level === "high") return ["High risk", "bad"];
  return level === "medium" ? ["Medium risk", "waiting"] : ["Low risk", "neutral"];
}
