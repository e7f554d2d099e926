import { defineBuiltIns } from "./define.ts";

const GROUP_INDENT = "  ";

let indent = "";

function print(level: ConsoleLevel, text: string): void {
  native.print(level, indent === "" ? text : indent + text.replaceAll("\n", `\n${indent}`));
}

function printsAsItself(value: unknown): boolean {
  return typeof value === "string" || (typeof value === "number" && !Object.is(value, -0));
}

function printValues(level: ConsoleLevel, values: unknown[]): void {
  const first = values[0];
  const hasSpecifiers = values.length > 1 && typeof first === "string" && first.includes("%");
  const isPlain = !hasSpecifiers && values.every(printsAsItself);
  print(level, isPlain ? values.join(" ") : native.load("format").format(values));
}

function group(...label: unknown[]): void {
  if (label.length > 0) printValues("log", label);
  indent += GROUP_INDENT;
}

function groupEnd(): void {
  indent = indent.slice(GROUP_INDENT.length);
}

export function installConsole(): void {
  const extras = () => native.load("console-extras");
  const console = {
    log: (...values: unknown[]) => printValues("log", values),
    info: (...values: unknown[]) => printValues("info", values),
    debug: (...values: unknown[]) => printValues("debug", values),
    warn: (...values: unknown[]) => printValues("warn", values),
    error: (...values: unknown[]) => printValues("error", values),
    group,
    groupCollapsed: group,
    groupEnd,
    table: (data: unknown, columns?: unknown) => extras().table(printValues, data, columns),
    dir: (value: unknown, options?: object) => extras().dir(printValues, value, options),
    trace: (...values: unknown[]) => extras().trace(printValues, values),
    assert: (holds: unknown, ...values: unknown[]) => extras().assert(printValues, holds, values),
    count: (label?: unknown) => extras().count(printValues, label),
    countReset: (label?: unknown) => extras().countReset(label),
    time: (label?: unknown) => extras().time(label),
    timeLog: (label?: unknown, ...values: unknown[]) =>
      extras().timeLog(printValues, label, values),
    timeEnd: (label?: unknown) => extras().timeEnd(printValues, label),
  };
  defineBuiltIns(globalThis, { console });
}
