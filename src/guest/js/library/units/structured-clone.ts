import { domException } from "../shared/errors.ts";
import { kindOf, typedArrayName } from "../shared/kinds.ts";
import { createProperty, isObject } from "../shared/objects.ts";

/** The copy of each object met so far, which preserves cycles and shared references. */
type Copies = Map<object, object>;
type ViewConstructor = new (buffer: ArrayBuffer, offset: number, length: number) => object;

const ERROR_TYPES = [EvalError, RangeError, ReferenceError, SyntaxError, TypeError, URIError];

/** These keep their state out of sight, so a copy of their properties would be an empty shell. */
const OPAQUE_TAG = /^(URL|URLSearchParams|Promise|(Async)?Generator|.* Iterator|Iterator Helper)$/;

/** The `transfer` option is ignored: the guest cannot detach a buffer, so it is copied. */
export function structuredClone(value: unknown): unknown {
  return clone(value, new Map());
}

function clone(value: unknown, copies: Copies): unknown {
  if (typeof value === "symbol") throw refusal(value.toString());
  if (!isObject(value)) return value;
  const known = copies.get(value);
  if (known !== undefined) return known;

  const kind = kindOf(value);
  const remember = <Copy extends object>(copy: Copy): Copy => {
    copies.set(value, copy);
    return copy;
  };
  switch (kind) {
    case "Object": {
      const tag: unknown = Reflect.get(value, Symbol.toStringTag);
      if (typeof tag === "string" && OPAQUE_TAG.test(tag)) throw refusal(`#<${tag}>`);
      return copyProperties(value, remember({}), copies);
    }
    case "Array": {
      // Setting the length last keeps a dense array in the engine's compact form.
      const copy = copyProperties(value, remember<unknown[]>([]), copies);
      copy.length = (value as unknown[]).length;
      return copy;
    }
    case "Map": {
      const copy = remember(new Map());
      for (const [key, item] of [...Map.prototype.entries.call(value)]) {
        copy.set(clone(key, copies), clone(item, copies));
      }
      return copy;
    }
    case "Set": {
      const copy = remember(new Set());
      for (const item of [...Set.prototype.values.call(value)]) copy.add(clone(item, copies));
      return copy;
    }
    case "Error": {
      const error = value as Error;
      const type = ERROR_TYPES.find((candidate) => candidate.name === error.name) ?? Error;
      return copyErrorFields(error, remember(new type()), copies);
    }
    case "Date":
      return remember(new Date(value as Date));
    case "RegExp":
      return remember(new RegExp(value as RegExp));
    case "ArrayBuffer":
      return remember(new Uint8Array(value as ArrayBuffer).slice().buffer);
    case "TypedArray":
    case "DataView":
      return remember(copyView(value as Uint8Array, copies));
    case "Number":
    case "String":
    case "Boolean":
    case "BigInt":
      return remember(Object(value.valueOf()));
    default:
      throw refusal(`#<${kind}>`);
  }
}

function copyProperties<Copy extends object>(source: object, copy: Copy, copies: Copies): Copy {
  for (const key of Object.keys(source)) {
    const item = clone((source as Record<string, unknown>)[key], copies);
    // Assignment is several times faster, and is the same unless the key is inherited.
    if (key in copy) createProperty(copy, key, item);
    else (copy as Record<string, unknown>)[key] = item;
  }
  return copy;
}

function copyErrorFields(source: Error, copy: Error, copies: Copies): Error {
  for (const key of ["stack", "message", "cause"] as const) {
    if (!Object.hasOwn(source, key)) continue;
    const value = key === "message" ? `${source.message}` : clone(source[key], copies);
    Object.defineProperty(copy, key, { value, writable: true, configurable: true });
  }
  return copy;
}

function copyView(view: Uint8Array, copies: Copies): object {
  const buffer = clone(view.buffer, copies) as ArrayBuffer;
  const name = typedArrayName(view);
  if (name === undefined) return new DataView(buffer, view.byteOffset, view.byteLength);
  const type: ViewConstructor = Reflect.get(globalThis, name);
  return new type(buffer, view.byteOffset, view.length);
}

function refusal(what: string): Error {
  return domException("DataCloneError", `${what} could not be cloned.`);
}
