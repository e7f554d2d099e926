import { printable } from "./text.ts";
import type { ConsoleEntry } from "./types.ts";

/** Where a program's console goes without `onConsole`. */
export function writeToProcess({ level, text }: ConsoleEntry): void {
  const stream = level === "error" || level === "warn" ? process.stderr : process.stdout;
  stream.write(`${printable(text)}\n`, (error) => {
    // The stream is about to emit it, and a program must not crash the application by printing.
    if (error && stream.listenerCount("error") === 0) stream.once("error", () => {});
  });
}
