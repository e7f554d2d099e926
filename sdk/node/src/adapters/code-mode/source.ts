// A host function's name must be an identifier, and a tool's need not be.

import { RunError } from "../../errors.ts";
import { messageOf } from "../../failures.ts";
import type { CodeModeError } from "./types.ts";

const ORDINARY_NAME = /^(?!__|(?:constructor|prototype|then)$)[A-Za-z_]\w*$/;
const FIRST_FRAME = /^ +at .*\brun\.js:(\d+)(?::(\d+))?\)?$/m;

/** No two tools get the same, and it does not depend on their order. */
export function functionNameOf(toolName: string): string {
  if (ORDINARY_NAME.test(toolName)) return toolName;
  return `$${toolName.replace(/\W/g, (unit) => `$${unit.charCodeAt(0).toString(16)}$`)}`;
}

/** Gives the other tools their real names. It shares the first line, so lines keep their numbers. */
export function preambleFor(toolNames: string[]): string {
  const aliases = toolNames
    .filter((name) => functionNameOf(name) !== name)
    .map((name) => `[${JSON.stringify(name)}]: globalThis.tools.${functionNameOf(name)}`);
  if (aliases.length === 0) return "";
  return `const tools = { __proto__: globalThis.tools, ${aliases.join(", ")} };`;
}

export function withPreamble(preamble: string, code: string): string {
  return preamble === "" ? code : preamble + code.replace(/^\uFEFF?#!/, "//");
}

export function toError(thrown: unknown, preamble = ""): CodeModeError {
  const error = { name: String(Object(thrown).name ?? "Error"), message: messageOf(thrown) };
  const frame = RunError.isInstance(thrown) ? FIRST_FRAME.exec(thrown.stack ?? "") : null;
  if (frame === null) return error;
  const line = Number(frame[1]);
  const column = Number(frame[2]) - (line === 1 ? [...preamble].length : 0);
  return { ...error, line, ...(column > 0 && { column }) };
}
