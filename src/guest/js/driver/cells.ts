// Runs cells, one after another, in one global scope.

import { describeThrown } from "../prelude/errors.ts";
import { resetLoop, settle } from "./loop.ts";
import { Outcome } from "./outcome.ts";
import { resetInput } from "./streams.ts";
import { prepareCell } from "./syntax/cell.ts";
import { offerTools, withdrawTools } from "./tools.ts";
import { declare } from "./variables.ts";

interface Order {
  number: number;
  code: string;
  tools: string[];
}

let outcome = new Outcome();

/** An interrupt can end this anywhere. `finish` follows in any case. */
export function run(json: string): void {
  const { number, code, tools }: Order = JSON.parse(json);
  try {
    const file = `cell-${number}`;
    const cell = prepareCell(file, code);
    declare(cell.declarations);
    offerTools(tools, file);
    const evaluation = native.evaluate(file, cell.code, true) as Promise<{ value: unknown }>;
    // In an array, so that only a real promise is waited for, and no `then` of the user's is called.
    const last = evaluation.then(({ value }) => {
      if (!cell.endsInExpression) return [];
      return value instanceof Promise ? value.then((result) => [result]) : [value];
    });
    const [result] = settle(last);
    if (result !== undefined) outcome.setResult(bundleOf(result));
  } catch (thrown) {
    report(thrown);
  }
}

/** Returns the reply to the host. It runs none of the user's code. */
export function finish(interruptedAt: string | undefined): string {
  if (interruptedAt !== undefined) {
    outcome.setError("Interrupted", "The cell was stopped.", native.programFrames(interruptedAt));
  }
  resetLoop();
  resetInput();
  withdrawTools();
  const reply = outcome.toReply();
  outcome = new Outcome();
  return reply;
}

/** With `raw`, the value maps MIME types to content. */
export function display(value: unknown, options?: { raw?: boolean }): void {
  outcome.addDisplay(options?.raw ? rawBundleOf(value) : bundleOf(value));
}

function rawBundleOf(value: unknown): Record<string, unknown> {
  if (typeof value !== "object" || value === null || Array.isArray(value) || "toJSON" in value) {
    throw new TypeError("A raw display is an object from MIME types to content.");
  }
  const contents = Object.entries(value).map(([type, content]) => [
    type,
    content instanceof Uint8Array ? content.toBase64() : content,
  ]);
  return Object.fromEntries(contents);
}

function bundleOf(value: unknown): Record<string, unknown> {
  return { "text/plain": native.load("inspect").inspect(value) };
}

function report(thrown: unknown): void {
  const { name, message, stack } = describeThrown(thrown);
  outcome.setError(name, message, native.programFrames(stack));
}
