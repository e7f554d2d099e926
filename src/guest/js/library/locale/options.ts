// Reads Intl options, with Intl's coercions and RangeErrors.

import type { Options } from "../shared/options.ts";

export function choice<const Choice extends string>(
  options: Options,
  name: string,
  choices: readonly Choice[],
): Choice | undefined {
  if (options[name] === undefined) return undefined;
  const value = `${options[name]}` as Choice;
  if (choices.includes(value)) return value;
  throw new RangeError(`Value ${value} out of range for options property ${name}`);
}

export function integer(
  options: Options,
  name: string,
  least: number,
  most: number,
): number | undefined {
  if (options[name] === undefined) return undefined;
  const value = Number(options[name]);
  if (value >= least && value <= most) return Math.floor(value);
  throw new RangeError(`${name} value is out of range.`);
}
