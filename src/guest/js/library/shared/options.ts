/** An options bag as a program passed it, not yet checked. */
export type Options = Readonly<Record<string, unknown>>;

/** Reads an option that names one of a few choices, as language built-ins do: without coercion. */
export function strictChoice<const Choice extends string>(
  options: Options | undefined,
  name: string,
  choices: readonly [byDefault: Choice, ...Choice[]],
): Choice {
  const value = options?.[name];
  if (value === undefined) return choices[0];
  if (choices.includes(value as Choice)) return value as Choice;
  throw new TypeError(`The option ${name} must be one of: ${choices.join(", ")}`);
}
