// Code mode's part in the AI SDK's loop.
//
// The SDK asks for an approval only before `execute`, and nobody knows whether a program needs one
// until it has run. So the program runs in `needsApproval`. If it ends, `execute` only hands over
// the result. If it waits, the SDK asks its user, and `execute` resumes it with the yes. A call has
// room for one approval, so for each further one the model is told to call again, with a ticket.

import { randomUUID } from "node:crypto";
import { clearTimeout, setTimeout } from "node:timers";
import { type ExecutionOptions, isApproved } from "../ai-messages.ts";
import { digest } from "../notes.ts";
import { toJson } from "./json.ts";
import { callsOf, isWaiting, type Programs, type Stop } from "./programs.ts";
import type { CodeModeInput, CodeModeOutput, WaitingCall } from "./types.ts";

/** The SDK may never come for a result, as when the model's reply is cut off. */
const RESULT_LIFE_MS = 60 * 60 * 1000;

interface Finished {
  input: CodeModeInput;
  ticket: string;
  stop: Stop;
  timer: NodeJS.Timeout;
}

export class Hooks {
  readonly #programs: () => Promise<Programs>;
  readonly #scope: unknown;
  readonly #signals = new WeakMap<CodeModeInput, AbortSignal | undefined>();
  readonly #finished = new Set<Finished>();

  /** `scope` keeps apart the programs of callers whose models give calls the same ids. */
  constructor(programs: () => Promise<Programs>, scope: unknown) {
    this.#programs = programs;
    this.#scope = scope;
  }

  /** `needsApproval` is not given the abort signal, and this is called just before it. */
  onInputAvailable(input: CodeModeInput, abortSignal: AbortSignal | undefined): void {
    this.#signals.set(input, abortSignal);
  }

  async needsApproval(input: CodeModeInput, options: ExecutionOptions): Promise<boolean> {
    if (isApproved(options)) return true;
    const programs = await this.#programs();
    const ticket = this.#ticketOf(input, options.toolCallId);
    if (input.resume) return (await programs.find(ticket, options)) !== undefined;

    const execution = { abortSignal: this.#signals.get(input), ...options };
    const stop = await programs.start(input.code ?? "", execution);
    if (!isWaiting(stop)) return this.#keep(input, ticket, stop);
    try {
      // Some models repeat their ids, and an old yes must not fit a new program. This one gets a
      // ticket of its own when it is reported.
      if (!(await programs.room.reserve(ticket))) return this.#keep(input, ticket, stop);
      await programs.room.put(ticket, stop);
      return true;
    } catch (thrown) {
      return this.#keep(input, ticket, { console: stop.console, finished: stop.finished, thrown });
    }
  }

  async execute(input: CodeModeInput, options: ExecutionOptions): Promise<CodeModeOutput> {
    const programs = await this.#programs();
    return await programs.report(await this.#advance(programs, input, options), randomUUID());
  }

  async waitingCalls(input: CodeModeInput, toolCallId: string): Promise<WaitingCall[]> {
    const waiting = await (await this.#programs()).room.get(this.#ticketOf(input, toolCallId));
    return waiting === undefined ? [] : callsOf(waiting);
  }

  async reasonFor(input: CodeModeInput, toolCallId: string): Promise<string> {
    const calls = await this.waitingCalls(input, toolCallId);
    return calls.map((call) => `${call.tool}(${JSON.stringify(toJson(call.input))})`).join("\n");
  }

  async #advance(
    programs: Programs,
    input: CodeModeInput,
    options: ExecutionOptions,
  ): Promise<Stop> {
    const ticket = this.#ticketOf(input, options.toolCallId);
    if (isApproved(options)) return await programs.resume(ticket, options);
    if (input.resume) return await programs.refuseToResume(ticket, options);
    // The option `toolApproval` can keep the SDK from calling `needsApproval`.
    return this.#take(input, ticket) ?? (await programs.start(input.code ?? "", options));
  }

  #ticketOf({ code, resume }: CodeModeInput, toolCallId: string): string {
    return resume || digest(this.#scope, toolCallId, code);
  }

  #keep(input: CodeModeInput, ticket: string, stop: Stop): false {
    const timer = setTimeout(() => this.#finished.delete(finished), RESULT_LIFE_MS).unref();
    const finished = { input, ticket, stop, timer };
    this.#finished.add(finished);
    return false;
  }

  #take(input: CodeModeInput, ticket: string): Stop | undefined {
    const candidates = [...this.#finished].filter((each) => each.ticket === ticket);
    if (candidates.length === 0) return undefined;
    // Middleware may have copied the input. Among several callers' results, that leaves no clue.
    const sole = candidates.length === 1 ? candidates[0] : undefined;
    const found = candidates.find((each) => each.input === input) ?? sole;
    if (found === undefined) {
      const thrown = new Error(
        "The program ran, but other calls have its id, so its result is lost.",
      );
      return { console: [], finished: [], thrown };
    }
    clearTimeout(found.timer);
    this.#finished.delete(found);
    return found.stop;
  }
}
