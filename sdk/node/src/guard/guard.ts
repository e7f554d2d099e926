import { auditOf } from "../approvals/audit.ts";
import { askProvider } from "../approvals/provider.ts";
import { defaultTransport, hasConfiguredServer } from "../client/default-server.ts";
import { createServerGuard, namesPolicy } from "../client/guard/guard.ts";
import type { ServerGuard, ServerGuardOptions } from "../client/guard/types.ts";
import { checkKeys } from "../options.ts";
import { toData } from "./data.ts";
import { DvarApprovalRequestError } from "./errors.ts";
import { rejectingWithGuardErrors } from "./failures.ts";
import type {
  DecisionOptions,
  Guard,
  GuardOptions,
  ProtectedToolDefinition,
  ToolContext,
} from "./interface.ts";
import { type GuardInternals, register } from "./internals.ts";
import { core } from "./native.ts";
import { type Description, open } from "./open.ts";
import { approvalsOf, runsOf } from "./operations.ts";
import { judge, publish, toRuling } from "./steps.ts";
import { checkDefinition, GuardedTool } from "./tool.ts";
import type { Action, ApprovalProvider, ApprovalRequest, Decision } from "./types.ts";

function protectTool<Arguments, Result>(
  guard: GuardInternals,
  definition: ProtectedToolDefinition<Arguments, Result>,
): (args: Arguments, context?: ToolContext) => Promise<Awaited<Result>> {
  checkDefinition(definition);
  const tool = new GuardedTool(guard, definition);
  return (args, context = {}) =>
    tool.call(args, context, (checked) => definition.execute(checked, context));
}

function assemble(
  guard: GuardInternals,
  description: Description,
  provider: ApprovalProvider | undefined,
): Guard {
  async function decide(
    step: "evaluate" | "authorize",
    action: Action,
    options: DecisionOptions = {},
  ): Promise<Decision> {
    checkKeys("The options", options, ["approvalGrant"]);
    return (await judge(guard, step, toData(action), { grant: options.approvalGrant })).decision;
  }

  async function evaluate(action: Action, options?: DecisionOptions): Promise<Decision> {
    const isSimple = options === undefined && !guard.hasSink;
    const decision = isSimple ? core().evaluateAtOnce(guard.handle, toData(action)) : undefined;
    return decision === undefined
      ? await decide("evaluate", action, options)
      : JSON.parse(decision);
  }

  async function createApprovalRequest(action: Action, known?: Decision): Promise<ApprovalRequest> {
    const decision = known?.approvalRequest ? known : await evaluate(action);
    if (decision.approvalRequest !== undefined) return decision.approvalRequest;
    const code =
      decision.ruleId === "system.approval" ? decision.reasonCode : "approval.not_required";
    throw new DvarApprovalRequestError(
      `The action waits for no approval. ${decision.message}`,
      code,
    );
  }

  return {
    policy: description.policy,
    policyHash: description.policyHash,
    lockfile: description.lockfile,
    stateDir: description.stateDir,
    approvals: approvalsOf(guard),
    runs: runsOf(guard),
    audit: auditOf(guard.handle),
    protectTool: (definition) => protectTool(guard, definition),
    evaluate,
    authorize: (action, options) => decide("authorize", action, options),
    resume: (action, approvalGrant) => decide("authorize", action, { approvalGrant }),
    createApprovalRequest,

    async commitRuntime(action, decision) {
      if (decision.effect !== "allow") return decision;
      const charge = () =>
        core().charge(guard.handle, toData(action), guard.times(), JSON.stringify(decision));
      const charged = (await toRuling(guard, await rejectingWithGuardErrors(charge))).decision;
      return { ...decision, ...charged };
    },

    async recordOutcome(action, outcome) {
      const text = JSON.stringify({ ...outcome, at: guard.times().controlsTime });
      const record = () => core().recordOutcome(guard.handle, toData(action), text);
      await publish(guard, await rejectingWithGuardErrors(record));
    },

    async requestApproval(action, decision) {
      const request = await createApprovalRequest(action, decision);
      if (provider === undefined) return { status: "pending", requestId: request.id };
      return await askProvider(provider, request);
    },

    close: () => core().endServers(guard.handle),
    diagnostics: () => structuredClone(description.diagnostics),
    lockedTool: (serverId, name, endpoint = "") =>
      JSON.parse(core().lockedTool(guard.handle, serverId, name, endpoint)) ?? undefined,
  };
}

/** With no policy of its own, it is the guard of MANTLET_URL's server. */
export function createGuard(options?: ServerGuardOptions): Promise<ServerGuard>;
/** Loads a policy and opens the store. Rejects with a DvarConfigurationError if it cannot. */
export function createGuard(options: GuardOptions): Promise<Guard>;
export async function createGuard(options: GuardOptions = {}): Promise<Guard | ServerGuard> {
  if (namesPolicy(options) || !hasConfiguredServer()) return await createLocalGuard(options);
  return createServerGuard(defaultTransport(), options as ServerGuardOptions);
}

async function createLocalGuard(options: GuardOptions): Promise<Guard> {
  const { internals, description } = await open(options);
  const guard = assemble(internals, description, options.approval?.provider);
  register(guard, internals);
  return guard;
}

/** `createGuard` with Dvar's defaults: the policy is dvar.yaml, and output is filtered on request. */
export async function createDvar(options: GuardOptions = {}): Promise<Guard> {
  const { policy, policyPath, configPath, outputGuard } = options;
  if (configPath !== undefined) return await createLocalGuard(options);
  return await createLocalGuard({
    ...options,
    policyPath: policy === undefined ? (policyPath ?? "dvar.yaml") : policyPath,
    outputGuard: outputGuard ?? false,
  });
}
