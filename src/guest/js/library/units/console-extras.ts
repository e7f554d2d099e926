// The console methods that do more than print their arguments.

import { formatTable } from "../inspect/table.ts";
import type { InspectOptions } from "./inspect.ts";

type Print = (level: ConsoleLevel, values: unknown[]) => void;

/** The frames of `trace` below and of the stub that calls it. */
const OWN_FRAMES = 2;

const counts = new Map<string, number>();
const startTimes = new Map<string, number>();

export function table(print: Print, data: unknown, columns: unknown): void {
  if (columns !== undefined && !Array.isArray(columns)) {
    throw new TypeError('The "properties" argument must be an instance of Array');
  }
  print("log", [typeof data === "object" && data !== null ? formatTable(data, columns) : data]);
}

export function dir(print: Print, value: unknown, options: InspectOptions | undefined): void {
  print("log", [native.load("inspect").inspect(value, options)]);
}

export function trace(print: Print, values: unknown[]): void {
  const message = native.load("format").format(values);
  const frames = (new Error().stack ?? "").trimEnd().split("\n").slice(OWN_FRAMES);
  print("error", [[message === "" ? "Trace" : `Trace: ${message}`, ...frames].join("\n")]);
}

export function assert(print: Print, holds: unknown, values: unknown[]): void {
  if (holds) return;
  const [first, ...rest] = values;
  if (typeof first === "string") print("warn", [`Assertion failed: ${first}`, ...rest]);
  else print("warn", ["Assertion failed", ...values]);
}

export function count(print: Print, label: unknown): void {
  const name = nameOf(label);
  const total = (counts.get(name) ?? 0) + 1;
  counts.set(name, total);
  print("log", [`${name}: ${total}`]);
}

export function countReset(label: unknown): void {
  counts.delete(nameOf(label));
}

export function time(label: unknown): void {
  const name = nameOf(label);
  if (!startTimes.has(name)) startTimes.set(name, Date.now());
}

export function timeLog(print: Print, label: unknown, values: unknown[]): void {
  const name = nameOf(label);
  const start = startTimes.get(name);
  if (start === undefined) {
    print("warn", [`No such label '${name}'`]);
    return;
  }
  const elapsed = Date.now() - start;
  const duration = elapsed < 1000 ? `${elapsed}ms` : `${(elapsed / 1000).toFixed(3)}s`;
  print("log", ["%s: %s", name, duration, ...values]);
}

export function timeEnd(print: Print, label: unknown): void {
  timeLog(print, label, []);
  startTimes.delete(nameOf(label));
}

function nameOf(label: unknown): string {
  return label === undefined ? "default" : `${label}`;
}
