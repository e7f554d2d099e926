// Writes all that the variables lead to. It reads properties by their descriptors, so it runs none
// of the user's code.

import { isObject } from "../../library/shared/objects.ts";
import type { Recipe } from "../syntax/recipes.ts";
import { toolNames } from "../tools.ts";
import { constants, variables } from "../variables.ts";
import { changesToBuiltIns, pathOfBuiltIn } from "./built-ins.ts";
import * as format from "./format.ts";
import { type Entry, FRAME_TYPES, type Value, writeFrame } from "./format.ts";
import { findOrigin, isField } from "./functions.ts";
import { KINDS, kindOf, LIBRARY_KINDS } from "./kinds.ts";
import { placeholderReasons } from "./lost.ts";
import { classWithPrototype, membersOf, ownValue, type Place } from "./members.ts";
import { MINUS_ZERO, Queue } from "./queue.ts";

/** A longer string gets a frame, since JSON would make several copies of it. */
const MAX_JSON_LENGTH = 1 << 16;
/** To find a typed array's other keys, the engine lists all its indexes. */
const MAX_EXAMINED_ITEMS = 1_000_000;

const { getOwnPropertyDescriptor, getPrototypeOf } = Object;
const lost = (reason: string): Entry => ({ kind: "lost", detail: reason });

export function save(stream: number): void {
  native.write(stream, format.HEADER);
  const writer = new Writer(stream);
  const saved = variables().map(([name, property]): format.Variable => {
    const value = writer.write(contentOf(property));
    return { name, value, flags: flagsOf(property), isConstant: constants.has(name) };
  });
  writer.finish();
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

/** Such as "Promise" or "Generator". */
function tagOf(object: object | null): string {
  if (object === null || kindOf(object) === "Proxy") return "built-in";
  const tag = ownValue(object, Symbol.toStringTag);
  return typeof tag === "string" ? tag : tagOf(getPrototypeOf(object));
}

class Writer {
  readonly #queue: Queue;
  readonly #valueOf: Queue["valueOf"];
  readonly #recipes = new Set<unknown>();
  /** Where each method of the classes met so far comes to be when its class is rebuilt. */
  readonly #members = new Map<unknown, Place>();
  readonly #changedKeys = changesToBuiltIns();

  constructor(stream: number) {
    this.#queue = new Queue(stream, (subject) => this.#entryOf(subject));
    this.#valueOf = this.#queue.valueOf;
  }

  /** Writes all that it leads to at once, so a class is met before later holders of its methods. */
  write(value: unknown): Value {
    const written = this.#valueOf(value);
    this.#queue.drain();
    return written;
  }

  finish(): void {
    for (const builtIn of this.#changedKeys.keys()) this.write(builtIn);
    this.#queue.flush();
  }

  #entryOf(subject: unknown): Entry {
    if (pathOfBuiltIn.has(subject)) return this.#entryOfBuiltIn(subject);
    if (typeof subject === "string") return this.#entryOfString(subject);
    if (isObject(subject)) return this.#entryOfObject(subject);
    if (subject === MINUS_ZERO) return { kind: "number", detail: "-0" };
    if (typeof subject !== "symbol") return { kind: typeof subject, detail: String(subject) };
    const isRegistered = Symbol.keyFor(subject) !== undefined;
    return { kind: isRegistered ? "registeredSymbol" : "symbol", detail: subject.description };
  }

  #entryOfBuiltIn(builtIn: unknown): Entry {
    const entry = { kind: "builtIn", detail: pathOfBuiltIn.get(builtIn) };
    const keys = this.#changedKeys.get(builtIn);
    return keys === undefined ? entry : this.#withProperties(entry, builtIn as object, keys);
  }

  #entryOfString(text: string): Entry {
    if (text.length > MAX_JSON_LENGTH && text.isWellFormed()) {
      return { kind: "longString", detail: this.#queue.writeBytes(native.encodeUtf8(text)) };
    }
    return { kind: "string", detail: text };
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
      return this.#withParts({ kind }, object as unknown[]);
    }
    if (kind === "ArrayBuffer") {
      return this.#withAll({ kind, detail: this.#queue.writeBytes(object) }, object);
    }
    const type = classWithPrototype(object);
    if (type !== undefined) {
      this.#noteMembers(type);
      return this.#withAll({ kind: "prototype", parts: [this.#valueOf(type)] }, object);
    }

    const libraryKind = LIBRARY_KINDS.get(prototype);
    if (libraryKind !== undefined && native.privateKeys(object).length > 0) {
      const entry = this.#entryOfKind(libraryKind, object);
      return this.#withProperties(entry, object, Reflect.ownKeys(object));
    }
    const entry = this.#entryOfKind(kind, object);
    if (kind !== "TypedArray") return this.#withAll(entry, object);
    const length = entry.parts?.at(-1) as number;
    if (length > MAX_EXAMINED_ITEMS && pathOfBuiltIn.has(prototype)) {
      return { ...entry, prototype: this.#valueOf(prototype) };
    }
    return this.#withAll(entry, object, native.keysAfter(object, length));
  }

  #entryOfKind(kind: string, object: object): Entry {
    const { detail, parts } = KINDS[kind] ?? {};
    const entry: Entry = { kind };
    if (detail) entry.detail = detail(object as never);
    return parts ? this.#withParts(entry, parts(object as never)) : entry;
  }

  #entryOfFunction(definition: object): Entry {
    if (toolNames.has(definition)) return { kind: "tool", detail: toolNames.get(definition) };
    const member = this.#members.get(definition);
    if (member !== undefined) {
      const parts = [member.holder, member.key].map(this.#valueOf);
      return this.#withAll({ kind: "member", detail: member.role, parts }, definition);
    }
    const origin = findOrigin(definition);
    if (origin === undefined) return lost("a bound or built-in function");
    if (origin.obstacle !== undefined) return lost(origin.obstacle);
    if (origin.recipe.form === "class") this.#noteMembers(definition);
    return this.#withAll(this.#entryFrom(origin.recipe), definition);
  }

  #entryFrom(recipe: Recipe): Entry {
    this.#recipes.add(recipe);
    return { kind: "function", parts: [this.#valueOf(recipe)] };
  }

  #noteMembers(type: object): void {
    for (const [member, place] of membersOf(type)) this.#members.set(member, place);
  }

  #withParts(first: Entry, parts: unknown[]): Entry {
    return this.#queue.spread(first, parts, (entry, some) => {
      entry.parts = some.map(this.#valueOf);
    });
  }

  #withPlainProperties(first: Entry, object: object): Entry {
    return this.#queue.spread(first, Reflect.ownKeys(object), (entry, keys, isLast) => {
      entry.keys = keys.map(this.#valueOf);
      entry.values = keys.map((key) => this.#valueOf(object[key as keyof object]));
      if (isLast && !Object.isExtensible(object)) entry.isClosed = true;
    });
  }

  #withProperties(first: Entry, object: object, allKeys: PropertyKey[]): Entry {
    return this.#queue.spread(first, allKeys, (entry, keys, isLast) => {
      const properties = keys.map((key) => getOwnPropertyDescriptor(object, key) ?? {});
      entry.keys = keys.map(this.#valueOf);
      entry.values = properties.map((property) => this.#valueOf(contentOf(property)));
      entry.flags = properties.map(flagsOf);
      if (isLast && !Object.isExtensible(object)) entry.isClosed = true;
    });
  }

  /** Its prototype, its properties and its private fields. */
  #withAll(entry: Entry, object: object, keys?: PropertyKey[]): Entry {
    entry.prototype = this.#valueOf(getPrototypeOf(object));
    const privateKeys = native.privateKeys(object);
    if (entry.kind === "Object" && native.countUnusual(object) === privateKeys.length) {
      this.#withPlainProperties(entry, object);
    } else {
      this.#withProperties(entry, object, keys ?? Reflect.ownKeys(object));
    }

    const fields = privateKeys.filter(isField);
    if (fields.length === 0) return entry;
    entry.privateNames = fields.map((key) => key.description as string);
    entry.privateValues = fields.map((key) => this.#valueOf(Reflect.get(object, key)));
    return entry;
  }
}

/** With no holes, and nothing but its items and its length. */
function isPlainArray(array: unknown[]): boolean {
  if (native.countUnusual(array) !== 1 || !Object.isExtensible(array)) return false;
  const others = native.keysAfter(array, array.length);
  return others.length === 1 && others[0] === "length";
}
