import { checkContext } from "../../guard/tool.ts";
import type { Action, Decision } from "../../guard/types.ts";
import type { Transport } from "../http/transport.ts";
import { asJson } from "../json.ts";
import { because, checkServerKeys } from "../refusals.ts";
import { ServerGate } from "./gate.ts";
import { approvalsOf, auditOf, runsOf } from "./records.ts";
import { protectTool } from "./tool.ts";
import type { ServerGuard, ServerGuardOptions } from "./types.ts";

const CONFIGURED = "Its own mantlet.yaml says that.";
const REFUSED_OPTIONS = {
  ...because(CONFIGURED, "lockfile", "lockfilePath", "tools", "outputGuard", "runtimeSafety"),
  ...because(CONFIGURED, "stateDir", "store", "secretKey", "previousSecretKeys"),
  approval: "Its inbox decides approvals.",
  eventSink: "Read its audit log instead.",
};

const gates = new WeakMap<object, ServerGate>();

/** Even with a value of undefined, the key shows that the caller meant a policy of their own. */
export function namesPolicy(options: unknown): boolean {
  return ["policy", "policyPath", "configPath"].some((key) => key in Object(options));
}

export function isServerGuard(guard: unknown): boolean {
  return gates.has(guard as object);
}

export function partsOf(guard: unknown): ServerGate {
  const gate = gates.get(guard as object);
  if (gate !== undefined) return gate;
  throw new TypeError(
    "A server applies its own policy, and cannot use this guard. For that, import createRunner from the package.",
  );
}

function checkHasNoGrant(options: unknown = {}): void {
  checkServerKeys("The options", options, [], { approvalGrant: REFUSED_OPTIONS.approval });
}

export function createServerGuard(transport: Transport, options: ServerGuardOptions): ServerGuard {
  if (namesPolicy(options)) {
    throw new TypeError(
      "A server applies its own policy. For yours, import createGuard from the package.",
    );
  }
  checkServerKeys("The guard's options", options, ["context"], REFUSED_OPTIONS);
  checkContext(options.context ?? {});
  const gate = new ServerGate(transport, asJson("context", options.context ?? {}));
  /** The server knows a call by its decision's id. */
  const allowed = new WeakMap<Action | Decision, string>();

  const guard: ServerGuard = {
    approvals: approvalsOf(transport),
    runs: runsOf(transport),
    audit: auditOf(transport),
    protectTool: (definition) => protectTool(gate, definition),
    filter: (value) => gate.filter(value),

    async evaluate(action, grant?: unknown) {
      checkHasNoGrant(grant);
      return await gate.evaluate(gate.completed(action));
    },

    async authorize(action, grant?: unknown) {
      checkHasNoGrant(grant);
      const decision = await gate.commit(gate.completed(action));
      if (decision.effect === "allow") allowed.set(action, decision.id);
      return decision;
    },

    async recordOutcome(call, outcome) {
      const id = "effect" in call ? call.id : allowed.get(call);
      if (id === undefined) {
        throw new TypeError("Give the very action that authorize() allowed, or its decision.");
      }
      await gate.record(id, outcome);
    },
  };
  gates.set(guard, gate);
  return guard;
}
