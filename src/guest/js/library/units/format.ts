// Node's util.format. The inspector is a separate unit, loaded only for values that need it.

import { isObject } from "../shared/objects.ts";
import type { InspectOptions } from "./inspect.ts";

const SPECIFIERS: Record<string, (value: unknown) => string> = {
  "%s": formatString,
  "%d": (value) => formatNumeric(value, Number),
  "%i": (value) => formatNumeric(value, (text) => Number.parseInt(text as string, 10)),
  "%f": (value) => inspect(typeof value === "symbol" ? NaN : Number.parseFloat(value as string)),
  "%j": formatJson,
  "%o": (value) => inspect(value, { depth: 4 }),
  "%O": (value) => inspect(value),
  "%c": () => "",
};

const CONVERSIONS = ["toString", Symbol.toPrimitive];
const BUILT_IN_OWNERS = [Object, Array, Error, Date, RegExp, Number, String, Boolean, BigInt].map(
  (type): object => type.prototype,
);

export function format(values: unknown[]): string {
  const template = values[0];
  if (typeof template !== "string" || values.length === 1) return values.map(show).join(" ");

  let used = 1;
  const filled = template.replace(/%[sdifjoOc%]/g, (specifier) => {
    const formatter = SPECIFIERS[specifier];
    if (formatter === undefined) return "%";
    return used < values.length ? formatter(values[used++]) : specifier;
  });
  return [filled, ...values.slice(used).map(show)].join(" ");
}

function show(value: unknown): string {
  return typeof value === "string" ? value : inspect(value);
}

function inspect(value: unknown, options?: InspectOptions): string {
  if (isObject(value) || typeof value === "string") {
    return native.load("inspect").inspect(value, options);
  }
  if (typeof value === "bigint") return `${value}n`;
  return Object.is(value, -0) ? "-0" : String(value);
}

function formatString(value: unknown): string {
  if (!isObject(value)) return show(value);
  const usesToString = typeof value === "function" || definesItsOwnText(value);
  return usesToString ? String(value) : inspect(value, { depth: 0 });
}

/** Whether the conversion to a string is anything other than a language built-in's. */
function definesItsOwnText(value: object): boolean {
  let owner: object | null = value;
  while (owner !== null && !CONVERSIONS.some((key) => Object.hasOwn(owner as object, key))) {
    owner = Object.getPrototypeOf(owner);
  }
  return owner !== null && !BUILT_IN_OWNERS.includes(owner);
}

function formatNumeric(value: unknown, convert: (value: unknown) => number): string {
  if (typeof value === "bigint") return inspect(value);
  return inspect(typeof value === "symbol" ? NaN : convert(value));
}

function formatJson(value: unknown): string {
  try {
    return `${JSON.stringify(value)}`;
  } catch (error) {
    if (error instanceof TypeError && error.message.includes("circular")) return "[Circular]";
    throw error;
  }
}
