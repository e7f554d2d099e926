// Starts and resumes the model's programs, and says what came of them.

import type { ContinuationCodec, RunContinuationState } from "../../codecs/types.ts";
import { getHostFunctionContext } from "../../context.ts";
import { toData } from "../../guard/data.ts";
import type { ToolContext } from "../../guard/interface.ts";
import type { GuardInternals } from "../../guard/internals.ts";
import { released } from "../../guard/steps.ts";
import { createRunner } from "../../runner.ts";
import type { HostFunctions, RunInput, RunLimits, Runner } from "../../types.ts";
import type { ExecutionOptions } from "../ai-messages.ts";
import type { Callee } from "./callee.ts";
import { waitingMessage } from "./description.ts";
import { toJson } from "./json.ts";
import { functionNameOf, preambleFor, toError, withPreamble } from "./source.ts";
import type { CodeModeOutput, WaitingCall } from "./types.ts";
import { notWaiting, type Progress, type Waiting, WaitingRoom } from "./waiting.ts";

interface Token {
  state: RunContinuationState;
  /** Called once the state has proved fit to resume. */
  claim?: () => Promise<void>;
}

const CODEC: ContinuationCodec<Token> = {
  encode: (state) => ({ state }),
  decode: ({ state }) => state,
  decodeTransaction: ({ state, claim }) => ({ state, commit: () => claim?.(), rollback() {} }),
};

/** How far an attempt got. */
export type Stop = Progress & ({ value: unknown } | { thrown: unknown } | Waiting);

export function isWaiting(stop: Stop): stop is Waiting {
  return "state" in stop;
}

export function callsOf({ interruptions }: Waiting): WaitingCall[] {
  return interruptions.map(({ payload: { tool, input, approvalId } }) => ({
    tool,
    input,
    ...(approvalId && { approvalId }),
  }));
}

export function createProgramRunner(limits: RunLimits | undefined): Runner<Token> {
  return createRunner({ continuationCodec: CODEC, limits });
}

function tally(names: string[]): Record<string, number> {
  const counts = new Map<string, number>();
  for (const name of names) counts.set(name, (counts.get(name) ?? 0) + 1);
  return Object.fromEntries(counts);
}

export class Programs {
  readonly room: WaitingRoom;
  readonly #runner: Runner<Token>;
  readonly #guard: GuardInternals;
  readonly #context: ToolContext;
  readonly #callees: Map<string, Callee>;
  readonly #preamble: string;

  constructor(
    runner: Runner<Token>,
    guard: GuardInternals,
    context: ToolContext,
    callees: Map<string, Callee>,
  ) {
    this.room = new WaitingRoom(guard);
    this.#runner = runner;
    this.#guard = guard;
    this.#context = context;
    this.#callees = callees;
    this.#preamble = preambleFor([...callees.keys()]);
  }

  start(code: string, execution: ExecutionOptions): Promise<Stop> {
    const source = withPreamble(this.#preamble, code);
    return this.#attempt({ source }, { console: [], finished: [] }, execution);
  }

  /** The program with this ticket, if it waits and is this caller's. */
  async find(ticket: string, execution: ExecutionOptions): Promise<Waiting | undefined> {
    const waiting = await this.room.get(ticket);
    for (const { payload } of waiting?.interruptions ?? []) {
      if (!(await this.#callees.get(payload.tool)?.mayAnswer(payload, execution))) return undefined;
    }
    return waiting;
  }

  /** Says yes to every call for which the program waits. */
  async resume(ticket: string, execution: ExecutionOptions): Promise<Stop> {
    const waiting = await this.find(ticket, execution);
    if (waiting === undefined) return { console: [], finished: [], thrown: notWaiting() };
    const { state, interruptions, console, finished } = waiting;
    const input = {
      source: state.source,
      continuation: { state, claim: () => this.room.claim(ticket) },
      resolutions: interruptions.map(({ id }) => ({ interruptionId: id, value: true })),
    };
    return await this.#attempt(input, { console, finished }, execution);
  }

  /** Says why a ticket that comes without the user's yes leads nowhere. */
  async refuseToResume(ticket: string, execution: ExecutionOptions): Promise<Stop> {
    const waits = (await this.find(ticket, execution)) !== undefined;
    const thrown = waits ? new Error("The application asked nobody to approve it.") : notWaiting();
    return { console: [], finished: [], thrown };
  }

  /** What the model sees. A program that waits is put aside under `ticket`. */
  async report(stop: Stop, ticket: string): Promise<CodeModeOutput> {
    const failure = (thrown: unknown): CodeModeOutput => ({
      status: "failed",
      error: toError(thrown, this.#preamble),
      ...(stop.finished.length > 0 && { finishedCalls: tally(stop.finished) }),
    });
    const console = stop.console.length > 0 && { console: stop.console.join("\n") };
    if (isWaiting(stop)) {
      await this.room.put(ticket, { ...stop, console: [] });
      const bare = { status: "waiting", resume: ticket, message: waitingMessage(ticket) } as const;
      const details = this.#filter({ calls: callsOf(stop), ...console });
      return { ...bare, ...(await details.catch(() => ({}))) };
    }
    const output: CodeModeOutput =
      "value" in stop ? { status: "completed", value: stop.value } : failure(stop.thrown);
    return await this.#filter({ ...output, ...console }).catch(failure);
  }

  async #filter<Output>(output: Output): Promise<Output> {
    const { approvalGrant: _, ...caller } = this.#context;
    return (await released(this.#guard, toData(caller), toJson(output))) as Output;
  }

  async #attempt(
    input: RunInput<Token>,
    progress: Progress,
    execution: ExecutionOptions,
  ): Promise<Stop> {
    try {
      const result = await this.#runner.run({
        ...input,
        hostFunctions: this.#hostFunctions(progress, execution),
        abortSignal: execution.abortSignal,
        onConsole: ({ text }) => progress.console.push(text),
      });
      if (result.status === "completed") return { ...progress, value: result.value };
      const interruptions = result.interruptions as Waiting["interruptions"];
      return { ...progress, state: result.continuation.state, interruptions };
    } catch (thrown) {
      return { ...progress, thrown };
    }
  }

  #hostFunctions(progress: Progress, execution: ExecutionOptions): HostFunctions {
    const functions = [...this.#callees].map(([name, callee]) => [
      functionNameOf(name),
      (input: unknown) =>
        callee.call(input, getHostFunctionContext(), execution, () => progress.finished.push(name)),
    ]);
    return { tools: Object.fromEntries(functions) };
  }
}
