// A model speaks JSON, and so do its tools. A program can make more than that.

/** A small value that refers to its parts many times over is huge as JSON. */
const MAX_CHARACTERS = 16 * 1024 * 1024;
/** What each value counts for, apart from its text. */
const VALUE_COST = 8;

function simplified(value: unknown): unknown {
  if (typeof value === "bigint" || value instanceof RegExp) return String(value);
  if (value instanceof Set) return [...value];
  if (value instanceof Error) return { name: value.name, message: value.message };
  if (!(value instanceof Map)) return value;
  const hasPlainKeys = [...value.keys()].every((key) => Object(key) !== key);
  return hasPlainKeys ? Object.fromEntries(value) : [...value];
}

/** Like a trip through JSON text, but Maps, Sets, errors and BigInts keep what they hold. */
export function toJson(value: unknown): unknown {
  let size = 0;
  const text = JSON.stringify(value, (key, member) => {
    const simple = simplified(member);
    size += VALUE_COST + key.length + (typeof simple === "string" ? simple.length : 0);
    if (size > MAX_CHARACTERS) throw new RangeError("The value is too large as JSON.");
    return simple;
  });
  return text === undefined ? undefined : JSON.parse(text);
}
