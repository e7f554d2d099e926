// A cell's standard streams.

import { decoded, encoded } from "./encodings.ts";

export const STDIN = 0;
const STDOUT = 1;
const STDERR = 2;

/** All that is left of the input once a line has been asked for, and how far it has been read. */
let input: { text: string; offset: number } | undefined;

export function resetInput(): void {
  input = undefined;
}

/** Without its ending. Null at the end of the input. */
export function readLine(): string | null {
  input ??= { text: decoded(native.read(STDIN), "utf8") as string, offset: 0 };
  const { text, offset } = input;
  if (offset >= text.length) return null;
  const found = text.indexOf("\n", offset);
  const end = found < 0 ? text.length : found;
  input.offset = end + 1;
  return text.slice(offset, text[end - 1] === "\r" ? end - 1 : end);
}

export function readRestOfInput(): ArrayBuffer {
  if (input === undefined) return native.read(STDIN);
  const rest = input.text.slice(input.offset);
  input = undefined;
  return encoded(rest);
}

export function print(level: ConsoleLevel, text: string): void {
  native.write(level === "warn" || level === "error" ? STDERR : STDOUT, `${text.toWellFormed()}\n`);
}

const writerTo = (descriptor: number) => ({
  write(data: unknown): void {
    native.write(descriptor, encoded(data));
  },
});

export const process = {
  cwd: () => "/sandbox",
  env: {},
  stdout: writerTo(STDOUT),
  stderr: writerTo(STDERR),
};
