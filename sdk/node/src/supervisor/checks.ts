// A supervisor's checks, apart from running anything.

import { DvarStdioPolicyError, type StdioPolicyFailure } from "../guard/errors.ts";
import { raisingGuardErrors, rejectingWithGuardErrors } from "../guard/failures.ts";
import { core } from "./native.ts";
import { policyText, requestText } from "./request.ts";
import type { CommandRequest, ExecutableIdentity, SupervisorPolicy } from "./types.ts";

/** Hashes an executable. A name without a slash is looked for on PATH. */
export async function inspectExecutable(command: string): Promise<ExecutableIdentity> {
  if (typeof command !== "string") throw new TypeError("The command must be a string.");
  return JSON.parse(await rejectingWithGuardErrors(() => core().inspectExecutable(command)));
}

/** Why a supervisor would refuse the request, or nothing if it would not. */
export function evaluateStdioPolicy(
  policy: SupervisorPolicy,
  request: CommandRequest,
  executable: ExecutableIdentity,
): StdioPolicyFailure | undefined {
  if (typeof executable?.realpath !== "string") {
    throw new TypeError("The third argument must be what inspectExecutable() resolves to.");
  }
  try {
    raisingGuardErrors(() =>
      core().checkCommand(policyText(policy), requestText(request), JSON.stringify(executable)),
    );
    return undefined;
  } catch (thrown) {
    if (thrown instanceof DvarStdioPolicyError) return thrown.failure;
    throw thrown;
  }
}
