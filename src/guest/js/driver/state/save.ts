// Writes all that the variables lead to. It reads properties by their descriptors, so it runs none
// of the user's code, and it keeps a queue, so depth does not matter.

import { isObject } from "../../library/shared/objects.ts";
import { type Origin, originOf, type Recipe } from "../syntax/recipes.ts";
import { toolNames } from "../tools.ts";
import { constants, variables } from "../variables.ts";
import { pathOfBuiltIn } from "./built-ins.ts";
import * as format from "./format.ts";
import { type Entry, FRAME_TYPES, type Value, writeFrame } from "./format.ts";
import { fieldsOf, rebuiltOrigins } from "./functions.ts";
import { KINDS, kindOf, LIBRARY_KINDS } from "./kinds.ts";
import { placeholderReasons } from "./lost.ts";

/** A longer string gets an entry, so that it is written once however often it is used. */
const MAX_INLINE_LENGTH = 256;
const ENTRIES_PER_FRAME = 1000;
/** A Map would take it for 0. */
const MINUS_ZERO = Symbol();

const { getOwnPropertyDescriptor, getPrototypeOf } = Object;
const lost = (reason: string): Entry => ({ kind: "lost", detail: reason });

export function save(stream: number): void {
  native.write(stream, format.HEADER);
  const writer = new Writer(stream);
  const saved = variables().map(([name, property]): format.Variable => {
    const value = writer.valueOf(contentOf(property));
    // Now, so that a class is met before the later variables that hold its methods.
    writer.writeQueued();
    return { name, value, flags: flagsOf(property), isConstant: constants.has(name) };
  });
  writer.flush();
  writeFrame(stream, FRAME_TYPES.variables, saved);
}

function contentOf(property: PropertyDescriptor): unknown {
  return "value" in property ? property.value : [property.get, property.set];
}

function flagsOf(property: PropertyDescriptor): number {
  return (
    (property.writable ? format.WRITABLE : 0) |
    (property.enumerable ? format.ENUMERABLE : 0) |
    (property.configurable ? format.CONFIGURABLE : 0) |
    ("value" in property ? 0 : format.ACCESSOR)
  );
}

function ownValue(object: object, key: PropertyKey): unknown {
  return getOwnPropertyDescriptor(object, key)?.value;
}

function findOrigin(value: unknown): Origin | undefined {
  if (typeof value !== "function" || kindOf(value) === "Proxy") return undefined;
  return rebuiltOrigins.get(value) ?? originOf(value);
}

/** Such as "Promise" or "Generator". */
function tagOf(object: object | null): string {
  if (object === null || kindOf(object) === "Proxy") return "built-in";
  const tag = ownValue(object, Symbol.toStringTag);
  return typeof tag === "string" ? tag : tagOf(getPrototypeOf(object));
}

class Writer {
  readonly #stream: number;
  /** Each entry's subject. Those from `#written` on are the queue. */
  readonly #subjects: unknown[] = [];
  readonly #numbers = new Map<unknown, number>();
  readonly #recipes = new Set<unknown>();
  /** Where each method of the classes met so far comes to be when its class is rebuilt. */
  readonly #members = new Map<unknown, { holder: object; key: PropertyKey; role: string }>();
  #written = 0;
  #buffersWritten = 0;
  #frame: Entry[] = [];

  constructor(stream: number) {
    this.#stream = stream;
  }

  readonly valueOf = (value: unknown): Value => {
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

  writeQueued(): void {
    while (this.#written < this.#subjects.length) {
      const subject = this.#subjects[this.#written++];
      this.#frame.push(this.#entryOf(subject));
      if (this.#frame.length === ENTRIES_PER_FRAME) this.flush();
    }
  }

  flush(): void {
    writeFrame(this.#stream, FRAME_TYPES.entries, this.#frame);
    this.#frame = [];
  }

  #entryOf(subject: unknown): Entry {
    if (pathOfBuiltIn.has(subject)) return { kind: "builtIn", detail: pathOfBuiltIn.get(subject) };
    if (isObject(subject)) return this.#entryOfObject(subject);
    if (subject === MINUS_ZERO) return { kind: "number", detail: "-0" };
    if (typeof subject !== "symbol") return { kind: typeof subject, detail: String(subject) };
    const isRegistered = Symbol.keyFor(subject) !== undefined;
    return { kind: isRegistered ? "registeredSymbol" : "symbol", detail: subject.description };
  }

  #entryOfObject(object: object): Entry {
    const kind = kindOf(object);
    if (kind === "Proxy") {
      const reason = placeholderReasons.get(object);
      return reason === undefined ? lost("a Proxy") : { kind: "placeholder", detail: reason };
    }
    if (typeof object === "function") return this.#entryOfFunction(object);
    if (kind === undefined) return lost(`a ${tagOf(object)} object`);
    if (this.#recipes.has(object)) return { kind: "recipe", detail: object };

    const prototype = getPrototypeOf(object);
    if (kind === "Object" && prototype === Object.prototype) {
      const isPlain = native.countUnusual(object) === 0;
      if (isPlain) return this.#withPlainProperties({ kind }, object);
    }
    if (kind === "Array" && prototype === Array.prototype && isPlainArray(object as unknown[])) {
      return { kind, parts: (object as unknown[]).map(this.valueOf) };
    }
    if (kind === "ArrayBuffer") {
      writeFrame(this.#stream, FRAME_TYPES.bytes, object);
      return this.#withProperties({ kind, detail: this.#buffersWritten++ }, object);
    }
    const type = ownValue(object, "constructor");
    if (
      findOrigin(type)?.recipe.form === "class" &&
      ownValue(type as object, "prototype") === object
    ) {
      this.#noteMembers(type as object);
      return this.#withProperties({ kind: "prototype", parts: [this.valueOf(type)] }, object);
    }

    const libraryKind = native.privateKeys(object).length > 0 && LIBRARY_KINDS.get(prototype);
    const { detail, parts } = KINDS[libraryKind || kind] ?? {};
    const entry: Entry = { kind: libraryKind || kind };
    if (detail) entry.detail = detail(object as never);
    if (parts) entry.parts = parts(object as never).map(this.valueOf);
    if (libraryKind) return entry;
    // Its keys are its millions of indexes.
    if (kind === "TypedArray") return { ...entry, prototype: this.valueOf(prototype) };
    return this.#withProperties(entry, object);
  }

  #entryOfFunction(definition: object): Entry {
    if (toolNames.has(definition)) return { kind: "tool", detail: toolNames.get(definition) };
    const member = this.#members.get(definition);
    if (member !== undefined) {
      const parts = [member.holder, member.key].map(this.valueOf);
      return this.#withProperties({ kind: "member", detail: member.role, parts }, definition);
    }
    const origin = findOrigin(definition);
    if (origin === undefined) return lost("a bound or built-in function");
    if (origin.obstacle !== undefined) return lost(origin.obstacle);
    if (origin.recipe.form === "class") this.#noteMembers(definition);
    return this.#withProperties(this.#entryFrom(origin.recipe), definition);
  }

  #entryFrom(recipe: Recipe): Entry {
    this.#recipes.add(recipe);
    return { kind: "function", parts: [this.valueOf(recipe)] };
  }

  #noteMembers(type: object): void {
    for (const holder of [type, ownValue(type, "prototype") as object]) {
      for (const key of Reflect.ownKeys(holder)) {
        const property = getOwnPropertyDescriptor(holder, key) as PropertyDescriptor;
        for (const role of ["value", "get", "set"] as const) {
          if (isWrittenIn(type, property[role]) && !property.enumerable) {
            this.#members.set(property[role], { holder, key, role });
          }
        }
      }
    }
  }

  #withPlainProperties(entry: Entry, object: object): Entry {
    const keys = Reflect.ownKeys(object);
    entry.keys = keys.map(this.valueOf);
    entry.values = keys.map((key) => this.valueOf(object[key as keyof object]));
    if (!Object.isExtensible(object)) entry.isClosed = true;
    return entry;
  }

  #withProperties(entry: Entry, object: object): Entry {
    const keys = Reflect.ownKeys(object);
    const properties = keys.map((key) => getOwnPropertyDescriptor(object, key) ?? {});
    entry.prototype = this.valueOf(getPrototypeOf(object));
    entry.keys = keys.map(this.valueOf);
    entry.values = properties.map((property) => this.valueOf(contentOf(property)));
    entry.flags = properties.map(flagsOf);
    if (!Object.isExtensible(object)) entry.isClosed = true;

    const fields = fieldsOf(object);
    if (fields.length === 0) return entry;
    entry.privateNames = fields.map((key) => key.description as string);
    entry.privateValues = fields.map((key) => this.valueOf(ownValue(object, key)));
    return entry;
  }
}

/** With no holes, and nothing but its items and its length. */
function isPlainArray(array: unknown[]): boolean {
  if (native.countUnusual(array) !== 1 || !Object.isExtensible(array)) return false;
  const keys = Reflect.ownKeys(array);
  return keys.length === array.length + 1 && keys[array.length] === "length";
}

/** As opposed to one that has been put in the place of such a method. */
function isWrittenIn(type: object, method: unknown): boolean {
  const inner = findOrigin(method)?.recipe;
  return inner?.form === "member" && inner.file === findOrigin(type)?.recipe.file;
}
