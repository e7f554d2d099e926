// Raises the core's errors as instances of the guard's classes. The code chooses the class.

import type { CoreError } from "../native.ts";
import {
  DvarApprovalGrantError,
  DvarApprovalProviderError,
  DvarApprovalRequestError,
  DvarConfigurationError,
  DvarError,
  DvarRuntimeStoreError,
  DvarStdioPolicyError,
} from "./errors.ts";

const GRANT_CODE = /^approval\.(grant_|signing_|request_expired|\w+_mismatch)/;

export function guardFailure(thrown: unknown): unknown {
  const { coreError } = thrown as { coreError?: CoreError };
  if (coreError === undefined) return thrown;
  const [, message, code] = coreError;
  if (code === "configuration.invalid") return new DvarConfigurationError(message);
  if (code === "runtime.store_unavailable") return new DvarRuntimeStoreError(message, code);
  if (code.startsWith("stdio.")) {
    return new DvarStdioPolicyError({ ruleId: "stdio.policy", reasonCode: code, message });
  }
  if (code.startsWith("approval.provider_")) return new DvarApprovalProviderError(message, code);
  if (GRANT_CODE.test(code)) return new DvarApprovalGrantError(message, code);
  if (code.startsWith("approval.")) return new DvarApprovalRequestError(message, code);
  return new DvarError(message, code);
}

export function raisingGuardErrors<Result>(callCore: () => Result): Result {
  try {
    return callCore();
  } catch (thrown) {
    throw guardFailure(thrown);
  }
}

export async function rejectingWithGuardErrors<Result>(
  callCore: () => Promise<Result>,
): Promise<Result> {
  try {
    return await callCore();
  } catch (thrown) {
    throw guardFailure(thrown);
  }
}
