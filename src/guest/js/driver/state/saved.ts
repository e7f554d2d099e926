// Reads a saved stream a frame at a time. Its entries take several times the memory of what they
// describe, so all of them at once would not fit where the variables did.

import type { Entry, Variable } from "./format.ts";
import { FRAME_TYPES, HEADER, LENGTH_DIGITS, READABLE_HEADERS } from "./format.ts";

interface Frame {
  offset: number;
  length: number;
}

/** An entry mostly needs others that are near it. */
const MAX_PARSED_FRAMES = 4;

export class Saved {
  readonly variables: Variable[];
  readonly #stream: number;
  readonly #bufferFrames: Frame[] = [];
  readonly #entryFrames: Frame[] = [];
  /** The number of each frame's first entry. It is known once the frame before has been parsed. */
  readonly #firstNumbers = [0];
  /** By the frame's index, with the one last used at the end. */
  readonly #parsed = new Map<number, Entry[]>();

  constructor(stream: number) {
    this.#stream = stream;
    if (!READABLE_HEADERS.includes(this.#textOf({ offset: 0, length: HEADER.length }))) {
      throw new Error("the saved state is of an unknown version");
    }
    this.variables = JSON.parse(this.#textOf(this.#findFrames()));
  }

  *entries(): Generator<[number, Entry]> {
    let number = 0;
    for (const index of this.#entryFrames.keys()) {
      for (const entry of this.#parse(index)) yield [number++, entry];
    }
  }

  entry(number: number): Entry {
    const firsts = this.#firstNumbers;
    while ((firsts.at(-1) as number) <= number) this.#parse(firsts.length - 1);
    let [low, high] = [0, firsts.length - 1];
    while (high - low > 1) {
      const middle = (low + high) >> 1;
      if ((firsts[middle] as number) <= number) low = middle;
      else high = middle;
    }
    return this.#parse(low)[number - (firsts[low] as number)] as Entry;
  }

  buffer(number: number): ArrayBuffer {
    return this.#bytesOf(this.#bufferFrames[number] as Frame);
  }

  text(number: number): string {
    return this.#textOf(this.#bufferFrames[number] as Frame);
  }

  /** Returns the last one, which holds the variables. */
  #findFrames(): Frame {
    const headLength = 1 + LENGTH_DIGITS;
    for (let offset = HEADER.length; ; ) {
      const head = this.#textOf({ offset, length: headLength });
      const frame = { offset: offset + headLength, length: Number.parseInt(head.slice(1), 16) };
      if (head[0] === FRAME_TYPES.variables) return frame;
      (head[0] === FRAME_TYPES.bytes ? this.#bufferFrames : this.#entryFrames).push(frame);
      offset = frame.offset + frame.length;
    }
  }

  #parse(index: number): Entry[] {
    const frame = this.#entryFrames[index] as Frame;
    const entries: Entry[] = this.#parsed.get(index) ?? JSON.parse(this.#textOf(frame));
    this.#firstNumbers[index + 1] = (this.#firstNumbers[index] as number) + entries.length;
    this.#parsed.delete(index);
    this.#parsed.set(index, entries);
    if (this.#parsed.size > MAX_PARSED_FRAMES) {
      this.#parsed.delete(this.#parsed.keys().next().value as number);
    }
    return entries;
  }

  #bytesOf({ offset, length }: Frame): ArrayBuffer {
    native.seek(this.#stream, offset);
    const bytes = native.read(this.#stream, length);
    if (bytes.byteLength < length) throw new Error("the saved state is cut short");
    return bytes;
  }

  #textOf(frame: Frame): string {
    return native.decodeUtf8(this.#bytesOf(frame), 0, frame.length) ?? "";
  }
}
