// The steps of a server's gate, one request each.

import type { ActionOutcome } from "../../guard/interface.ts";
import type { Action, ActionContext, Decision } from "../../guard/types.ts";
import { isObject } from "../../options.ts";
import type { FilteredOutput } from "../../output/types.ts";
import { segment } from "../http/address.ts";
import type { Transport } from "../http/transport.ts";
import { asJson } from "../json.ts";

export class ServerGate {
  readonly transport: Transport;
  readonly context: ActionContext;

  constructor(transport: Transport, context: ActionContext) {
    this.transport = transport;
    this.context = context;
  }

  /** The copy that is judged. */
  completed(action: Action): Action {
    if (!isObject(action as unknown)) throw new TypeError("An action must be an object.");
    return { ...this.context, ...asJson("An action", action) };
  }

  evaluate(action: Action): Promise<Decision> {
    return this.transport.request("POST", "/v1/decisions", { json: action, safety: "harmless" });
  }

  commit(action: Action): Promise<Decision> {
    const call = { query: { commit: true }, json: action };
    return this.transport.request("POST", "/v1/decisions", call);
  }

  async record(decisionId: string, outcome: ActionOutcome): Promise<void> {
    const path = `/v1/decisions/${segment("A decision's id", decisionId)}/outcome`;
    await this.transport.request("POST", path, { json: asJson("An outcome", outcome) });
  }

  /** Gives the same value if nothing changed. */
  async filter(value: unknown): Promise<FilteredOutput> {
    const json = { value: asJson("What is filtered", value) ?? null };
    const call = { json, safety: "harmless" } as const;
    const filtered = await this.transport.request<FilteredOutput>("POST", "/v1/filter", call);
    const { summary } = filtered;
    return { value: summary.status === "allowed" ? value : filtered.value, summary };
  }
}
