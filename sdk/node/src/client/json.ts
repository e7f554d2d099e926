// Values for the routes that take plain JSON.

import { classOf } from "../../../../src/value/format.ts";
import { messageOf } from "../failures.ts";

const KEPT_CLASSES = new Set(["Object", "Array", "String", "Number", "Boolean"]);

/** JSON.stringify would write a Map as {} and NaN as null, without a word. */
function refuseLoss(this: Record<string, unknown>, key: string, value: unknown): unknown {
  const refuse = (what: string) => {
    throw new TypeError(key === "" ? `it is ${what}` : `"${key}" is ${what}`);
  };
  if (typeof value === "number" && !Number.isFinite(value)) refuse(String(value));
  if (["bigint", "function", "symbol"].includes(typeof value)) refuse(`a ${typeof value}`);
  if (typeof value !== "object" || value === null) return value;
  // A Buffer has turned itself into a list of numbers by now.
  if (ArrayBuffer.isView(this[key])) refuse("bytes");
  if (Symbol.asyncIterator in value) refuse("a stream");
  if (!KEPT_CLASSES.has(classOf(value))) refuse(`of the class ${classOf(value)}`);
  return value;
}

/** A copy as JSON has it, in which a Date is text. `subject` starts the TypeError's message. */
export function asJson<Value>(subject: string, value: Value): Value {
  if (value === undefined) return value;
  try {
    return JSON.parse(JSON.stringify(value, refuseLoss));
  } catch (problem) {
    throw new TypeError(`${subject} must be plain JSON to go to a server: ${messageOf(problem)}.`);
  }
}
