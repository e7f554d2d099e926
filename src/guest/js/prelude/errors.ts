import { defineBuiltIns } from "../library/stubs/define.ts";

/** More than the host keeps. Cutting first bounds the work of converting the text. */
const MAX_TEXT_LENGTH = 20_000;

/** The index of the call that each error from the host rejected. */
export const origins = new WeakMap<object, number>();

export interface Description {
  name: string;
  message: string;
  stack: string;
  /** JSON, or empty. */
  details: string;
  origin: number;
}

/** A thrown value can be anything, with getters and conversions that throw in turn. */
function attempt(read: () => unknown, fallback: string): string {
  try {
    const text = read();
    return typeof text === "string" ? text.slice(0, MAX_TEXT_LENGTH) : fallback;
  } catch {
    return fallback;
  }
}

export function describeThrown(thrown: unknown): Description {
  const error: Partial<Record<keyof Description, unknown>> = Object(thrown);
  const asText = () => attempt(() => String(thrown), "The program threw an unprintable value.");
  const message = attempt(() => (typeof error.message === "string" ? error.message : asText()), "");
  return {
    name: attempt(() => error.name, "Error"),
    message,
    stack: attempt(() => error.stack, ""),
    details: attempt(() => JSON.stringify(error.details), ""),
    origin: origins.get(error) ?? 0,
  };
}

export function syntaxError(message: string, frame: string): SyntaxError {
  const error = new SyntaxError(message);
  defineBuiltIns(error, { stack: `${frame}\n` });
  return error;
}
