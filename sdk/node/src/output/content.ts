// Values on their way to the output filter, and what it makes of them on their way back.

import { isPlainJson } from "../guard/data.ts";
import type { Encoded } from "../native.ts";
import { decode } from "../values/decode.ts";
import { encode } from "../values/encode.ts";
import { encodable } from "./encodable.ts";

/** binding/output.h reads it. */
export type NativeContent = (
  | { form: "text" | "json"; data: string; isLatin1: boolean }
  | { form: "encoded"; data: Encoded }
  | { form: "bytes"; data: Uint8Array; original: ArrayBuffer | ArrayBufferView }
) & { contentType?: string | undefined; mediaType?: string | undefined };

/** Bytes for bytes, and otherwise text. */
export type Replacement = string | Uint8Array;

/** Of a string that it keeps as bytes, V8 knows at once that this cannot match. */
const BEYOND_LATIN1 = /[\u0100-\uffff]/;

function written(form: "text" | "json", data: string): NativeContent {
  return { form, data, isLatin1: !BEYOND_LATIN1.test(data) };
}

/** Throws a TypeError for what cannot be read now, such as a stream. */
export function toContent(value: unknown): NativeContent {
  if (typeof value === "string") return written("text", value);
  if (value instanceof ArrayBuffer) {
    return { form: "bytes", data: new Uint8Array(value), original: value };
  }
  if (ArrayBuffer.isView(value)) {
    const data = new Uint8Array(value.buffer, value.byteOffset, value.byteLength);
    return { form: "bytes", data, original: value };
  }
  if (isPlainJson(value)) return written("json", JSON.stringify(value));
  return { form: "encoded", data: encode(encodable(value)) };
}

export function fromReplacement(content: NativeContent, replacement: Replacement): unknown {
  switch (content.form) {
    case "text":
      return replacement;
    case "json":
      return JSON.parse(replacement as string);
    case "encoded":
      return decode(replacement as string);
    case "bytes": {
      const bytes = replacement as Uint8Array;
      if (content.original instanceof ArrayBuffer) return bytes.buffer;
      return Buffer.isBuffer(content.original) ? Buffer.from(bytes.buffer) : bytes;
    }
  }
}
