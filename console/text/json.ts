const indent = "  ";

/** A number too large for a double to be trusted with, as it was written. */
export class LongNumber {
  readonly digits: string;

  constructor(digits: string) {
    this.digits = digits;
  }
}

function isLong(value: unknown): value is number {
  return typeof value === "number" && Math.abs(value) > Number.MAX_SAFE_INTEGER;
}

export function parseJson(text: string): unknown {
  return JSON.parse(text, (_key, value, context?: { source?: string }) =>
    isLong(value) ? new LongNumber(context?.source ?? String(value)) : value,
  );
}

/** JSON that a person typed. Throws rather than let a number be rounded on its way. */
export function parseTypedJson(text: string, what: string): unknown {
  let isRounded = false;
  let parsed: unknown;
  try {
    parsed = JSON.parse(text.trim(), (_key, value) => {
      isRounded ||= isLong(value);
      return value;
    });
  } catch (error) {
    throw new Error(`${what} is not JSON: ${(error as Error).message}`);
  }
  if (!isRounded) return parsed;
  throw new Error(`${what} has a number so long that it would be rounded. Put it in quotes.`);
}

/** With no `margin`, it is all on one line. */
function format(value: unknown, margin?: string): string {
  if (value instanceof LongNumber) return value.digits;
  if (typeof value !== "object" || value === null) return JSON.stringify(value) ?? "undefined";
  const inner = margin === undefined ? undefined : margin + indent;
  const members = Array.isArray(value)
    ? value.map((item) => format(item, inner))
    : Object.entries(value).map(([key, item]) => `${JSON.stringify(key)}: ${format(item, inner)}`);
  const [open, close] = Array.isArray(value) ? "[]" : "{}";
  if (inner === undefined || members.length === 0) return `${open}${members.join(", ")}${close}`;
  return `${open}\n${inner}${members.join(`,\n${inner}`)}\n${margin}${close}`;
}

export function toIndentedJson(value: unknown): string {
  return format(value, "");
}

export function toOneLineJson(value: unknown): string {
  return format(value);
}
