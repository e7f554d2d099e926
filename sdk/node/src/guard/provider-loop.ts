// A run whose guard has an approval provider goes on for as long as the provider has answers.

import type { Target } from "../request.ts";
import type { RunInput, RunInterruption, RunResolution, RunResult } from "../types.ts";
import type { ApprovalPayload } from "./records.ts";
import { resolutionFrom } from "./steps.ts";
import type { ApprovalProvider } from "./types.ts";

type Start = (input: RunInput<unknown>, target?: Target) => Promise<RunResult<unknown, unknown>>;

async function consult(
  provider: ApprovalProvider,
  interruptions: RunInterruption[],
  asked: Set<string>,
): Promise<RunResolution[]> {
  const resolutions: RunResolution[] = [];
  for (const { id, kind, payload } of interruptions) {
    if (kind !== "approval") continue;
    const { approvalId, approvers, request } = payload as ApprovalPayload;
    if (approvers.length > 0 || asked.has(approvalId)) continue;
    asked.add(approvalId);
    const value = await resolutionFrom(provider, request);
    if (value !== undefined) resolutions.push({ interruptionId: id, value });
  }
  return resolutions;
}

export function consultingProvider(provider: ApprovalProvider, start: Start): Start {
  return async (input, target) => {
    const asked = new Set<string>();
    let result = await start(input, target);
    while (result.status === "interrupted") {
      const resolutions = await consult(provider, result.interruptions, asked);
      if (resolutions.length === 0) break;
      const again = { ...input, continuation: undefined, onStart: undefined, resolutions };
      result = await start(again, { ...target, id: result.runId as string });
    }
    return result;
  };
}
