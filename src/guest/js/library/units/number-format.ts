// Intl.NumberFormat for en-US.

import {
  type Decimal,
  fractionDigits,
  integerDigits,
  round,
  shift,
  toDecimal,
} from "../locale/decimal.ts";
import { type NumberStyle, readNumberStyle } from "../locale/number-options.ts";
import type { Options } from "../shared/options.ts";

const COMPACT_SUFFIXES = {
  short: ["", "K", "M", "B", "T"],
  long: ["", " thousand", " million", " billion", " trillion"],
};
const LARGEST_COMPACT_EXPONENT = 12;

const DEFAULT_STYLE = readNumberStyle({});

export function formatNumber(value: number | bigint, options: Options | undefined): string {
  const style = options === undefined ? DEFAULT_STYLE : readNumberStyle(options);
  if (typeof value === "number" && !Number.isFinite(value)) {
    const isNumber = !Number.isNaN(value);
    return decorate(isNumber ? "∞" : "NaN", signOf(value < 0, !isNumber, style), style);
  }

  const exact = shift(toDecimal(value), style.isPercent ? 2 : 0);
  // Rounding can carry into the next magnitude: 999,999 is 1M, not 1000K.
  const firstGuess = exponentFor(exact, style);
  const exponent = exponentFor(
    shift(roundFor(shift(exact, -firstGuess), style), firstGuess),
    style,
  );
  const rounded = roundFor(shift(exact, -exponent), style);
  const text = writeDigits(rounded, style) + writeExponent(exponent, style);
  return decorate(text, signOf(rounded.negative, rounded.digits === "", style), style);
}

/** The power of ten that the notation writes apart from the digits. */
function exponentFor({ point }: Decimal, { notation }: NumberStyle): number {
  if (notation === "standard") return 0;
  if (notation === "scientific") return point - 1;
  const thousands = Math.floor((point - 1) / 3) * 3;
  if (notation === "engineering") return thousands;
  return Math.min(Math.max(thousands, 0), LARGEST_COMPACT_EXPONENT);
}

function roundFor(value: Decimal, { precision, roundingMode }: NumberStyle): Decimal {
  switch (precision.counts) {
    case "fraction":
      return round(value, precision.most, roundingMode);
    case "significant":
      return round(value, precision.most - value.point, roundingMode);
    case "compact":
      return round(value, Math.max(2 - value.point, 0), roundingMode);
  }
}

function writeDigits(value: Decimal, style: NumberStyle): string {
  const { precision } = style;
  let whole = integerDigits(value).padStart(style.minimumIntegerDigits, "0");
  if (whole.length >= style.groupsFrom) whole = groupThousands(whole);

  let fraction = fractionDigits(value);
  if (precision.counts !== "compact" && !(style.stripsZeros && fraction === "")) {
    const beforePoint = precision.counts === "significant" ? value.point : 0;
    fraction = fraction.padEnd(precision.least - beforePoint, "0");
  }
  return fraction === "" ? whole : `${whole}.${fraction}`;
}

function groupThousands(digits: string): string {
  const firstGroup = digits.length % 3 || 3;
  return digits.slice(0, firstGroup) + digits.slice(firstGroup).replace(/.../g, ",$&");
}

function writeExponent(exponent: number, { notation, compactDisplay }: NumberStyle): string {
  if (notation === "standard") return "";
  if (notation === "compact") return COMPACT_SUFFIXES[compactDisplay][exponent / 3] ?? "";
  return `E${exponent}`;
}

function signOf(negative: boolean, isZero: boolean, { signDisplay }: NumberStyle): string {
  if (signDisplay === "never") return "";
  if (isZero && (signDisplay === "exceptZero" || signDisplay === "negative")) return "";
  if (negative) return "-";
  return signDisplay === "always" || signDisplay === "exceptZero" ? "+" : "";
}

function decorate(text: string, sign: string, style: NumberStyle): string {
  const { isPercent, currency, unit } = style;
  if (isPercent || unit === "percent") return `${sign}${text}%`;
  if (unit !== undefined) return `${sign}${text} ${unit}`;
  if (currency === undefined) return sign + text;
  const needsGap = /[\p{L}.]$/u.test(currency.symbol) && /^\d/.test(text);
  const amount = currency.symbol + (needsGap ? "\u00a0" : "") + text;
  const isAbbreviated = style.notation === "compact" && /[KMBT]$/.test(text);
  return sign === "-" && currency.isAccounting && !isAbbreviated ? `(${amount})` : sign + amount;
}
