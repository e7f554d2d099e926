// Makes every object first and fills them in afterwards, so that cycles need no care. What fails
// costs only its own entry.

import { createProperty } from "../../library/shared/objects.ts";
import { describeThrown } from "../../prelude/errors.ts";
import { toJson } from "../outcome.ts";
import { toolNamed } from "../tools.ts";
import { constants } from "../variables.ts";
import { builtInAt } from "./built-ins.ts";
import type { Entry, Value } from "./format.ts";
import * as format from "./format.ts";
import { fieldsOf, isField, privateKeysFor, rebuild } from "./functions.ts";
import { KINDS } from "./kinds.ts";
import { describeLosses, placeholder, placeholderReasons } from "./lost.ts";
import { Saved } from "./saved.ts";

/** Returns the reply to the host, which names what could not be restored. */
export function load(stream: number): string {
  let lost: string[];
  try {
    lost = new Loader(new Saved(stream)).restore();
  } catch (error) {
    lost = [`all variables (${describeThrown(error).message})`];
  }
  return toJson({ type: "loaded", lost });
}

const UNMADE = Symbol();

/** The private members that the instances of a class have. */
interface PrivateLayout {
  keys: symbol[];
  fieldNames: string;
}

/** It is part of no cycle, so its memory is free as soon as it is done. */
class Loader {
  readonly #saved: Saved;
  /** By the entry's number. */
  readonly #made: unknown[] = [];
  /** The reason, by the entry's number. */
  readonly #lost = new Map<number, string>();
  /** By prototype. */
  readonly #layouts = new Map<object | null, PrivateLayout>();

  constructor(saved: Saved) {
    this.#saved = saved;
  }

  restore(): string[] {
    // A member is found in its class as that is made, before the class's properties are restored.
    for (const [number, entry] of this.#saved.entries()) this.#madeAt(number, entry);
    for (const [number, entry] of this.#saved.entries()) {
      if (!this.#lost.has(number)) this.#fill(this.#made[number] as object, entry);
    }
    for (const { name, value, flags, isConstant } of this.#saved.variables) {
      if (this.#isLost(value)) continue;
      Reflect.defineProperty(globalThis, name, this.#descriptorOf(value, flags));
      if (isConstant) constants.add(name);
    }
    return describeLosses(this.#saved, this.#lost);
  }

  #resolve(value: Value): unknown {
    return typeof value !== "object" || value === null ? value : this.#madeAt(value[0]);
  }

  #resolveAll(values: Value[]): unknown[] {
    return values.map((value) => this.#resolve(value));
  }

  #isLost(value: Value): boolean {
    return Array.isArray(value) && this.#lost.has(value[0]);
  }

  #madeAt(number: number, entry?: Entry): unknown {
    // An array with holes is several times as large.
    while (this.#made.length <= number) this.#made.push(UNMADE);
    if (this.#made[number] !== UNMADE) return this.#made[number];
    try {
      this.#made[number] = this.#make(entry ?? this.#saved.entry(number));
    } catch (error) {
      const reason = describeThrown(error).message;
      this.#lost.set(number, reason);
      this.#made[number] = placeholder(reason);
    }
    return this.#made[number];
  }

  /** For what an entry cannot do without. */
  #require(value: Value | undefined): never {
    const resolved = this.#resolve(value ?? null);
    const reason = placeholderReasons.get(resolved as object);
    if (reason !== undefined) throw new Error(reason);
    return resolved as never;
  }

  #make(entry: Entry): unknown {
    if (entry.continues !== undefined) return this.#require([entry.continues]);
    if (entry.prototype === undefined) return this.#makeBare(entry);
    const prototype = this.#require(entry.prototype);
    // Changing an object's prototype gives it a layout of its own, which doubles its size.
    const made =
      entry.kind === "Object"
        ? Object.create(prototype)
        : Object.setPrototypeOf(this.#makeBare(entry), prototype);
    // A class has its static ones already, and a prototype is no instance.
    if (!isRebuilt(entry)) addPrivateNames(made, this.#layoutOf(prototype), entry);
    return made;
  }

  #layoutOf(prototype: object | null): PrivateLayout {
    const known = this.#layouts.get(prototype);
    if (known !== undefined) return known;
    const keys = privateKeysFor(prototype);
    const names = keys.filter(isField).map((key) => key.description);
    const layout = { keys, fieldNames: names.join() };
    this.#layouts.set(prototype, layout);
    return layout;
  }

  #makeBare({ kind, detail, parts }: Entry): unknown {
    const part = (index: number) => this.#require(parts?.[index]);
    const known = KINDS[kind];
    if (known !== undefined) return known.make(detail as never, part);
    const text = detail as string;
    switch (kind) {
      case "undefined":
        return undefined;
      case "string":
      case "recipe":
        return detail;
      case "number":
        return Number(text);
      case "bigint":
        return BigInt(text);
      case "symbol":
        return Symbol(text);
      case "registeredSymbol":
        return Symbol.for(text);
      case "ArrayBuffer":
        return this.#saved.buffer(detail as number);
      case "longString":
        return this.#saved.text(detail as number);
      case "function":
        return rebuild(part(0));
      case "prototype":
        return Reflect.get(part(0), "prototype");
      case "member":
        return Reflect.get(Object.getOwnPropertyDescriptor(part(0), part(1)) ?? {}, text);
      case "tool":
        return toolNamed(text);
      case "placeholder":
        return placeholder(text);
      case "builtIn":
        if (builtInAt.has(text)) return builtInAt.get(text);
        throw new Error(`${text} is no longer built in`);
      default:
        throw new Error(kind === "lost" ? text : `an unknown kind of value, ${kind}`);
    }
  }

  #descriptorOf(value: Value, flags: number): PropertyDescriptor {
    const enumerable = (flags & format.ENUMERABLE) !== 0;
    const configurable = (flags & format.CONFIGURABLE) !== 0;
    if ((flags & format.ACCESSOR) === 0) {
      const writable = (flags & format.WRITABLE) !== 0;
      return { value: this.#resolve(value), writable, enumerable, configurable };
    }
    // The array of the two may not have been filled yet.
    const pair = this.#saved.entry((value as [number])[0]).parts as Value[];
    const [get, set] = this.#resolveAll(pair) as [() => unknown, () => void];
    return { get, set, enumerable, configurable };
  }

  #fill(object: object, entry: Entry): void {
    const { kind, parts, keys = [], values = [], flags, privateValues } = entry;
    if (parts !== undefined) KINDS[kind]?.fill?.(object as never, this.#resolveAll(parts));
    if (isRebuilt(entry) && entry.continues === undefined) {
      keepOnly(object, new Set(this.#resolveAll(keys)));
    }
    for (let at = 0; at < keys.length; at++) {
      const key = this.#resolve(keys[at] as Value) as PropertyKey;
      const value = values[at] as Value;
      // The original is of more use than a placeholder.
      if (kind === "builtIn" && this.#isLost(value)) continue;
      if (flags)
        Reflect.defineProperty(object, key, this.#descriptorOf(value, flags[at] as number));
      // Assignment is several times faster, and is the same unless the key is inherited.
      else if (key in object) createProperty(object, key, this.#resolve(value));
      else (object as Record<PropertyKey, unknown>)[key] = this.#resolve(value);
    }
    if (privateValues !== undefined) {
      fieldsOf(object).forEach((key, at) => {
        createProperty(object, key, this.#resolve(privateValues[at] as Value));
      });
    }
    if (entry.isClosed) Object.preventExtensions(object);
  }
}

function isRebuilt({ kind }: Entry): boolean {
  return kind === "function" || kind === "prototype";
}

/** A class's text brings back the members that a cell has deleted. */
function keepOnly(object: object, keys: Set<unknown>): void {
  for (const key of Reflect.ownKeys(object)) {
    if (!keys.has(key)) Reflect.deleteProperty(object, key);
  }
}

function addPrivateNames(object: object, layout: PrivateLayout, { privateNames }: Entry): void {
  // Such as one that `Object.create` made.
  if (privateNames === undefined && layout.fieldNames !== "") return;
  if ((privateNames?.join() ?? "") !== layout.fieldNames) {
    throw new Error("an object with private state");
  }
  for (const key of layout.keys) createProperty(object, key, undefined);
}
