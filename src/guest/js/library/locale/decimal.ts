// Rounding works on a number's shortest decimal form, as Intl's does: 1.005 rounds to 1.01, though
// the nearest double is slightly less than 1.005.

/** The magnitude 0.`digits` × 10^`point`. `digits` has no leading or trailing zeros. */
export interface Decimal {
  negative: boolean;
  digits: string;
  point: number;
}

export const ROUNDING_MODES = [
  "halfExpand",
  "halfTrunc",
  "halfCeil",
  "halfFloor",
  "halfEven",
  "expand",
  "trunc",
  "ceil",
  "floor",
] as const;
export type RoundingMode = (typeof ROUNDING_MODES)[number];

/** Takes a finite number. */
export function toDecimal(value: number | bigint): Decimal {
  const negative = value < 0 || Object.is(value, -0);
  if (typeof value === "bigint") {
    const digits = String(negative ? -value : value);
    return normalised(negative, digits, digits.length);
  }
  const [mantissa = "", exponent] = Math.abs(value).toExponential().split("e");
  return normalised(negative, mantissa.replace(".", ""), Number(exponent) + 1);
}

/** Multiplies by a power of ten. */
export function shift(value: Decimal, places: number): Decimal {
  return value.digits === "" ? value : { ...value, point: value.point + places };
}

/** Rounds to a number of places after the point, which may be negative. */
export function round(value: Decimal, places: number, mode: RoundingMode): Decimal {
  const keep = value.point + places;
  if (value.digits === "" || keep >= value.digits.length) return value;
  const kept = keep > 0 ? value.digits.slice(0, keep) : "0";
  const dropped = keep < 0 ? "0" : value.digits.slice(keep);
  const away = roundsAway(mode, value.negative, kept, dropped);
  const digits = away ? String(BigInt(kept) + 1n) : kept;
  return normalised(value.negative, digits, digits.length - places);
}

export function integerDigits({ digits, point }: Decimal): string {
  return point > 0 ? digits.slice(0, point).padEnd(point, "0") : "";
}

export function fractionDigits({ digits, point }: Decimal): string {
  return point < 0 ? "0".repeat(-point) + digits : digits.slice(point);
}

function roundsAway(mode: RoundingMode, negative: boolean, kept: string, dropped: string): boolean {
  if (mode.startsWith("half") && dropped !== "5") return dropped > "5";
  switch (mode) {
    case "expand":
    case "halfExpand":
      return true;
    case "trunc":
    case "halfTrunc":
      return false;
    case "ceil":
    case "halfCeil":
      return !negative;
    case "floor":
    case "halfFloor":
      return negative;
    case "halfEven":
      return Number(kept.at(-1)) % 2 === 1;
  }
}

function normalised(negative: boolean, digits: string, point: number): Decimal {
  let end = digits.length;
  while (digits[end - 1] === "0") end--;
  return { negative, digits: digits.slice(0, end), point: end === 0 ? 1 : point };
}
