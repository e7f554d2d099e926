// Reads run-js-v1 that the core has validated. JSON.parse builds the arrays and objects, and their
// references are then replaced in place.

import {
  type Decoding,
  keepIndicesSparse,
  revive,
  type TaggedSlot,
} from "../../../../src/value/format.ts";
import * as constants from "./constants.ts";

const CONSTANTS = new Map([
  [constants.NAN, Number.NaN],
  [constants.INFINITY, Number.POSITIVE_INFINITY],
  [constants.NEGATIVE_INFINITY, Number.NEGATIVE_INFINITY],
  [constants.NEGATIVE_ZERO, -0],
]);

class Decoder implements Decoding {
  readonly #slots: unknown[];
  /** Marks the slots that now hold their value. */
  readonly #isBuilt: Uint8Array;
  #reviving = 0;

  constructor(slots: unknown[]) {
    this.#slots = slots;
    this.#isBuilt = new Uint8Array(slots.length);
  }

  item(reference: number): unknown {
    if (reference < 0) return CONSTANTS.get(reference);
    const slot = this.#slots[reference];
    if (typeof slot !== "object" || slot === null || this.#isBuilt[reference]) return slot;

    this.#isBuilt[reference] = 1;
    if (!Array.isArray(slot)) return this.#fillObject(slot as Record<string, unknown>);
    if (typeof slot[0] !== "string" && slot[0] !== constants.SPARSE_MARKER) {
      return this.#fillArray(slot);
    }
    this.#reviving = reference;
    const value =
      typeof slot[0] === "string" ? this.#tagged(slot as TaggedSlot) : this.#sparse(slot);
    this.#slots[reference] = value;
    return value;
  }

  begin(value: object): void {
    this.#slots[this.#reviving] = value;
  }

  #fillObject(object: Record<string, unknown>): object {
    // Each key is an own property already, so even `__proto__` reaches no setter.
    for (const key of Object.keys(object)) {
      object[key] = this.item(object[key] as number);
    }
    return object;
  }

  #fillArray(array: unknown[]): unknown[] {
    for (let index = 0; index < array.length; index++) {
      const reference = array[index] as number;
      if (reference === constants.HOLE) delete array[index];
      else array[index] = this.item(reference);
    }
    return array;
  }

  #sparse(fields: number[]): unknown[] {
    const array: unknown[] = [];
    keepIndicesSparse(array);
    array.length = fields[1] as number;
    this.begin(array);
    for (let i = 2; i < fields.length; i += 2) {
      array[fields[i] as number] = this.item(fields[i + 1] as number);
    }
    return array;
  }

  #tagged(slot: TaggedSlot): unknown {
    if (slot[0] === "ArrayBuffer") {
      // A copy, since a small Buffer shares its memory with others.
      return new Uint8Array(Buffer.from(slot[1] as string, "base64")).buffer;
    }
    if (slot[0] !== "null") return revive(slot, this);
    const object: Record<string, unknown> = Object.create(null);
    if (slot.some((field) => typeof field === "string" && /^\d/.test(field)))
      keepIndicesSparse(object);
    this.begin(object);
    for (let i = 1; i < slot.length; i += 2) {
      object[slot[i] as string] = this.item(slot[i + 1] as number);
    }
    return object;
  }
}

export function decode(encoded: string): unknown {
  const parsed: unknown[] | number = JSON.parse(encoded);
  return typeof parsed === "number" ? CONSTANTS.get(parsed) : new Decoder(parsed).item(0);
}
