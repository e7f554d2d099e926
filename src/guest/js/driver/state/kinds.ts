// The kinds of object that hold more than their properties, and how each is taken apart and made.
// Taking apart uses the built-in methods, whatever a subclass has put in their place.

import { typedArrayName } from "../../library/shared/kinds.ts";

type View = Uint8Array<ArrayBuffer>;

export interface Kind {
  /** What `make` needs: plain JSON, and values. */
  detail?(object: never): unknown;
  parts?(object: never): unknown[];
  make(detail: never, part: (index: number) => never): object;
  /** For parts that may lead back to the object, and so are added once it exists. */
  fill?(object: never, parts: unknown[]): void;
}

const { URL, URLSearchParams } = native.load("url");
const { TextDecoder, TextEncoder } = native.load("text-encoding");
const typedArrayPrototype: object = Object.getPrototypeOf(Uint8Array.prototype);

const read = (owner: object, keys: string[], object: object) =>
  keys.map((key) => Reflect.get(owner, key, object));

const boxed = (type: { prototype: object }): Kind => ({
  parts: (object) => [type.prototype.valueOf.call(object)],
  make: (_detail, part) => Object(part(0)),
});

export const KINDS: Record<string, Kind> = {
  Object: { make: () => ({}) },
  Array: {
    make: () => [],
    fill(array: unknown[], items) {
      for (const item of items) Array.prototype.push.call(array, item);
    },
  },
  Error: {
    make() {
      const error = new Error();
      for (const key of Reflect.ownKeys(error)) Reflect.deleteProperty(error, key);
      return error;
    },
  },
  Map: {
    parts(map) {
      const parts: unknown[] = [];
      Map.prototype.forEach.call(map, (value, key) => parts.push(key, value));
      return parts;
    },
    make: () => new Map(),
    fill(map, parts) {
      for (let at = 0; at < parts.length; at += 2) {
        Map.prototype.set.call(map, parts[at], parts[at + 1]);
      }
    },
  },
  Set: {
    parts: (set) => [...Set.prototype.values.call(set)],
    make: () => new Set(),
    fill(set, items) {
      for (const item of items) Set.prototype.add.call(set, item);
    },
  },
  Date: {
    detail: (date) => String(Date.prototype.getTime.call(date)),
    make: (time: string) => new Date(Number(time)),
  },
  RegExp: {
    detail: (pattern: RegExp) => read(RegExp.prototype, ["source", "flags"], new RegExp(pattern)),
    make: ([source, flags]: [string, string]) => new RegExp(source, flags),
  },
  Number: boxed(Number),
  String: boxed(String),
  Boolean: boxed(Boolean),
  BigInt: boxed(BigInt),
  Symbol: boxed(Symbol),
  TypedArray: {
    detail: typedArrayName,
    parts: (view: View) => read(typedArrayPrototype, ["buffer", "byteOffset", "length"], view),
    make: (name: string, part) => new (Reflect.get(globalThis, name))(part(0), part(1), part(2)),
  },
  DataView: {
    parts: (view: View) => read(DataView.prototype, ["buffer", "byteOffset", "byteLength"], view),
    make: (_detail, part) => new DataView(part(0), part(1), part(2)),
  },
  URL: { detail: String, make: (text: string) => new URL(text) },
  URLSearchParams: { detail: String, make: (text: string) => new URLSearchParams(text) },
  TextEncoder: { make: () => new TextEncoder() },
  TextDecoder: {
    detail: (decoder) => read(TextDecoder.prototype, ["encoding", "fatal", "ignoreBOM"], decoder),
    make: ([label, fatal, ignoreBOM]: [string, boolean, boolean]) =>
      new TextDecoder(label, { fatal, ignoreBOM }),
  },
};

/** The library writes these in JavaScript, so to the engine they are plain objects. */
export const LIBRARY_KINDS = new Map<object | null, string>(
  Object.entries({ URL, URLSearchParams, TextEncoder, TextDecoder }).map(([name, type]) => [
    type.prototype,
    name,
  ]),
);

const SAMPLES = {
  Object: {},
  Array: [],
  Error: new Error(),
  Map: new Map(),
  Set: new Set(),
  Date: new Date(0),
  RegExp: /./,
  Number: Object(0),
  String: Object(""),
  Boolean: Object(false),
  BigInt: Object(0n),
  Symbol: Object(Symbol.iterator),
  ArrayBuffer: new ArrayBuffer(0),
  DataView: new DataView(new ArrayBuffer(0)),
  Proxy: new Proxy({}, {}),
};
const kindsByClass = new Map(
  Object.entries(SAMPLES).map(([name, sample]) => [native.classOf(sample), name]),
);

export function kindOf(object: object): string | undefined {
  return kindsByClass.get(native.classOf(object)) ?? (typedArrayName(object) && "TypedArray");
}
