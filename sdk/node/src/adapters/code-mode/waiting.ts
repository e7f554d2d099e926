// Programs that wait for an approval. They are kept in the guard's store, and need no process.

import type { RunContinuationState } from "../../codecs/types.ts";
import { RunError } from "../../errors.ts";
import { type Data, fromData, toData } from "../../guard/data.ts";
import type { GuardInternals } from "../../guard/internals.ts";
import type { RunInterruption } from "../../types.ts";
import { readNote, swapNote } from "../notes.ts";
import type { Question } from "./callee.ts";

/** What a program has to show so far. */
export interface Progress {
  /** The lines that the model has not seen. */
  console: string[];
  /** The tool of each call that has run to its end. */
  finished: string[];
}

export interface Waiting extends Progress {
  state: RunContinuationState;
  interruptions: RunInterruption<Question>[];
}

export function notWaiting(): RunError {
  return new RunError(
    "No program waits for this approval. It has been resumed already, has expired, or is another caller's.",
    "approval.not_waiting",
  );
}

export class WaitingRoom {
  readonly #guard: GuardInternals;

  constructor(guard: GuardInternals) {
    this.#guard = guard;
  }

  /** Whether no program has had this ticket before. */
  async reserve(ticket: string): Promise<boolean> {
    return (await swapNote(this.#guard, `${keyOf(ticket)}:reserved`, "")) === null;
  }

  async put(ticket: string, { interruptions, ...rest }: Waiting): Promise<void> {
    // A parsed input may hold more than JSON can, such as a Date.
    const text = JSON.stringify({ ...rest, interruptions: toData(interruptions) });
    await swapNote(this.#guard, keyOf(ticket), text);
  }

  async get(ticket: string): Promise<Waiting | undefined> {
    const text = await readNote(this.#guard, keyOf(ticket));
    if (text === null) return undefined;
    const waiting = JSON.parse(text);
    return { ...waiting, interruptions: fromData(waiting.interruptions as Data) };
  }

  /** Of all who try, in any process, one succeeds. */
  async claim(ticket: string): Promise<void> {
    if ((await swapNote(this.#guard, keyOf(ticket), null)) === null) throw notWaiting();
  }
}

function keyOf(ticket: string): string {
  return `code-mode:${ticket}`;
}
