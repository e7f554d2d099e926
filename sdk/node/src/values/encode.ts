// Writes run-js-v1. The slots are built as plain data, so that JSON.stringify writes the text.

import {
  classOf,
  type Flattened,
  flatten,
  flattenOwnProto,
  MAX_DEPTH,
  refusalOf,
} from "../../../../src/value/format.ts";
import type { Encoded } from "../native.ts";
import * as constants from "./constants.ts";

/** From this length, the core escapes a string several times faster than JSON.stringify. */
const LONG_STRING = 8192;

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

/** A slot whose items still stand where their references will. */
interface Container {
  fields: object;
  /** Where the items are. Without it, they are the whole of an array. */
  places: PropertyKey[] | undefined;
  written: number;
}

function container(fields: object, places?: PropertyKey[]): Container {
  return { fields, places, written: 0 };
}

function pairsAfter(head: unknown[], pairs: [unknown, unknown][]): Container {
  const fields = [...head];
  const places = pairs.map(([key, item]) => fields.push(key, item) - 1);
  return container(fields, places);
}

function tagged([tag, items, ...literals]: Flattened): Container {
  const places = items.map((_, index) => index + 1);
  return container([tag, ...items, ...literals], places);
}

function arrayWithHoles(array: unknown[]): Container {
  const indices = presentIndices(array);
  if (isShorterWithIndices(array.length, indices.length)) {
    const pairs = indices.map((index): [number, unknown] => [index, array[index]]);
    return pairsAfter([constants.SPARSE_MARKER, array.length], pairs);
  }
  const fields = new Array<unknown>(array.length).fill(constants.HOLE);
  for (const index of indices) {
    fields[index] = array[index];
  }
  return container(fields, indices);
}

function openArray(array: unknown[]): Container {
  const items: unknown[] = [];
  for (let index = 0; index < array.length; index++) {
    const item = array[index];
    if (item === undefined && !(index in array)) return arrayWithHoles(array);
    items.push(item);
  }
  return container(items);
}

function openInstance(object: object): Container | undefined {
  if (classOf(object) === "ArrayBuffer") {
    return tagged(["ArrayBuffer", [], Buffer.from(object as ArrayBuffer).toString("base64")]);
  }
  // A small Buffer is a view of a pool, whose other bytes belong to the rest of the application.
  const parts = flatten(Buffer.isBuffer(object) ? new Uint8Array(object) : object);
  return parts && tagged(parts);
}

function open(object: object): Container {
  if (Array.isArray(object)) return openArray(object);
  const prototype = Object.getPrototypeOf(object);
  if (prototype !== Object.prototype && prototype !== null) {
    const instance = openInstance(object);
    if (instance !== undefined) return instance;
    // Another realm's plain objects pass.
    if (Object.getPrototypeOf(prototype) !== null) refuse(refusalOf(object));
  }
  for (const symbol of Object.getOwnPropertySymbols(object)) {
    if (Object.prototype.propertyIsEnumerable.call(object, symbol)) {
      refuse("POJOs with symbolic keys");
    }
  }
  if (Object.hasOwn(object, "__proto__")) return tagged(flattenOwnProto(object));
  if (prototype === null) return pairsAfter(["null"], Object.entries(object));
  const members = { ...object };
  return container(members, Object.keys(members));
}

/** Numbers the slots depth first. It keeps its own stack, since the caller's may be nearly full. */
class Encoder {
  readonly slots: unknown[] = [];
  readonly longStrings: number[] = [];
  readonly #known = new Map<unknown, number>();
  readonly #open: Container[] = [];

  write(root: unknown): number {
    const reference = this.#referenceTo(root);
    for (let top = this.#open.at(-1); top !== undefined; top = this.#open.at(-1)) {
      const fields = top.fields as Record<PropertyKey, unknown> & unknown[];
      if (top.written === (top.places ?? fields).length) {
        this.#open.pop();
        continue;
      }
      if (this.#open.length > MAX_DEPTH) {
        throw new TypeError(`the value is nested more than ${MAX_DEPTH} levels deep`);
      }
      const place = top.places?.[top.written] ?? top.written;
      top.written++;
      fields[place] = this.#referenceTo(fields[place]);
    }
    return reference;
  }

  #referenceTo(value: unknown): number {
    if (value === undefined) return constants.UNDEFINED;
    const known = (typeof value === "number" && constantFor(value)) || this.#known.get(value);
    if (known !== undefined) return known;
    this.#known.set(value, this.slots.length);
    return this.slots.push(this.#slotFor(value)) - 1;
  }

  #slotFor(value: unknown): unknown {
    if (typeof value === "function") refuse("a function");
    if (typeof value === "symbol") refuse("a Symbol primitive");
    if (typeof value === "bigint") return ["BigInt", String(value)];
    // A lone surrogate would not survive the way there.
    if (typeof value === "string" && value.length >= LONG_STRING && value.isWellFormed()) {
      this.longStrings.push(this.slots.length);
    }
    if (typeof value !== "object" || value === null) return value;
    const opened = open(value);
    this.#open.push(opened);
    return opened.fields;
  }
}

function toJson(slots: unknown[]): string {
  let text = JSON.stringify(slots);
  for (const [character, escaped] of SCRIPT_UNSAFE) {
    if (text.includes(character)) text = text.replaceAll(character, escaped);
  }
  return text;
}

/** Throws a TypeError for a value that cannot cross. */
export function encode(value: unknown): Encoded {
  const encoder = new Encoder();
  const root = encoder.write(value);
  if (root < 0) return String(root);
  const { slots, longStrings } = encoder;
  if (longStrings.length === 0) return toJson(slots);

  const parts: string[] = [];
  let next = 0;
  for (const at of longStrings) {
    parts.push(toJson(slots.slice(next, at)), slots[at] as string);
    next = at + 1;
  }
  return [...parts, toJson(slots.slice(next))];
}
