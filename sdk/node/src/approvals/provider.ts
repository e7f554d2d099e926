import { DvarApprovalProviderError } from "../guard/errors.ts";
import type { ApprovalProvider, ApprovalProviderResult, ApprovalRequest } from "../guard/types.ts";
import { isObject } from "../options.ts";

const STATUSES: unknown[] = ["pending", "approved", "rejected"];

export function invalidResponse(request: ApprovalRequest, flaw: string): Error {
  const message = `The approval provider's reply ${flaw}.`;
  return new DvarApprovalProviderError(message, "approval.provider_invalid_response", request);
}

export function unavailable(request: ApprovalRequest, message: string, cause?: unknown): Error {
  const options = cause === undefined ? {} : { cause };
  return new DvarApprovalProviderError(message, "approval.provider_unavailable", request, options);
}

function flawOf(reply: Record<string, unknown>): string | undefined {
  const { status, grant, approver } = reply;
  if (!STATUSES.includes(status)) return "needs a status of pending, approved or rejected";
  for (const key of ["requestId", "grant", "reason"]) {
    if (key in reply && typeof reply[key] !== "string") return `has a ${key} that is not a string`;
  }
  if (!reply.requestId) return "has no requestId";
  if (status === "approved" && !grant) return "approves without a grant";
  if (approver !== undefined && !(isObject(approver) && typeof approver.id === "string")) {
    return "has an approver without an id";
  }
  return undefined;
}

export function checkedResult(reply: unknown, request: ApprovalRequest): ApprovalProviderResult {
  if (!isObject(reply)) throw invalidResponse(request, "is not an object");
  // Services in other languages write null for what is absent.
  const stated = Object.entries(reply).filter(([, value]) => value !== null && value !== undefined);
  const result = Object.fromEntries(stated);
  const flaw = flawOf(result);
  if (flaw !== undefined) throw invalidResponse(request, flaw);
  return result as unknown as ApprovalProviderResult;
}

/** Throws nothing but DvarApprovalProviderError. */
export async function askProvider(
  provider: ApprovalProvider,
  request: ApprovalRequest,
): Promise<ApprovalProviderResult> {
  if (request.provider !== "manual" && request.provider !== provider.name) {
    throw new DvarApprovalProviderError(
      `The rule names the approval provider "${request.provider}", but the guard has "${provider.name}".`,
      "approval.provider_mismatch",
      request,
    );
  }
  try {
    return checkedResult(await provider.request(request), request);
  } catch (thrown) {
    if (thrown instanceof DvarApprovalProviderError) throw thrown;
    throw unavailable(request, `The approval provider "${provider.name}" failed.`, thrown);
  }
}
