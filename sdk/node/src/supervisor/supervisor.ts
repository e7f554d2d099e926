import { DvarDeniedError, DvarOutputPolicyError } from "../guard/errors.ts";
import { raisingGuardErrors, rejectingWithGuardErrors } from "../guard/failures.ts";
import { type GuardInternals, internalsOf } from "../guard/internals.ts";
import { authorize, publish } from "../guard/steps.ts";
import { nativeFile } from "../native-files.ts";
import { checkKeys } from "../options.ts";
import { inspectExecutable } from "./checks.ts";
import { type CallHandle, core } from "./native.ts";
import { createCall, policyText } from "./request.ts";
import type { CommandRequest, CommandResult, Supervisor, SupervisorOptions } from "./types.ts";

/** Dvar takes `eventSink` and `clock`, and does nothing with them. */
const OPTION_KEYS = ["policy", "guard", "runtime", "eventSink", "clock"];

async function runUnguarded(call: CallHandle): Promise<CommandResult> {
  const [result] = await core().runCommand(call);
  return JSON.parse(result);
}

async function runGuarded(
  guard: GuardInternals,
  call: CallHandle,
  grant: string | undefined,
): Promise<CommandResult> {
  const action = await core().proposeCommand(call);
  const { decision, permit } = await authorize(guard, action, { grant });
  if (permit === undefined) throw new DvarDeniedError(decision);

  const [result, events, refusal] = await core().launchCommand(call, permit);
  await publish(guard, events);
  if (refusal !== undefined) throw new DvarOutputPolicyError(JSON.parse(refusal));
  return { ...JSON.parse(result), decision };
}

function guardIn({ guard, runtime }: SupervisorOptions): GuardInternals | undefined {
  if (guard !== undefined && runtime !== undefined && guard !== runtime) {
    throw new TypeError("Give guard or runtime, not both.");
  }
  const given = guard !== undefined ? guard : runtime;
  return given === undefined ? undefined : internalsOf(given);
}

/** Runs listed executables with no shell, confined by the kernel. Throws if the policy is invalid. */
export function createSupervisor(options: SupervisorOptions): Supervisor {
  checkKeys("A supervisor's options", options, OPTION_KEYS);
  const guard = guardIn(options);
  const supervisor = raisingGuardErrors(() =>
    core().createSupervisor(
      policyText(options.policy),
      guard?.handle,
      nativeFile("mantlet-jailer"),
    ),
  );

  async function run(request: CommandRequest): Promise<CommandResult> {
    const call = createCall(supervisor, request);
    const { abortSignal, approvalGrant = request.context?.approvalGrant } = request;
    abortSignal?.throwIfAborted();
    const stop = () => core().stopCommand(call);
    abortSignal?.addEventListener("abort", stop);
    try {
      const result = await (guard ? runGuarded(guard, call, approvalGrant) : runUnguarded(call));
      // A command that finished before it could be stopped has had its effects, so it is reported.
      if ((result.status as string) === "cancelled") throw abortSignal?.reason;
      return result;
    } finally {
      abortSignal?.removeEventListener("abort", stop);
    }
  }

  return {
    inspect: inspectExecutable,
    run: (request) => rejectingWithGuardErrors(() => run(request)),
  };
}
