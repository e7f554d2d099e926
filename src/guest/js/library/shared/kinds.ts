// Tells which built-in an object really is. `instanceof` alone would accept
// `Object.create(Map.prototype)`, so a method that needs the internal slot confirms it.

const typedArrayPrototype: object = Object.getPrototypeOf(Uint8Array.prototype);

const PROBES = [
  ["Date", Date, (value) => Date.prototype.getTime.call(value)],
  ["Map", Map, (value) => Reflect.get(Map.prototype, "size", value)],
  ["Set", Set, (value) => Reflect.get(Set.prototype, "size", value)],
  ["RegExp", RegExp, (value) => Reflect.get(RegExp.prototype, "source", value)],
  ["ArrayBuffer", ArrayBuffer, (value) => Reflect.get(ArrayBuffer.prototype, "byteLength", value)],
  ["Promise", Promise, (value) => native.promiseState(value as Promise<unknown>)],
  ["WeakMap", WeakMap, (value) => WeakMap.prototype.has.call(value, value)],
  ["WeakSet", WeakSet, (value) => WeakSet.prototype.has.call(value, value)],
  ["WeakRef", WeakRef, (value) => WeakRef.prototype.deref.call(value)],
  ["Number", Number, (value) => Number.prototype.valueOf.call(value)],
  ["String", String, (value) => String.prototype.valueOf.call(value)],
  ["Boolean", Boolean, (value) => Boolean.prototype.valueOf.call(value)],
  ["BigInt", BigInt, (value) => BigInt.prototype.valueOf.call(value)],
  ["Symbol", Symbol, (value) => Symbol.prototype.valueOf.call(value)],
] as const satisfies [string, unknown, (value: object) => unknown][];

export type Kind =
  | (typeof PROBES)[number][0]
  | "Array"
  | "DataView"
  | "Error"
  | "Function"
  | "Object"
  | "TypedArray";

/** Such as "Uint8Array", or undefined for anything that is not a typed array. */
export function typedArrayName(value: unknown): string | undefined {
  return Reflect.get(typedArrayPrototype, Symbol.toStringTag, value);
}

export function kindOf(value: object): Kind {
  if (typeof value === "function") return "Function";
  if (Array.isArray(value)) return "Array";
  if (Object.getPrototypeOf(value) === Object.prototype) return "Object";
  if (ArrayBuffer.isView(value)) return typedArrayName(value) ? "TypedArray" : "DataView";
  if (value instanceof Error) return "Error";
  for (const [kind, type, probe] of PROBES) {
    if (!(value instanceof type)) continue;
    try {
      probe(value);
      return kind;
    } catch {
      break;
    }
  }
  return "Object";
}
