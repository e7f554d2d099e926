export type { Audit, AuditEntry, AuditHead, AuditProblem, AuditVerdict } from "./audit.ts";
export type {
  ApprovalGrant,
  ApprovalGrantClaims,
  ApprovalGrantOptions,
  ApprovalSigner,
  HmacApprovalSignerOptions,
} from "./signer.ts";
export { createHmacApprovalSigner } from "./signer.ts";
export type { WebhookApprovalProviderOptions } from "./webhook.ts";
export { createWebhookApprovalProvider } from "./webhook.ts";
