import { fromCodeUnits } from "./code-units.ts";

export type Alphabet = "base64" | "base64url";
export type LastChunk = "loose" | "strict" | "stop-before-partial";
export interface Progress {
  read: number;
  written: number;
}

const LETTERS_AND_DIGITS = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789";
const DIGITS = { base64: `${LETTERS_AND_DIGITS}+/`, base64url: `${LETTERS_AND_DIGITS}-_` };
const VALUES = { base64: valuesOf(DIGITS.base64), base64url: valuesOf(DIGITS.base64url) };
const WHITESPACE = /[\t\n\f\r ]/g;

/** The value of each digit by character code, and -1 for every other ASCII character. */
function valuesOf(digits: string): Int8Array {
  const values = new Int8Array(128).fill(-1);
  for (let value = 0; value < digits.length; value++) values[digits.charCodeAt(value)] = value;
  return values;
}

export function encodeBase64(bytes: Uint8Array, alphabet: Alphabet, padded: boolean): string {
  const digits = new Uint8Array(native.encodeUtf8(DIGITS[alphabet]));
  const count = bytes.length;
  // The array ends at the last digit that carries data. Writes past its end do nothing.
  const output = new Uint8Array(Math.ceil((count * 4) / 3));
  for (let from = 0, to = 0; from < count; from += 3, to += 4) {
    const bits =
      ((bytes[from] ?? 0) << 16) | ((bytes[from + 1] ?? 0) << 8) | (bytes[from + 2] ?? 0);
    output[to] = digits[bits >> 18] as number;
    output[to + 1] = digits[(bits >> 12) & 63] as number;
    output[to + 2] = digits[(bits >> 6) & 63] as number;
    output[to + 3] = digits[bits & 63] as number;
  }
  const text = fromCodeUnits(output);
  return padded ? text.padEnd(Math.ceil(count / 3) * 4, "=") : text;
}

/** Decodes as many whole chunks as fit in `target`. Throws a SyntaxError on malformed text. */
export function decodeBase64(
  text: string,
  target: Uint8Array,
  alphabet: Alphabet,
  lastChunk: LastChunk,
): Progress {
  const values = VALUES[alphabet];
  const capacity = target.length;
  let read = 0;
  let written = 0;
  let bits = 0;
  let digits = 0;
  let index = 0;
  for (; index < text.length; index++) {
    if (written === capacity) return { read, written };
    const value = values[text.charCodeAt(index)] ?? -1;
    if (value < 0) {
      if (text[index] === "=") break;
      if ("\t\n\f\r ".includes(text.charAt(index))) continue;
      throw new SyntaxError("Invalid character in base64 text");
    }
    // A chunk of n + 1 digits holds n bytes.
    if (written + digits > capacity) return { read, written };
    bits = (bits << 6) | value;
    if (++digits < 4) continue;
    target[written++] = bits >> 16;
    target[written++] = bits >> 8;
    target[written++] = bits;
    bits = 0;
    digits = 0;
    read = index + 1;
  }

  const padding = text.slice(index).replace(WHITESPACE, "");
  if (digits === 0 && padding === "") return { read: text.length, written };
  const isComplete = digits >= 2 && padding === "=".repeat(4 - digits);
  const isCutShort = padding === "" || (digits === 2 && padding === "=");
  if (lastChunk === "stop-before-partial" && isCutShort) return { read, written };
  const isUnpadded = lastChunk === "loose" && digits >= 2 && padding === "";
  if (!isComplete && !isUnpadded) throw new SyntaxError("The base64 text is wrongly terminated");

  const spareBits = (digits * 6) % 8;
  if (lastChunk === "strict" && bits % (1 << spareBits) !== 0) {
    throw new SyntaxError("The base64 text has non-zero padding bits");
  }
  if (digits === 3) target[written++] = bits >> (spareBits + 8);
  target[written++] = bits >> spareBits;
  return { read: text.length, written };
}
