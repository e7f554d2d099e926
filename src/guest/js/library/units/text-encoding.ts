import { type Decoder, findDecoder } from "../bytes/decoders.ts";
import { withCode } from "../shared/errors.ts";
import { typedArrayName } from "../shared/kinds.ts";
import { nameClass } from "../shared/objects.ts";
import type { Options } from "../shared/options.ts";

const NO_BYTES = new Uint8Array(0);

export class TextEncoder {
  get encoding(): string {
    return "utf-8";
  }

  encode(input: unknown = ""): Uint8Array {
    return encode(`${input}`);
  }

  encodeInto(source: string, target: Uint8Array): { read: number; written: number } {
    if (typeof source !== "string" || typedArrayName(target) !== "Uint8Array") {
      throw invalidArgument("encodeInto takes a string and a Uint8Array");
    }
    let read = 0;
    let written = 0;
    for (const character of source) {
      const size = encodedSize(character.codePointAt(0) as number);
      if (written + size > target.length) break;
      read += character.length;
      written += size;
    }
    target.set(encode(source.slice(0, read)));
    return { read, written };
  }
}

export class TextDecoder {
  readonly #decoder: Decoder;
  readonly #fatal: boolean;
  readonly #ignoreBOM: boolean;
  /** The start of a character that the previous streamed chunk ended in. */
  #pending: Uint8Array = NO_BYTES;
  #atStart = true;

  constructor(label: unknown = "utf-8", options?: Options) {
    const decoder = findDecoder(`${label}`);
    if (decoder === undefined) {
      const error = new RangeError(`The "${label}" encoding is not supported`);
      throw withCode(error, "ERR_ENCODING_NOT_SUPPORTED");
    }
    this.#decoder = decoder;
    this.#fatal = Boolean(options?.fatal);
    this.#ignoreBOM = Boolean(options?.ignoreBOM);
  }

  get encoding(): string {
    return this.#decoder.encoding;
  }

  get fatal(): boolean {
    return this.#fatal;
  }

  get ignoreBOM(): boolean {
    return this.#ignoreBOM;
  }

  decode(input: unknown = NO_BYTES, options?: Options): string {
    const stream = Boolean(options?.stream);
    const bytes = concat(this.#pending, bytesOf(input));
    const end = bytes.length - (stream ? this.#decoder.unfinished(bytes) : 0);
    const { text, malformed } = this.#decoder.decode(bytes.subarray(0, end));
    const dropsBom = this.#atStart && !this.#ignoreBOM && text.startsWith("\ufeff");
    this.#pending = bytes.slice(end);
    this.#atStart = !stream || (this.#atStart && text === "");

    if (malformed && this.#fatal) {
      const error = new TypeError(`The encoded data was not valid for encoding ${this.encoding}`);
      throw withCode(error, "ERR_ENCODING_INVALID_ENCODED_DATA");
    }
    return dropsBom ? text.slice(1) : text;
  }
}

nameClass(TextEncoder, "TextEncoder");
nameClass(TextDecoder, "TextDecoder");

function encode(text: string): Uint8Array {
  return new Uint8Array(native.encodeUtf8(text.toWellFormed()));
}

function encodedSize(codePoint: number): number {
  if (codePoint < 0x80) return 1;
  if (codePoint < 0x800) return 2;
  return codePoint < 0x10000 ? 3 : 4;
}

function bytesOf(input: unknown): Uint8Array {
  if (input instanceof ArrayBuffer) return new Uint8Array(input);
  if (ArrayBuffer.isView(input)) {
    return new Uint8Array(input.buffer, input.byteOffset, input.byteLength);
  }
  throw invalidArgument('The "input" argument must be an ArrayBuffer or ArrayBufferView');
}

function concat(first: Uint8Array, second: Uint8Array): Uint8Array {
  if (first.length === 0) return second;
  const both = new Uint8Array(first.length + second.length);
  both.set(first);
  both.set(second, first.length);
  return both;
}

function invalidArgument(message: string): Error {
  return withCode(new TypeError(message), "ERR_INVALID_ARG_TYPE");
}
