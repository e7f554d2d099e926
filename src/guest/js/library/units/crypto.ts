// Everything comes from Math.random so that a replay sees the same values. That makes them fit for
// identifiers and unfit for secrets.

import { domException } from "../shared/errors.ts";
import { typedArrayName } from "../shared/kinds.ts";

const MAX_RANDOM_BYTES = 65536;

function randomBelow(limit: number): number {
  return Math.floor(Math.random() * limit);
}

function randomHex(digits: number): string {
  const number = randomBelow(16 ** digits);
  return number.toString(16).padStart(digits, "0");
}

function randomUUID(): string {
  const version = `4${randomHex(3)}`;
  const variant = `${"89ab".charAt(randomBelow(4))}${randomHex(3)}`;
  return [randomHex(8), randomHex(4), version, variant, randomHex(12)].join("-");
}

function getRandomValues(array: ArrayBufferView): ArrayBufferView {
  const name = typedArrayName(array);
  if (name === undefined || name.startsWith("Float")) {
    throw domException("TypeMismatchError", "The data argument must be an integer-type TypedArray");
  }
  if (array.byteLength > MAX_RANDOM_BYTES) {
    throw domException("QuotaExceededError", "The requested length exceeds 65,536 bytes");
  }
  const bytes = new Uint8Array(array.buffer, array.byteOffset, array.byteLength);
  for (let index = 0; index < bytes.length; index++) bytes[index] = randomBelow(256);
  return array;
}

export const crypto = { randomUUID, getRandomValues };
