import { enumerableKeys } from "../shared/objects.ts";
import type { Context, Shape } from "./context.ts";
import { type Names, titleOf } from "./names.ts";

const FRAME = "    at ";

export function errorShape(error: Error, names: Names, context: Context): Shape {
  const text = describe(error, names);
  const isInText = (key: string | symbol) =>
    (key === "name" || key === "message" || key === "stack") &&
    typeof error[key] === "string" &&
    text.includes(error[key].trimEnd());
  const keys = enumerableKeys(error).filter((key) => !isInText(key));
  for (const key of ["cause", "errors"]) {
    if (Object.hasOwn(error, key) && !keys.includes(key)) keys.push(key);
  }
  const title = text.includes(`\n${FRAME}`) ? text : `[${text}]`;
  const indented = title.replaceAll("\n", `\n${" ".repeat(context.indent)}`);
  return { title: indented, standsAlone: true, keys };
}

/** The engine's `stack` holds only frames. One that holds more was assigned, and is kept. */
function describe(error: Error, names: Names): string {
  const stack = typeof error.stack === "string" ? error.stack.trimEnd() : "";
  if (stack !== "" && !stack.startsWith(FRAME)) return stack;
  const header = [displayName(error, names), String(error.message ?? "")].filter(Boolean);
  // The runtime's own frames have no location.
  const frames = stack.split("\n").filter((frame) => frame.endsWith(")"));
  return [header.join(": "), ...frames].join("\n");
}

/** A subclass that sets no name of its own is still shown by its class. */
function displayName(error: Error, names: Names): string {
  const name = String(error.name ?? "Error");
  if (!name.endsWith("Error") || names.type === "Error") return name;
  const type = titleOf(names, "Error");
  return type.includes(name) ? type : `${type} [${name}]`;
}
