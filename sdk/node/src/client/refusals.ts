import { checkKeys, isObject } from "../options.ts";

/** `checkKeys`, where some keys that work in this process have a reason why they cannot here. */
export function checkServerKeys(
  what: string,
  options: unknown,
  known: readonly string[],
  reasons: Record<string, string>,
): void {
  for (const [key, reason] of Object.entries(reasons)) {
    if (!isObject(options) || options[key] === undefined) continue;
    throw new TypeError(`${what} cannot have the key "${key}" on a server. ${reason}`);
  }
  checkKeys(what, options, known);
}

export function because(reason: string, ...keys: string[]): Record<string, string> {
  return Object.fromEntries(keys.map((key) => [key, reason]));
}
