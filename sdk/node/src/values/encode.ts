// Writes run-js-v1. The slots are built as plain data, so that JSON.stringify writes the text.

import {
  classOf,
  type Flattened,
  flatten,
  flattenOwnProto,
  MAX_DEPTH,
} from "../../../../src/value/format.ts";
import * as constants from "./constants.ts";

const SCRIPT_UNSAFE = [
  ["<", "\\u003C"],
  ["\u2028", "\\u2028"],
  ["\u2029", "\\u2029"],
] as const;

function constantFor(number: number): number | undefined {
  if (Number.isFinite(number)) return Object.is(number, -0) ? constants.NEGATIVE_ZERO : undefined;
  if (Number.isNaN(number)) return constants.NAN;
  return number > 0 ? constants.INFINITY : constants.NEGATIVE_INFINITY;
}

function refuse(what: string): never {
  throw new TypeError(`Cannot stringify ${what}`);
}

function presentIndices(array: unknown[]): number[] {
  const isIndex = (key: string) => key === String(Number(key) >>> 0) && Number(key) < array.length;
  return Object.keys(array).filter(isIndex).map(Number);
}

/** The format's rule for choosing between holes and indices: it estimates the length of each. */
function isShorterWithIndices(length: number, present: number): boolean {
  const digits = String(length).length;
  return (length - present) * 3 > 4 + digits + present * (digits + 1);
}

class Encoder {
  readonly slots: unknown[] = [];
  readonly #known = new Map<unknown, number>();

  /** `depth` is the number of containers around the value. */
  write(value: unknown, depth: number): number {
    if (depth > MAX_DEPTH) {
      throw new TypeError(`the value is nested more than ${MAX_DEPTH} levels deep`);
    }
    if (value === undefined) return constants.UNDEFINED;
    const known = (typeof value === "number" && constantFor(value)) || this.#known.get(value);
    if (known !== undefined) return known;

    const slot = this.slots.push(value) - 1;
    this.#known.set(value, slot);
    if (typeof value === "object" && value !== null) {
      this.slots[slot] = this.#contents(value, depth + 1);
    } else if (typeof value === "bigint") {
      this.slots[slot] = ["BigInt", String(value)];
    } else if (typeof value === "function") {
      refuse("a function");
    } else if (typeof value === "symbol") {
      refuse("a Symbol primitive");
    }
    return slot;
  }

  #contents(object: object, depth: number): unknown {
    if (Array.isArray(object)) return this.#array(object, depth);
    const prototype = Object.getPrototypeOf(object);
    if (prototype !== Object.prototype && prototype !== null) {
      if (classOf(object) === "ArrayBuffer") {
        return ["ArrayBuffer", Buffer.from(object as ArrayBuffer).toString("base64")];
      }
      const parts = flatten(object);
      if (parts !== undefined) return this.#tagged(parts, depth);
      // Another realm's plain objects pass.
      if (Object.getPrototypeOf(prototype) !== null) refuse("arbitrary non-POJOs");
    }
    for (const symbol of Object.getOwnPropertySymbols(object)) {
      if (Object.prototype.propertyIsEnumerable.call(object, symbol)) {
        refuse("POJOs with symbolic keys");
      }
    }
    if (Object.hasOwn(object, "__proto__")) return this.#tagged(flattenOwnProto(object), depth);
    return prototype === null ? this.#bareObject(object, depth) : this.#object(object, depth);
  }

  #object(object: object, depth: number): object {
    const members: Record<string, unknown> = { ...object };
    for (const key of Object.keys(members)) {
      members[key] = this.write(members[key], depth);
    }
    return members;
  }

  #bareObject(object: object, depth: number): unknown[] {
    const fields: unknown[] = ["null"];
    for (const [key, member] of Object.entries(object)) {
      fields.push(key, this.write(member, depth));
    }
    return fields;
  }

  #array(array: unknown[], depth: number): number[] {
    const references: number[] = [];
    for (let index = 0; index < array.length; index++) {
      const item = array[index];
      if (item === undefined && !(index in array))
        return this.#arrayWithHoles(array, references, depth);
      references.push(this.write(item, depth));
    }
    return references;
  }

  /** `written` has the items before the first hole. */
  #arrayWithHoles(array: unknown[], written: number[], depth: number): number[] {
    const items = presentIndices(array).map((index) => ({
      index,
      reference: written[index] ?? this.write(array[index], depth),
    }));
    if (isShorterWithIndices(array.length, items.length)) {
      const pairs = items.flatMap(({ index, reference }) => [index, reference]);
      return [constants.SPARSE_MARKER, array.length].concat(pairs);
    }
    const references = new Array<number>(array.length).fill(constants.HOLE);
    for (const { index, reference } of items) {
      references[index] = reference;
    }
    return references;
  }

  #tagged([tag, items, ...literals]: Flattened, depth: number): unknown[] {
    const fields: unknown[] = [tag];
    for (const item of items) {
      fields.push(this.write(item, depth));
    }
    return fields.concat(literals);
  }
}

/** Throws a TypeError for a value that cannot cross. */
export function encode(value: unknown): string {
  const encoder = new Encoder();
  const root = encoder.write(value, 0);
  if (root < 0) return String(root);
  let text = JSON.stringify(encoder.slots);
  for (const [character, escaped] of SCRIPT_UNSAFE) {
    if (text.includes(character)) text = text.replaceAll(character, escaped);
  }
  return text;
}
