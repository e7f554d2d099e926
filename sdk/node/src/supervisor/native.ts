// The supervisor's part of the binding. Options, requests and results are JSON text.

import type { GuardHandle, PermitHandle } from "../guard/native.ts";
import { type Handle, native } from "../native.ts";

export type SupervisorHandle = Handle<"supervisor">;
export type CallHandle = Handle<"commandCall">;

export type NativeReport = [result: string, events: string, refusal: string | undefined];

interface SupervisorBinding {
  createSupervisor(
    policy: string,
    guard: GuardHandle | undefined,
    jailer: string,
  ): SupervisorHandle;
  inspectExecutable(command: string): Promise<string>;
  /** Throws what `run` would. */
  checkCommand(policy: string, request: string, executable: string): void;
  /** `details` is {context, toolName, capabilities}. */
  createCommandCall(
    supervisor: SupervisorHandle,
    request: string,
    details: string,
    stdin: Uint8Array | undefined,
  ): CallHandle;
  /** For a supervisor without a guard. */
  runCommand(call: CallHandle): Promise<NativeReport>;
  /** Resolves to the action. */
  proposeCommand(call: CallHandle): Promise<string>;
  launchCommand(call: CallHandle, permit: PermitHandle): Promise<NativeReport>;
  stopCommand(call: CallHandle): void;
}

export function core(): SupervisorBinding {
  return native<SupervisorBinding>();
}
