// A tool may return anything, and the encoder takes only data. This makes data of all that a reader
// of the value would see, so that nothing passes the filter unseen.

import { classOf, MAX_DEPTH } from "../../../../src/value/format.ts";

const ENCODED_AS_THEY_ARE = new Set([
  "ArrayBuffer",
  "BigInt",
  "Boolean",
  "Date",
  "Number",
  "RegExp",
  "String",
]);

/** What these hold arrives later, or can be read only once. */
const UNREADABLE = new Set(["Blob", "File", "Generator", "Promise", "Request", "Response"]);

type Members = Record<string, unknown>;

class Copier {
  readonly #copies = new Map<object, unknown>();
  #depth = 0;

  copy(value: unknown): unknown {
    if (typeof value === "function" || typeof value === "symbol") return undefined;
    if (typeof value !== "object" || value === null) return value;
    if (this.#copies.has(value)) return this.#copies.get(value);
    if (++this.#depth > MAX_DEPTH) {
      throw new TypeError(`The output is nested more than ${MAX_DEPTH} levels deep.`);
    }
    const copy = this.#copyObject(value);
    this.#depth--;
    return copy;
  }

  #copyObject(value: object): unknown {
    const name = classOf(value);
    if (ArrayBuffer.isView(value) || ENCODED_AS_THEY_ARE.has(name)) return value;
    if (UNREADABLE.has(name) || Symbol.asyncIterator in value) {
      throw new TypeError(`The output filter cannot read a ${name}. Return what it holds instead.`);
    }
    if (Array.isArray(value)) return this.#withMembers(value, new Array(value.length));
    if (name === "Map") return this.#copyMap(value as Map<unknown, unknown>);
    if (name === "Set") return this.#copySet(value as Set<unknown>);
    if (name === "Error" || value instanceof Error) return this.#copyError(value as Error);

    const { toJSON } = value as Members;
    const json: unknown = typeof toJSON === "function" ? toJSON.call(value, "") : value;
    if (json !== value) {
      // So that a cycle through toJSON ends.
      this.#copies.set(value, undefined);
      return this.#remember(value, this.copy(json));
    }
    if (name === "Headers" || name === "URLSearchParams" || name === "FormData") {
      return this.#copyMap(value as Iterable<[unknown, unknown]>);
    }
    return this.#withMembers(
      value,
      Object.getPrototypeOf(value) === null ? Object.create(null) : {},
    );
  }

  #remember<Copy>(value: object, copy: Copy): Copy {
    this.#copies.set(value, copy);
    return copy;
  }

  #withMembers(value: object, copy: object, keys = Object.keys(value)): object {
    this.#remember(value, copy);
    for (const key of keys) {
      const member = this.copy((value as Members)[key]);
      if (key === "__proto__")
        Object.defineProperty(copy, key, { value: member, enumerable: true });
      else (copy as Members)[key] = member;
    }
    return copy;
  }

  #copyMap(entries: Iterable<[unknown, unknown]>): Map<unknown, unknown> {
    const copy = this.#remember(entries, new Map());
    const isMap = classOf(entries) === "Map";
    for (const [key, item] of entries) {
      // The others can hold one key several times.
      const isRepeat = !isMap && copy.has(key);
      copy.set(this.copy(key), isRepeat ? `${copy.get(key)}, ${item}` : this.copy(item));
    }
    return copy;
  }

  #copySet(set: Set<unknown>): Set<unknown> {
    const copy = this.#remember(set, new Set());
    for (const item of set) copy.add(this.copy(item));
    return copy;
  }

  /** The encoding of an Error has no room for other members, so one that has some is an object. */
  #copyError(error: Error): object {
    const standard = ["name", "message", "cause", "errors"].filter((key) => key in error);
    const others = Object.keys(error).filter((key) => !standard.includes(key));
    const isAggregate = error instanceof AggregateError;
    if (others.length > 0 || isAggregate !== "errors" in error) {
      return this.#withMembers(error, {}, [...standard, ...others]);
    }
    return this.#withMembers(error, isAggregate ? new AggregateError([]) : new Error(), standard);
  }
}

/** Instances of classes become their JSON form. Dates, Maps, bytes, sharing and cycles stay. */
export function encodable(value: unknown): unknown {
  return new Copier().copy(value);
}
