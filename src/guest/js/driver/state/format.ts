// The stream in which variables are saved. docs/formats.md describes it.

export const HEADER = "mantlet-javascript-state 1\n";

/** A primitive that JSON can hold, or the number of an entry, in an array. */
export type Value = string | number | boolean | null | [number];

/** An object, or a primitive that JSON cannot hold. */
export interface Entry {
  kind: string;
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
const LENGTH_DIGITS = 8;

export function writeFrame(stream: number, type: string, content: unknown): void {
  const bytes =
    type === FRAME_TYPES.bytes
      ? (content as ArrayBuffer)
      : native.encodeUtf8(JSON.stringify(content));
  const length = Reflect.get(ArrayBuffer.prototype, "byteLength", bytes);
  native.write(stream, type + length.toString(16).padStart(LENGTH_DIGITS, "0"));
  native.write(stream, bytes);
}

function readBytes(stream: number, length: number): ArrayBuffer {
  const bytes = native.read(stream, length);
  if (bytes.byteLength < length) throw new Error("the saved state is cut short");
  return bytes;
}

function readText(stream: number, length: number): string {
  return native.decodeUtf8(readBytes(stream, length), 0, length) ?? "";
}

export interface Saved {
  entries: Entry[];
  buffers: ArrayBuffer[];
  variables: Variable[];
}

export function readStream(stream: number): Saved {
  if (readText(stream, HEADER.length) !== HEADER) {
    throw new Error("the saved state is of an unknown version");
  }
  const entries: Entry[] = [];
  const buffers: ArrayBuffer[] = [];
  while (true) {
    const type = readText(stream, 1);
    const length = Number.parseInt(readText(stream, LENGTH_DIGITS), 16);
    if (type === FRAME_TYPES.bytes) {
      buffers.push(readBytes(stream, length));
      continue;
    }
    const content = JSON.parse(readText(stream, length));
    if (type === FRAME_TYPES.variables) return { entries, buffers, variables: content };
    entries.push(...content);
  }
}
