import { isObject } from "../shared/objects.ts";

export type Source = Iterator<unknown>;

/** What a lazy iterator method returns. A generator does the work and closes the sources. */
export class Helper<Item> extends Iterator<Item> {
  readonly #sources: Source[];
  readonly #results: Generator<Item>;
  #started = false;

  constructor(sources: Source[], results: Generator<Item>) {
    super();
    this.#sources = sources;
    this.#results = results;
  }

  next(): IteratorResult<Item> {
    this.#started = true;
    return this.#results.next();
  }

  override return(): IteratorResult<Item> {
    const result = this.#results.return(undefined);
    // A generator that is closed before its first step runs no cleanup.
    if (!this.#started) {
      this.#started = true;
      for (const source of this.#sources.toReversed()) source.return?.();
    }
    return result;
  }
}

// Like the engine's own iterators, helpers have a tag and no class of their own.
Reflect.deleteProperty(Helper.prototype, "constructor");
Object.defineProperty(Helper.prototype, Symbol.toStringTag, { value: "Iterator Helper" });

/** Lets `for...of` drive an iterator that may not be iterable itself. */
export function iterate(source: Source): Iterable<unknown> {
  return { [Symbol.iterator]: () => source };
}

/** Takes an iterable or an iterator, but not a string. */
export function open(input: unknown): Source {
  const iterable = requireObject(input) as Partial<Iterable<unknown>>;
  return iterable[Symbol.iterator]?.() ?? (input as Source);
}

export function requireObject<Value>(value: Value): Value {
  if (!isObject(value)) throw new TypeError("not an object");
  return value;
}
