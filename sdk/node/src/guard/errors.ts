// The guard's errors. They bear Dvar's names, on which its users match.

import type { ApprovalProviderResult, ApprovalRequest, Decision, OutputSummary } from "./types.ts";

export class DvarError extends Error {
  readonly code: string;

  constructor(message: string, code: string, options?: ErrorOptions) {
    super(message, options);
    this.code = code;
    this.name = new.target.name;
  }
}

/** A policy, a lockfile or an option is invalid. */
export class DvarConfigurationError extends DvarError {
  readonly diagnostics: string[];

  constructor(message: string, diagnostics: string[] = [message]) {
    super(message, "configuration.invalid");
    this.diagnostics = diagnostics;
  }
}

export class DvarDeniedError extends DvarError {
  readonly decision: Decision;

  constructor(decision: Decision) {
    super(decision.message, decision.reasonCode);
    this.decision = decision;
  }
}

type WaitingDecision = Decision & {
  approvalRequest: ApprovalRequest;
  approval: { approvalId: string };
};

export class DvarApprovalRequiredError extends DvarError {
  readonly decision: WaitingDecision;

  constructor(decision: Decision) {
    super(decision.message, decision.reasonCode);
    this.decision = decision as WaitingDecision;
  }
}

export class DvarApprovalRejectedError extends DvarError {
  readonly decision: Decision;
  readonly request: ApprovalRequest;
  readonly providerResult: ApprovalProviderResult;

  constructor(decision: Decision, request: ApprovalRequest, result: ApprovalProviderResult) {
    super(result.reason ?? "The approval was rejected.", "approval.rejected");
    this.decision = decision;
    this.request = request;
    this.providerResult = result;
  }
}

export class DvarApprovalProviderError extends DvarError {
  readonly request: ApprovalRequest | undefined;

  constructor(message: string, code: string, request?: ApprovalRequest, options?: ErrorOptions) {
    super(message, code, options);
    this.request = request;
  }
}

/** A grant cannot be issued or accepted. */
export class DvarApprovalGrantError extends DvarError {}

/** An approval cannot be requested, found or decided. */
export class DvarApprovalRequestError extends DvarError {}

export class DvarRuntimeStoreError extends DvarError {}

export class DvarOutputPolicyError extends DvarError {
  readonly summary: OutputSummary;

  constructor(summary: OutputSummary) {
    super(summary.message ?? "The output was denied.", summary.reasonCode ?? "output.denied");
    this.summary = summary;
  }
}

export interface StdioPolicyFailure {
  ruleId: string;
  reasonCode: string;
  message: string;
}

/** The supervisor refuses to start a command. */
export class DvarStdioPolicyError extends DvarError {
  readonly failure: StdioPolicyFailure;

  constructor(failure: StdioPolicyFailure) {
    super(failure.message, failure.reasonCode);
    this.failure = failure;
  }
}
