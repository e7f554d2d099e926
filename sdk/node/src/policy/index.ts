// Policies on their own: no state, no approvals and no audit log.

import { type Data, toData } from "../guard/data.ts";
import { raisingGuardErrors } from "../guard/failures.ts";
import type { Action, Decision } from "../guard/types.ts";
import type { Lockfile } from "../lockfile/index.ts";
import { type Handle, native } from "../native.ts";
import type {
  IntegrityFinding,
  PolicyDocument,
  PolicyExplanation,
  PolicyOptions,
  PolicyTestResult,
} from "./types.ts";

export { DVAR_POLICY_SCHEMA } from "./schema.ts";
export type * from "./types.ts";

type PolicyHandle = Handle<"policy">;

interface Functions {
  readPolicy(path: string): string;
  compilePolicy(policy: Data, lockfile: Data | undefined): PolicyHandle;
  evaluatePolicy(policy: PolicyHandle, action: Data): string;
  explainPolicy(policy: PolicyHandle, action: Data): string;
  runPolicyTests(policy: PolicyHandle): string;
  evaluateIntegrity(policy: PolicyHandle, action: Data): string | undefined;
  canonicalJson(value: Data): string;
  canonicalHash(value: Data): string;
}

const core = native<Functions>;

const compiled = new WeakMap<PolicyDocument, { hash: string; handle: PolicyHandle }>();

function compile(policy: unknown, lockfile?: Lockfile): PolicyHandle {
  return raisingGuardErrors(() =>
    core().compilePolicy(toData(policy), lockfile && toData(lockfile)),
  );
}

/** Reads and checks a YAML or JSON policy. Rejects with a DvarConfigurationError. */
export async function loadPolicy(path = "dvar.yaml"): Promise<PolicyDocument> {
  if (typeof path !== "string") throw new TypeError("The path of a policy must be a string.");
  return JSON.parse(raisingGuardErrors(() => core().readPolicy(path)));
}

/** Returns the policy, or throws a DvarConfigurationError. */
export function validatePolicy(policy: unknown): PolicyDocument {
  compile(policy);
  return policy as PolicyDocument;
}

/**
 * Decides without a lockfile. `policyHash` is `sha256(policy)`: the policy is compiled again only
 * when that changes.
 */
export function evaluatePolicy(
  policy: PolicyDocument,
  policyHash: string,
  action: Action,
): Decision {
  if (typeof policyHash !== "string") {
    throw new TypeError(
      "The second argument must be the policy's hash, as sha256(policy) gives it.",
    );
  }
  let known = compiled.get(policy);
  if (known?.hash !== policyHash) {
    known = { hash: policyHash, handle: compile(policy) };
    compiled.set(policy, known);
  }
  const { handle } = known;
  const decision: Decision = JSON.parse(
    raisingGuardErrors(() => core().evaluatePolicy(handle, toData(action))),
  );
  decision.policyHash = policyHash;
  return decision;
}

/** Tells why each rule does or does not match the action, and why one of them decides. */
export function explainPolicy(
  policy: PolicyDocument,
  action: Action,
  { lockfile }: PolicyOptions = {},
): PolicyExplanation {
  const handle = compile(policy, lockfile);
  return JSON.parse(raisingGuardErrors(() => core().explainPolicy(handle, toData(action))));
}

/** Runs the policy's own `tests`, in enforce mode. */
export async function runPolicyTests(
  policy: PolicyDocument,
  { lockfile }: PolicyOptions = {},
): Promise<PolicyTestResult[]> {
  return JSON.parse(core().runPolicyTests(compile(policy, lockfile)));
}

/** The strictest of the action's differences from the lockfile, unless the policy allows them all. */
export function evaluateIntegrity(
  policy: PolicyDocument,
  lockfile: Lockfile | undefined,
  action: Action,
): IntegrityFinding | undefined {
  const handle = compile(policy, lockfile);
  const finding = raisingGuardErrors(() => core().evaluateIntegrity(handle, toData(action)));
  return finding === undefined ? undefined : JSON.parse(finding);
}

/** Compact JSON, with integer keys first and the others in English collation order. */
export function canonicalJson(value: unknown): string {
  return raisingGuardErrors(() => core().canonicalJson(toData(value)));
}

/** The SHA-256 of `canonicalJson(value)`, in hexadecimal. */
export function sha256(value: unknown): string {
  return raisingGuardErrors(() => core().canonicalHash(toData(value)));
}
