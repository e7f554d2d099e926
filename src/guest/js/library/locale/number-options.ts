import type { Options } from "../shared/options.ts";
import { CURRENCY_DISPLAYS, currencyDecimals, currencySymbol } from "./currencies.ts";
import { ROUNDING_MODES } from "./decimal.ts";
import { choice, integer } from "./options.ts";

export type NumberStyle = ReturnType<typeof readNumberStyle>;

/** "compact" keeps two significant digits, but never rounds away part of the integer. */
export type Precision =
  { counts: "fraction" | "significant"; least: number; most: number } | { counts: "compact" };

const NOTATIONS = ["standard", "compact", "scientific", "engineering"] as const;
const SIGN_DISPLAYS = ["auto", "never", "always", "exceptZero", "negative"] as const;

export function readNumberStyle(options: Options) {
  const style = choice(options, "style", ["decimal", "percent", "currency", "unit"]);
  const notation = choice(options, "notation", NOTATIONS) ?? "standard";
  const currency = style === "currency" ? readCurrency(options) : undefined;
  if (style === "unit" && options.unit === undefined) {
    throw new TypeError("Unit is required with unit style.");
  }

  const compactDisplay = choice(options, "compactDisplay", ["short", "long"]) ?? "short";
  const decimals = notation === "standard" ? currency?.decimals : undefined;
  const usual = { least: decimals ?? 0, most: decimals ?? (style === "percent" ? 0 : 3) };
  return {
    isPercent: style === "percent",
    currency,
    unit: style === "unit" ? `${options.unit}` : undefined,
    notation,
    // en-US has no long compact form for money.
    compactDisplay: currency ? "short" : compactDisplay,
    precision: readPrecision(options, usual, notation === "compact"),
    roundingMode: choice(options, "roundingMode", ROUNDING_MODES) ?? "halfExpand",
    minimumIntegerDigits: integer(options, "minimumIntegerDigits", 1, 21) ?? 1,
    stripsZeros:
      choice(options, "trailingZeroDisplay", ["auto", "stripIfInteger"]) === "stripIfInteger",
    groupsFrom: readShortestGrouped(options.useGrouping, notation === "compact"),
    signDisplay: choice(options, "signDisplay", SIGN_DISPLAYS) ?? "auto",
  };
}

function readCurrency(options: Options) {
  if (options.currency === undefined) {
    throw new TypeError("Currency code is required with currency style.");
  }
  const code = `${options.currency}`.toUpperCase();
  if (!/^[A-Z]{3}$/.test(code)) throw new RangeError(`Invalid currency code : ${options.currency}`);
  return {
    symbol: currencySymbol(code, choice(options, "currencyDisplay", CURRENCY_DISPLAYS) ?? "symbol"),
    decimals: currencyDecimals(code),
    isAccounting: choice(options, "currencySign", ["standard", "accounting"]) === "accounting",
  };
}

function readPrecision(
  options: Options,
  usual: { least: number; most: number },
  isCompact: boolean,
): Precision {
  const leastSignificant = integer(options, "minimumSignificantDigits", 1, 21);
  const mostSignificant = integer(options, "maximumSignificantDigits", leastSignificant ?? 1, 21);
  if (leastSignificant !== undefined || mostSignificant !== undefined) {
    return { counts: "significant", least: leastSignificant ?? 1, most: mostSignificant ?? 21 };
  }
  const least = integer(options, "minimumFractionDigits", 0, 100);
  const most = integer(options, "maximumFractionDigits", least ?? 0, 100);
  if (isCompact && least === undefined && most === undefined) return { counts: "compact" };
  return {
    counts: "fraction",
    least: least ?? Math.min(usual.least, most ?? Infinity),
    most: most ?? Math.max(usual.most, least ?? 0),
  };
}

/** The fewest integer digits that get separators. */
function readShortestGrouped(useGrouping: unknown, isCompact: boolean): number {
  if (useGrouping === "min2" || (useGrouping === undefined && isCompact)) return 5;
  return useGrouping === undefined || useGrouping ? 4 : Infinity;
}
