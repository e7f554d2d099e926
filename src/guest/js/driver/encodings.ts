// Between a file's bytes and what a cell reads and writes.

import { fromCodeUnits } from "../library/bytes/code-units.ts";

export type Encoding = string | { encoding?: string | null } | null | undefined;

interface Codec {
  decode(bytes: Uint8Array): string;
  encode(text: string): Uint8Array;
}

const { TextDecoder } = native.load("text-encoding");

const CODECS: Record<string, Codec> = {
  utf8: {
    // It drops a byte order mark, which would otherwise end up in a CSV's first heading.
    decode: (bytes) => new TextDecoder().decode(bytes),
    encode: (text) => new Uint8Array(native.encodeUtf8(text.toWellFormed())),
  },
  latin1: {
    decode: fromCodeUnits,
    encode: (text) => new Uint8Array(text.length).map((_, at) => text.charCodeAt(at)),
  },
  base64: { decode: (bytes) => bytes.toBase64(), encode: (text) => Uint8Array.fromBase64(text) },
  hex: { decode: (bytes) => bytes.toHex(), encode: (text) => Uint8Array.fromHex(text) },
};

function codecOf(options: Encoding): Codec | undefined {
  const name = typeof options === "string" ? options : options?.encoding;
  if (name === undefined || name === null) return undefined;
  const key = name.toLowerCase().replace("-", "");
  if (Object.hasOwn(CODECS, key)) return CODECS[key];
  throw new TypeError(`The encoding '${name}' is none of ${Object.keys(CODECS).join(", ")}.`);
}

const UTF8 = CODECS.utf8 as Codec;

/** As with Node's Buffer, its `toString` decodes it. */
export class Bytes extends Uint8Array {
  override toString(encoding?: string): string {
    return (codecOf(encoding) ?? UTF8).decode(this);
  }
}

export function decoded(buffer: ArrayBuffer, options: Encoding): string | Bytes {
  const bytes = new Bytes(buffer);
  return codecOf(options)?.decode(bytes) ?? bytes;
}

export function encoded(data: unknown, options?: Encoding): ArrayBuffer {
  const view = typeof data === "string" ? (codecOf(options) ?? UTF8).encode(data) : data;
  if (view instanceof ArrayBuffer) return view;
  if (!ArrayBuffer.isView(view)) throw new TypeError("The data must be a string or bytes.");
  const buffer = view.buffer as ArrayBuffer;
  const { byteOffset, byteLength } = view;
  if (byteLength === buffer.byteLength) return buffer;
  return buffer.slice(byteOffset, byteOffset + byteLength);
}
