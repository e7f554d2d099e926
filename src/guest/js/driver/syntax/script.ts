import { type Position, type Program, parse } from "acorn";

/** JavaScript that is about to be evaluated. */
export class Script {
  readonly file: string;
  readonly code: string;
  readonly program: Program;
  /** Lookups come in the order of the text, so each goes on from the last. */
  #known = { offset: 0, line: 1, lineStart: 0 };

  constructor(file: string, code: string) {
    this.file = file;
    this.code = code;
    this.program = parse(code, {
      ecmaVersion: "latest",
      allowAwaitOutsideFunction: true,
      preserveParens: true,
    });
  }

  /** Lines count from 1, and columns from 0. */
  positionOf(offset: number): Position {
    let { line, lineStart, offset: at } = this.#known;
    for (; at < offset; at++) {
      if (this.code[at] !== "\n") continue;
      line++;
      lineStart = at + 1;
    }
    for (; lineStart > offset; line--) {
      lineStart = lineStart < 2 ? 0 : this.code.lastIndexOf("\n", lineStart - 2) + 1;
    }
    this.#known = { offset, line, lineStart };
    return { line, column: offset - lineStart };
  }
}

export interface Edit {
  start: number;
  end: number;
  text: string;
}

export const insertion = (at: number, text: string): Edit => ({ start: at, end: at, text });

/** The edits are in order. Each keeps the line breaks of what it replaces, so no line moves. */
export function edited(code: string, edits: Edit[], from = 0, to = code.length): string {
  const pieces: string[] = [];
  let done = from;
  for (const { start, end, text } of edits) {
    pieces.push(code.slice(done, start), text, code.slice(start, end).replace(/[^\n]+/g, ""));
    done = end;
  }
  pieces.push(code.slice(done, to));
  return pieces.join("");
}
