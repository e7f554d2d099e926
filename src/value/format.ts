// The built-in classes of the encoding run-js-v1, for both JavaScript engines: the guest's and the
// application's. Each engine has its own fast path for primitives, arrays and plain objects.

/** How deep a value may nest. json_text.h has the same number. */
export const MAX_DEPTH = 1024;

/** A slot is the tag, then a reference to each item, then the literals as they are. */
export type Flattened = [tag: string, items: unknown[], ...literals: (string | number)[]];

/** A tagged slot that the core has validated. */
export type TaggedSlot = [tag: string, ...fields: (string | number)[]];

export interface Decoding {
  /** The value in another slot. */
  item(reference: number): unknown;
  /** Announces the value before its items are read, since they may lead back to it. */
  begin(value: object): void;
}

interface ErrorFields {
  cause: unknown;
  errors: unknown;
  hasCause: boolean;
  message: string;
  name: string;
}

type View = ArrayBufferView & { length?: number };
type ViewClass = new (buffer: unknown, offset?: unknown, length?: unknown) => object;

const STANDARD_ERRORS = new Map<string, { prototype: object }>(
  Object.entries({
    AggregateError,
    EvalError,
    RangeError,
    ReferenceError,
    SyntaxError,
    TypeError,
    URIError,
  }),
);

export function classOf(value: object): string {
  return Object.prototype.toString.call(value).slice("[object ".length, -1);
}

/** Why an instance of any other class is refused. It follows the words "Cannot stringify". */
export function refusalOf(instance: object): string {
  if (classOf(instance) === "Promise") return "arbitrary non-POJOs (a Promise: await it)";
  const name = String(instance.constructor?.name).slice(0, 80);
  return `arbitrary non-POJOs (an instance of ${name})`;
}

/** Takes apart an instance of a built-in class. Anything else gives `undefined`. */
export function flatten(value: object): Flattened | undefined {
  const name = classOf(value);
  if (ArrayBuffer.isView(value)) return flattenView(name, value);
  switch (name) {
    case "Date":
      return flattenDate(value as Date);
    case "RegExp": {
      const { source, flags } = value as RegExp;
      return flags === "" ? [name, [], source] : [name, [], source, flags];
    }
    case "Map":
      return [name, [...Map.prototype.entries.call(value)].flat()];
    case "Set":
      return [name, [...Set.prototype.values.call(value)]];
    case "Boolean":
    case "Number":
    case "String":
    case "BigInt":
      return ["Object", [Reflect.apply(globalThis[name].prototype.valueOf, value, [])]];
    default:
      return name === "Error" || value instanceof Error ? flattenError(value as Error) : undefined;
  }
}

/** Takes apart a plain object that has a key named `__proto__`. */
export function flattenOwnProto(value: object): Flattened {
  return ["RunOwnProtoObject", [[Object.getPrototypeOf(value) === null, Object.entries(value)]]];
}

function flattenDate(date: Date): Flattened {
  const isValid = !Number.isNaN(Date.prototype.getTime.call(date));
  return ["Date", [], isValid ? Date.prototype.toISOString.call(date) : ""];
}

function flattenView(name: string, view: View): Flattened {
  if (view.byteLength === view.buffer.byteLength) return [name, [view.buffer]];
  return [name, [view.buffer], view.byteOffset, view.length ?? view.byteLength];
}

function flattenError(error: Error): Flattened {
  const fields: ErrorFields = {
    cause: error.cause,
    errors: error instanceof AggregateError ? error.errors : undefined,
    hasCause: "cause" in error,
    message: String(error.message),
    name: String(error.name),
  };
  return ["RunErrorValue", [fields]];
}

/** Builds the value of a tagged slot, other than an ArrayBuffer or a prototype-less object. */
export function revive(slot: TaggedSlot, decoding: Decoding): unknown {
  const [tag, first, second, third] = slot;
  switch (tag) {
    case "BigInt":
      return BigInt(first as string);
    case "Date":
      return new Date(first as string);
    case "RegExp":
      return new RegExp(first as string, second as string | undefined);
    case "Object":
      return Object(decoding.item(first as number));
    case "Map":
      return reviveMap(slot, decoding);
    case "Set":
      return reviveSet(slot, decoding);
    case "RunErrorValue":
      return reviveError(first as number, decoding);
    case "RunOwnProtoObject":
      return reviveOwnProto(first as number, decoding);
    default: {
      const ViewClass = Reflect.get(globalThis, tag) as ViewClass | undefined;
      if (ViewClass === undefined) throw new TypeError(`This runtime has no ${tag}`);
      return new ViewClass(decoding.item(first as number), second, third);
    }
  }
}

function reviveMap(slot: TaggedSlot, decoding: Decoding): Map<unknown, unknown> {
  const map = new Map<unknown, unknown>();
  decoding.begin(map);
  for (let i = 1; i < slot.length; i += 2) {
    map.set(decoding.item(slot[i] as number), decoding.item(slot[i + 1] as number));
  }
  return map;
}

function reviveSet(slot: TaggedSlot, decoding: Decoding): Set<unknown> {
  const set = new Set<unknown>();
  decoding.begin(set);
  for (let i = 1; i < slot.length; i++) {
    set.add(decoding.item(slot[i] as number));
  }
  return set;
}

function reviveError(reference: number, decoding: Decoding): Error {
  const error = new Error();
  decoding.begin(error);
  const fields = decoding.item(reference) as ErrorFields;
  const { name, message } = fields;
  if (typeof name !== "string" || typeof message !== "string") {
    throw new TypeError("An error's name and message are strings");
  }

  Object.setPrototypeOf(error, (STANDARD_ERRORS.get(name) ?? Error).prototype);
  define(error, "message", message, false);
  define(error, "stack", `${name}: ${message}`, false);
  if (error.name !== name) define(error, "name", name, false);
  if (fields.hasCause) define(error, "cause", fields.cause, false);
  if (fields.errors !== undefined) define(error, "errors", fields.errors, false);
  return error;
}

function reviveOwnProto(reference: number, decoding: Decoding): object {
  const object = {};
  decoding.begin(object);
  const [hasNoPrototype, entries] = decoding.item(reference) as [boolean, [string, unknown][]];
  keepIndicesSparse(object);
  if (hasNoPrototype) Object.setPrototypeOf(object, null);
  for (const [key, value] of entries) {
    define(object, key, value, true);
  }
  return object;
}

/** After a far index V8 keeps a table, and never allocates for the indices between two others. */
export function keepIndicesSparse(object: object): void {
  const lastIndex = 2 ** 32 - 2;
  Reflect.set(object, lastIndex, undefined);
  Reflect.deleteProperty(object, lastIndex);
}

function define(object: object, key: string, value: unknown, enumerable: boolean): void {
  Object.defineProperty(object, key, { value, enumerable, writable: true, configurable: true });
}
