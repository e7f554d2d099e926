// The stream in which variables are saved. docs/formats.md describes it.

export const HEADER = "mantlet-javascript-state 2\n";
/** Version 2 only adds to version 1. */
export const READABLE_HEADERS = ["mantlet-javascript-state 1\n", HEADER];

/** A primitive that JSON can hold, or the number of an entry, in an array. */
export type Value = string | number | boolean | null | [number];

/** An object, or a primitive that JSON cannot hold. */
export interface Entry {
  kind: string;
  /** The number of an earlier entry, of whose contents this one holds some more. */
  continues?: number;
  /** What the kind needs, as plain JSON. */
  detail?: unknown;
  /** The values that the kind needs. */
  parts?: Value[];
  /** Absent if it is the usual one of a plain object or an array. */
  prototype?: Value;
  keys?: Value[];
  values?: Value[];
  /** One for each key. Absent if all are as an assignment makes them. */
  flags?: number[];
  privateNames?: string[];
  privateValues?: Value[];
  isClosed?: true;
}

export interface Variable {
  name: string;
  value: Value;
  flags: number;
  isConstant: boolean;
}

export const WRITABLE = 1;
export const ENUMERABLE = 2;
export const CONFIGURABLE = 4;
/** The value is then an array of the getter and the setter. */
export const ACCESSOR = 8;

/** After the header, each frame is a letter for its type, its length in hex, and its bytes. */
export const FRAME_TYPES = { entries: "E", bytes: "B", variables: "V" } as const;
export const LENGTH_DIGITS = 8;

export function writeFrame(stream: number, type: string, content: unknown): void {
  const bytes =
    type === FRAME_TYPES.bytes
      ? (content as ArrayBuffer)
      : native.encodeUtf8(JSON.stringify(content));
  const length = Reflect.get(ArrayBuffer.prototype, "byteLength", bytes);
  native.write(stream, type + length.toString(16).padStart(LENGTH_DIGITS, "0"));
  native.write(stream, bytes);
}
