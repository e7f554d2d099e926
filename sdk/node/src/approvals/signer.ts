import { type Data, toData } from "../guard/data.ts";
import { DvarConfigurationError } from "../guard/errors.ts";
import { raisingGuardErrors } from "../guard/failures.ts";
import type { ApprovalRequest, Approver } from "../guard/types.ts";
import { type Handle, native } from "../native.ts";
import { secretBytes } from "../options.ts";

export interface HmacApprovalSignerOptions {
  /** At least 32 bytes. */
  secret: string | Uint8Array;
  issuer: string;
  keyId?: string;
  clock?: () => Date | number;
  /** 5 by default. */
  clockToleranceSeconds?: number;
}

/** A grant never has a later expiry or more uses than its request. */
export interface ApprovalGrantOptions {
  approver: Approver;
  expiresInSeconds?: number;
  maxUses?: number;
  keyId?: string;
}

export interface ApprovalGrantClaims {
  version: "1";
  id: string;
  requestId: string;
  issuer: string;
  keyId?: string;
  approver: { id: string; type?: string };
  scope: ApprovalRequest["scope"];
  bindings: Record<string, string>;
  bindingHash: string;
  policyHash: string;
  policyVersion: string;
  ruleId: string;
  issuedAt: string;
  expiresAt: string;
  nonce: string;
  maxUses: number;
}

export interface ApprovalGrant {
  token: string;
  claims: ApprovalGrantClaims;
}

export interface ApprovalSigner {
  issue(request: ApprovalRequest, options: ApprovalGrantOptions): Promise<ApprovalGrant>;
  /** Checks the signature, the issuer and the dates. It authorises no call and spends no use. */
  verify(token: string): Promise<ApprovalGrantClaims>;
}

type SignerHandle = Handle<"grantSigner">;

export interface SignerParts {
  /** It holds a gate::GrantSigner. */
  handle: SignerHandle;
  /** Milliseconds since 1970, by the signer's clock. */
  now(): number;
}

interface Functions {
  createGrantSigner(secret: Uint8Array, options: Data): SignerHandle;
  issueGrant(signer: SignerHandle, request: Data, options: Data, now: number): string;
  verifyGrant(signer: SignerHandle, token: string, now: number): string;
}

const signers = new WeakMap<object, SignerParts>();

function readClock(clock: () => Date | number): number {
  const time = Number(clock());
  if (Number.isFinite(time)) return time;
  throw new TypeError("The clock must return a Date, or milliseconds since 1970.");
}

export function createHmacApprovalSigner(options: HmacApprovalSignerOptions): ApprovalSigner {
  const { secret = "", clock = Date.now, ...settings } = options;
  if (typeof clock !== "function") throw new DvarConfigurationError("clock must be a function.");
  if (typeof secret !== "string" && !ArrayBuffer.isView(secret)) {
    throw new DvarConfigurationError("secret must be a string or a Uint8Array.");
  }
  const core = native<Functions>();
  const handle = raisingGuardErrors(() =>
    core.createGrantSigner(secretBytes(secret), toData(settings)),
  );
  const now = () => readClock(clock);

  const signer: ApprovalSigner = {
    async issue(request, terms) {
      const issue = () => core.issueGrant(handle, toData(request), toData(terms), now());
      return JSON.parse(raisingGuardErrors(issue));
    },
    async verify(token) {
      return JSON.parse(raisingGuardErrors(() => core.verifyGrant(handle, String(token), now())));
    },
  };
  signers.set(signer, { handle, now });
  return signer;
}

export function signerParts(signer: unknown): SignerParts {
  const parts = signers.get(signer as object);
  if (parts !== undefined) return parts;
  throw new DvarConfigurationError(
    "approval.signer must be what createHmacApprovalSigner() returns.",
  );
}
