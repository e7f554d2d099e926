// Numbers what is to be saved, and writes its entries in that order, a few at a time. So neither
// the depth nor the size of an object matters.

import { type Entry, FRAME_TYPES, type Value, writeFrame } from "./format.ts";

/** A longer string gets an entry, so that it is written once however often it is used. */
const MAX_INLINE_LENGTH = 256;
/** These bound the memory that writing and reading need. A Map's parts come in pairs. */
const ITEMS_PER_ENTRY = 1000;
const VALUES_PER_FRAME = 4000;

/** A Map would take -0 for 0. */
export const MINUS_ZERO = Symbol();

type Adder<Item> = (entry: Entry, items: Item[], isLast: boolean) => void;

export class Queue {
  readonly #stream: number;
  readonly #entryOf: (subject: unknown) => Entry;
  /** Each entry's subject. Those from `#written` on are waiting. */
  readonly #subjects: unknown[] = [];
  readonly #numbers = new Map<unknown, number>();
  /** By number, the waiting entries that have no subject of their own. */
  readonly #continuations = new Map<number, () => Entry>();
  #written = 0;
  #buffersWritten = 0;
  #frame: Entry[] = [];
  #valuesInFrame = 0;

  constructor(stream: number, entryOf: (subject: unknown) => Entry) {
    this.#stream = stream;
    this.#entryOf = entryOf;
  }

  readonly valueOf = (value: unknown): Value => {
    this.#valuesInFrame++;
    if (value === null || typeof value === "boolean") return value;
    if (typeof value === "string" && value.length <= MAX_INLINE_LENGTH) return value;
    const subject = value === 0 && 1 / value < 0 ? MINUS_ZERO : value;
    if (Number.isFinite(subject)) return subject as number;
    let number = this.#numbers.get(subject);
    if (number === undefined) {
      number = this.#subjects.push(subject) - 1;
      this.#numbers.set(subject, number);
    }
    return [number];
  };

  /** Has `add` put the first items in the entry at hand, and the rest in ones that continue it. */
  spread<Item>(entry: Entry, items: Item[], add: Adder<Item>, from = 0): Entry {
    const to = from + ITEMS_PER_ENTRY;
    const isLast = to >= items.length;
    add(entry, isLast && from === 0 ? items : items.slice(from, to), isLast);
    if (isLast) return entry;
    const next = { kind: entry.kind, continues: entry.continues ?? this.#written };
    const number = this.#subjects.push(undefined) - 1;
    this.#continuations.set(number, () => this.spread(next, items, add, to));
    return entry;
  }

  /** Returns the frame's number among those of bytes. */
  writeBytes(bytes: object): number {
    writeFrame(this.#stream, FRAME_TYPES.bytes, bytes);
    return this.#buffersWritten++;
  }

  drain(): void {
    for (; this.#written < this.#subjects.length; this.#written++) {
      const subject = this.#subjects[this.#written];
      const continuation = this.#continuations.get(this.#written);
      if (continuation !== undefined) this.#continuations.delete(this.#written);
      this.#frame.push(continuation?.() ?? this.#entryOf(subject));
      this.#valuesInFrame += typeof subject === "string" ? subject.length / MAX_INLINE_LENGTH : 1;
      if (this.#valuesInFrame >= VALUES_PER_FRAME) this.flush();
    }
  }

  flush(): void {
    writeFrame(this.#stream, FRAME_TYPES.entries, this.#frame);
    this.#frame = [];
    this.#valuesInFrame = 0;
  }
}
