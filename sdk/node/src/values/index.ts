import { serializationError } from "../failures.ts";
import type { Encoded } from "../native.ts";
import { decode } from "./decode.ts";
import { encode } from "./encode.ts";

export { encode };

/** `subject` starts the error's message. */
export function encodeOrRefuse(subject: string, value: unknown): Encoded {
  try {
    return encode(value);
  } catch (problem) {
    throw serializationError(subject, "is not serializable", problem);
  }
}

/** Well-formed text can still hold what this engine refuses, such as a pattern that it lacks. */
export function decodeOrRefuse(subject: string, encoded: string): unknown {
  try {
    return decode(encoded);
  } catch (problem) {
    throw serializationError(subject, "cannot be decoded", problem);
  }
}
