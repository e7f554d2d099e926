// A run as the server shows it, and as the caller gets it.

import { RunAbortedError, RunProtocolError } from "../../errors.ts";
import { programFailure, runtimeFailure } from "../../failures.ts";
import { joined } from "../../guard/data.ts";
import type { StoredRunStatus } from "../../guard/records.ts";
import type { CoreError } from "../../native.ts";
import type { ConsoleEntry } from "../../types.ts";
import { decodeOrRefuse, encodeOrRefuse } from "../../values/index.ts";
import type {
  ApprovalInterruption,
  SignInInterruption,
  UnknownOutcomeInterruption,
} from "../approvals.ts";
import type { HostCalls, PendingCall } from "../host-calls.ts";
import { segment } from "../http/address.ts";

export const ENCODED = { encoding: "run-js-v1" };

/** Its values are run-js-v1 text. */
export interface RunView {
  id: string;
  status: StoredRunStatus;
  abandoned?: true;
  value?: string;
  error?: { code: string; name: string; message: string; stack?: string; details?: unknown };
  interruptions?: {
    id: string;
    kind: string;
    hostFunctionName: string;
    arguments: string;
    payload: string;
  }[];
  limits?: { timeoutMs: number };
  console: ConsoleEntry[];
}

/** With any other code the name may be the program's, and must not choose the class. */
const RUNTIME_CODES = new Set([
  ...["RUN_TIMEOUT", "RUN_CONCURRENCY_LIMIT", "RUN_SOURCE_TOO_LARGE", "RUN_BRIDGE_LIMIT"],
  ...["RUN_DETACHED_BRIDGE_REQUEST", "RUN_PROTOCOL_ERROR"],
]);

export function routeOf(runId: string): string {
  return `/v1/runs/${segment("The id of a run", runId)}`;
}

export function toWire(subject: string, value: unknown): string {
  return joined(encodeOrRefuse(subject, value));
}

function interruptionsOf(view: RunView, kind: string, except?: Set<string>): PendingCall[] {
  const wanted = view.interruptions?.filter((each) => each.kind === kind && !except?.has(each.id));
  return (wanted ?? []).map((each) => ({
    ...each,
    arguments: decodeOrRefuse("Host function arguments", each.arguments) as unknown[],
    payload: decodeOrRefuse("Interruption payload", each.payload),
  }));
}

export function callsOf(view: RunView, except: Set<string>): PendingCall[] {
  return interruptionsOf(view, "call", except);
}

export function approvalsOf(view: RunView): ApprovalInterruption[] {
  return interruptionsOf(view, "approval") as ApprovalInterruption[];
}

export function signInsOf(view: RunView): SignInInterruption[] {
  return interruptionsOf(view, "auth") as SignInInterruption[];
}

export function unknownOutcomesOf(view: RunView): UnknownOutcomeInterruption[] {
  return interruptionsOf(view, "unknownOutcome") as UnknownOutcomeInterruption[];
}

/** For a run that has ended, and not completed. */
export function failureOf({ status, error }: RunView, calls: HostCalls): Error {
  if (status === "cancelled") return new RunAbortedError();
  if (error === undefined) return new RunProtocolError(`The run is ${status}.`, { reason: status });
  const { name, message, code, details, stack = "" } = error;
  const coreError: CoreError = [name, message, code, JSON.stringify(details) ?? "", stack];
  const origin = code === "RUN_USER_SOURCE_ERROR" ? undefined : calls.originOf(message);
  const isRuntimes = RUNTIME_CODES.has(code) && name.startsWith("Run") && origin === undefined;
  return isRuntimes ? runtimeFailure(coreError) : programFailure(coreError, origin);
}
