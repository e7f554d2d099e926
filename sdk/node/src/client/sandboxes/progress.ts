// What a transfer shows when nobody listens to its progress.

import { printable } from "../../text.ts";
import type { Progress } from "./types.ts";

const MIB = 1024 * 1024;
const LARGE_BYTES = 8 * MIB;
const REDRAW_MS = 100;
const CLEAR_LINE = "\r\x1b[K";

/** One line on a terminal, for a large transfer. It is gone afterwards. */
export class ProgressLine {
  readonly #title: string;
  #drawnAt: number | undefined;

  constructor(title: string) {
    this.#title = printable(title);
  }

  draw({ bytes, totalBytes }: Progress): void {
    if (!process.stderr.isTTY || (totalBytes ?? bytes) < LARGE_BYTES) return;
    if (this.#drawnAt !== undefined && Date.now() - this.#drawnAt < REDRAW_MS) return;
    this.#drawnAt = Date.now();
    const total = totalBytes === undefined ? "" : ` of ${(totalBytes / MIB).toFixed(1)}`;
    process.stderr.write(`${CLEAR_LINE}${this.#title}: ${(bytes / MIB).toFixed(1)}${total} MiB`);
  }

  erase(): void {
    if (this.#drawnAt !== undefined) process.stderr.write(CLEAR_LINE);
  }
}
