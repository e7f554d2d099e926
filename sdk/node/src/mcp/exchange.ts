// The core's side of one HTTP request to the proxy. src/api/proxy/exchange.h explains each step.

import { type Data, toData } from "../guard/data.ts";
import { raisingGuardErrors } from "../guard/failures.ts";
import type { ToolContext } from "../guard/interface.ts";
import type { GuardHandle, GuardInternals } from "../guard/internals.ts";
import type { PermitHandle } from "../guard/native.ts";
import { authorize, publish } from "../guard/steps.ts";
import type { Decision } from "../guard/types.ts";
import { type Handle, native } from "../native.ts";

export type ProxyHandle = Handle<"proxy">;
export type Ending = "complete" | "failed" | "resumable" | "clientLeft";
type ExchangeHandle = Handle<"exchange">;
type NativeStep = Promise<[facts: string, messages: string[], events: string]>;
type Step<Facts> = Facts & { messages: string[] };

interface Functions {
  openProxy(guard: GuardHandle, options: Data): ProxyHandle;
  openExchange(proxy: ProxyHandle, headers: string): ExchangeHandle;
  readExchange(exchange: ExchangeHandle, body: Uint8Array): NativeStep;
  proposeCalls(exchange: ExchangeHandle, index: number, resolved: Data, tools: Data): NativeStep;
  settleCalls(
    exchange: ExchangeHandle,
    index: number,
    permits: PermitHandle[],
    refusal: string,
  ): NativeStep;
  forwardExchange(exchange: ExchangeHandle): NativeStep;
  relayMessages(exchange: ExchangeHandle, text: Uint8Array): NativeStep;
  relayOther(exchange: ExchangeHandle, text: Uint8Array): NativeStep;
  finishExchange(exchange: ExchangeHandle, ending: Ending): NativeStep;
}

/** What a POST holds. */
export interface Plan {
  id?: string | number;
  isBatch?: boolean;
  isModern?: boolean;
  hasRequests?: boolean;
  /** Its reply is a stream that never ends by itself. */
  isStanding?: boolean;
  /** The id of the request that it cancels. */
  cancels?: unknown;
  pending?: number[];
  listing?: { names: unknown[]; params: Record<string, unknown> };
}

export type Relayed = Step<{ isUnreadable?: boolean; withheld?: object; bounces?: string[] }>;

const core = () => native<Functions>();

export function openProxy(guard: GuardInternals, options: object): ProxyHandle {
  return raisingGuardErrors(() => core().openProxy(guard.handle, toData(options)));
}

export class Exchange {
  readonly #guard: GuardInternals;
  readonly #handle: ExchangeHandle;

  constructor(guard: GuardInternals, proxy: ProxyHandle, headers: Record<string, string>) {
    this.#guard = guard;
    this.#handle = core().openExchange(proxy, JSON.stringify(headers));
  }

  read(body: Uint8Array): Promise<Step<Plan>> {
    return this.#take(core().readExchange(this.#handle, body));
  }

  /** Puts a message's calls to the gate. Resolves to whether headers claimed an identity in vain. */
  async judge(
    index: number,
    resolved: ToolContext | null,
    definitions: object[],
    grant: string | undefined,
  ): Promise<boolean> {
    const listed = JSON.stringify(definitions);
    const proposed = await this.#take<{ wasInterrupted?: boolean; ignoresHeaders?: boolean }>(
      core().proposeCalls(this.#handle, index, toData(resolved), listed),
    );
    const terms = { grant, wasInterrupted: proposed.wasInterrupted };
    const permits: PermitHandle[] = [];
    let refusal: Decision | null = null;
    try {
      for (const exact of proposed.messages) {
        const { decision, permit } = await authorize(this.#guard, { exact }, terms);
        if (permit === undefined) {
          refusal = decision;
          break;
        }
        permits.push(permit);
      }
    } finally {
      await this.#take(core().settleCalls(this.#handle, index, permits, JSON.stringify(refusal)));
    }
    return proposed.ignoresHeaders === true;
  }

  forward(): Promise<Step<{ refusals: string[]; status: number }>> {
    return this.#take(core().forwardExchange(this.#handle));
  }

  relay(text: Uint8Array): Promise<Relayed> {
    return this.#take(core().relayMessages(this.#handle, text));
  }

  relayOther(text: Uint8Array): Promise<Relayed> {
    return this.#take(core().relayOther(this.#handle, text));
  }

  async finish(ending: Ending): Promise<string[]> {
    return (await this.#take(core().finishExchange(this.#handle, ending))).messages;
  }

  async #take<Facts>(step: NativeStep): Promise<Step<Facts>> {
    const [facts, messages, events] = await step;
    await publish(this.#guard, events);
    return { ...JSON.parse(facts), messages };
  }
}
