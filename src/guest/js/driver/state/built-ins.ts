// What every sandbox starts with is not saved, but named by a path such as `Math.max`.

import { isObject } from "../../library/shared/objects.ts";

const { getOwnPropertyDescriptor, getPrototypeOf } = Object;

export const builtInAt = new Map<string, unknown>();
export const pathOfBuiltIn = new Map<unknown, string>();
/** The properties of those that a cell can change, as they were before any had run. */
const originals = new Map<object, Map<PropertyKey, PropertyDescriptor | undefined>>();

/** Every path to a thing is kept, so that a later release may prefer another. */
export function surveyBuiltIns(unnamed: Record<string, object>): void {
  const roots = {
    ...unnamed,
    AsyncFunction: getPrototypeOf(async () => {}),
    GeneratorFunction: getPrototypeOf(function* () {}),
    AsyncGeneratorFunction: getPrototypeOf(async function* () {}),
    TypedArray: getPrototypeOf(Uint8Array),
  };
  const queue: [string, object][] = [["", globalThis]];
  const note = (path: string, value: unknown) => {
    if (!isObject(value) && typeof value !== "symbol") return;
    builtInAt.set(path, value);
    if (pathOfBuiltIn.has(value)) return;
    pathOfBuiltIn.set(value, path);
    if (isObject(value) && value !== globalThis) queue.push([`${path}.`, value]);
  };
  for (const [name, root] of Object.entries(roots)) note(`%${name}%`, root);
  for (const [prefix, owner] of queue) {
    for (const key of Reflect.ownKeys(owner)) note(prefix + String(key), readQuietly(owner, key));
  }
  for (const [, owner] of queue) {
    // Methods are left out, since they are many and every save would have to look at each.
    const isMethod = typeof owner === "function" && !Object.hasOwn(owner, "prototype");
    if (isMethod || Object.isFrozen(owner)) continue;
    const keys = Reflect.ownKeys(owner);
    originals.set(owner, new Map(keys.map((key) => [key, getOwnPropertyDescriptor(owner, key)])));
  }
}

/** The keys that cells have added to each built-in, or assigned to, as in `process.env.MODE = 1`. */
export function changesToBuiltIns(): Map<unknown, PropertyKey[]> {
  const changes = new Map<unknown, PropertyKey[]>();
  for (const [owner, original] of originals) {
    // The global object's other keys are the variables.
    const keys =
      owner === globalThis ? Object.getOwnPropertySymbols(owner) : Reflect.ownKeys(owner);
    const changed = keys.filter((key) =>
      differ(original.get(key), getOwnPropertyDescriptor(owner, key)),
    );
    if (changed.length > 0) changes.set(owner, changed);
  }
  return changes;
}

function differ(
  before: PropertyDescriptor | undefined,
  now: PropertyDescriptor | undefined,
): boolean {
  const roles = ["value", "get", "set"] as const;
  return before === undefined || roles.some((role) => !Object.is(before[role], now?.[role]));
}

/** A prototype's getters refuse the prototype itself. */
function readQuietly(owner: object, key: PropertyKey): unknown {
  try {
    return Reflect.get(owner, key);
  } catch {
    return undefined;
  }
}
