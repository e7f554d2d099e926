// Bytes as base64 and hex: atob, btoa and the Uint8Array methods.

import { type Alphabet, decodeBase64, encodeBase64, type Progress } from "../bytes/base64.ts";
import { fromCodeUnits } from "../bytes/code-units.ts";
import { domException } from "../shared/errors.ts";
import { typedArrayName } from "../shared/kinds.ts";
import { type Options, strictChoice } from "../shared/options.ts";

export function btoa(binary: unknown): string {
  const text = `${binary}`;
  const bytes = new Uint8Array(text.length);
  for (let index = 0; index < text.length; index++) {
    const code = text.charCodeAt(index);
    if (code > 0xff) throw domException("InvalidCharacterError", "Invalid character");
    bytes[index] = code;
  }
  return encodeBase64(bytes, "base64", true);
}

export function atob(encoded: unknown): string {
  const text = `${encoded}`;
  try {
    return fromCodeUnits(fromBase64(text, undefined));
  } catch (error) {
    if (!(error instanceof SyntaxError)) throw error;
    throw domException("InvalidCharacterError", error.message);
  }
}

export function toBase64(bytes: unknown, options: Options | undefined): string {
  return encodeBase64(requireBytes(bytes), alphabetOf(options), !options?.omitPadding);
}

export function fromBase64(text: unknown, options: Options | undefined): Uint8Array {
  // The spare byte keeps the decoder from stopping early, before it has checked the whole text.
  const room = new Uint8Array(Math.ceil((requireString(text).length * 3) / 4) + 1);
  return room.slice(0, setFromBase64(room, text, options).written);
}

export function setFromBase64(bytes: unknown, text: unknown, options?: Options): Progress {
  const choices = ["loose", "strict", "stop-before-partial"] as const;
  const lastChunk = strictChoice(options, "lastChunkHandling", choices);
  return decodeBase64(requireString(text), requireBytes(bytes), alphabetOf(options), lastChunk);
}

export function toHex(bytes: unknown): string {
  const source = requireBytes(bytes);
  const output = new Uint8Array(source.length * 2);
  const digits = "0123456789abcdef";
  source.forEach((byte, index) => {
    output[2 * index] = digits.charCodeAt(byte >> 4);
    output[2 * index + 1] = digits.charCodeAt(byte & 15);
  });
  return fromCodeUnits(output);
}

export function fromHex(text: unknown): Uint8Array {
  const bytes = new Uint8Array(requireString(text).length >> 1);
  setFromHex(bytes, text);
  return bytes;
}

export function setFromHex(bytes: unknown, text: unknown): Progress {
  const target = requireBytes(bytes);
  const hex = requireString(text);
  if (hex.length % 2 !== 0) throw new SyntaxError("Hex text must have an even length");
  const digitAt = (index: number) => Number.parseInt(hex.charAt(index), 16);
  const count = Math.min(target.length, hex.length / 2);
  for (let index = 0; index < count; index++) {
    const byte = digitAt(2 * index) * 16 + digitAt(2 * index + 1);
    if (Number.isNaN(byte)) throw new SyntaxError("Invalid character in hex text");
    target[index] = byte;
  }
  return { read: count * 2, written: count };
}

function alphabetOf(options: Options | undefined): Alphabet {
  return strictChoice(options, "alphabet", ["base64", "base64url"]);
}

function requireBytes(value: unknown): Uint8Array {
  if (typedArrayName(value) !== "Uint8Array") throw new TypeError("not a Uint8Array");
  return value as Uint8Array;
}

function requireString(value: unknown): string {
  if (typeof value !== "string") throw new TypeError("not a string");
  return value;
}
